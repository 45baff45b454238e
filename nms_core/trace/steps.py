"""A method's own steps, between the opening and the ending that all methods share."""

import numpy as np

from nms_core.engine.log import LOG_COLUMNS, Kind
from nms_core.engine.narration import DECISION, Decisions, Record, Stage, Step
from nms_core.methods import Settings
from nms_core.model import wording
from nms_core.model.checks import Ints
from nms_core.trace.duplicates import Duplicates


def _decisions(kind: Kind, entries: Ints) -> Decisions:
    decisions = np.empty(len(entries), DECISION)
    decisions[:] = (0, kind, 0, 0, -1, *[np.nan] * (len(LOG_COLUMNS) - 4))
    decisions["box"] = entries
    return decisions


def _with_opening(first: Step, record: Record, settings: Settings) -> Step:
    """Add the entries that never took part to the first step."""
    absent = np.ones(len(record.scores), bool)
    absent[record.ranked] = absent[record.of(Kind.NO_OBJECTNESS)["box"]] = False
    low = absent & ((record.scores < settings.least_score) | record.sat_out)
    too_low, capped = np.flatnonzero(low), np.flatnonzero(absent & ~low)
    sentence = first.sentence
    if len(too_low) and settings["score_threshold"] is not None:
        verb = wording.agree(len(too_low), "does", "do")
        threshold = wording.setting(settings["score_threshold"])
        sentence += (
            f" {record.count(len(too_low))} {verb} not pass the score threshold, {threshold}."
        )
    if len(capped):
        sentence += f" The limit on boxes in, {settings['top_k']:,}, caps {len(capped):,}."
    left_out = _decisions(Kind.TOO_LOW, too_low), _decisions(Kind.CAP, capped)
    return first._replace(sentence=sentence, decisions=np.concatenate([*left_out, first.decisions]))


def _about_duplicates(record: Record, duplicates: Duplicates) -> str:
    """A method that lowers scores keeps its duplicates, which is easily taken for doing nothing."""
    if duplicates.cut is None:
        return ""
    names, best = record.names(duplicates.entries), wording.beside(duplicates.best, duplicates.cut)
    cut = f"A score threshold of {wording.setting(duplicates.cut)} drops"
    if len(duplicates.entries) == 1:
        sentence = f" The duplicate {names} stays, with its score decayed to {best}. {cut} it"
    else:
        count = f"{len(duplicates.entries):,} duplicates"
        sentence = f" {count} stay, with their scores decayed to {best} or less. {cut} them"
    if duplicates.others:
        return f"{sentence}, and {wording.counted(duplicates.others, 'other box')} too."
    return f"{sentence}."


def _ending(
    previous: Stage,
    record: Record,
    settings: Settings,
    kept: Ints,
    capped: Ints,
    duplicates: Duplicates,
) -> Step:
    stage = Stage(
        "Result",
        (len(settings.method.pseudocode) - 1,),
        order="current",
        region=previous.region,
        peaks_by_row=previous.peaks_by_row,
    )
    sentence = f"Done: {len(kept):,} of {record.count(len(record.scores))} kept"
    sentence += f": {record.names(kept)}." if len(kept) else "."
    if dropped := len(record.of(Kind.DROP)):
        sentence += f" {record.count(dropped)} decayed under the score threshold."
    sentence += _about_duplicates(record, duplicates)
    if len(capped):
        limit = settings["max_detections"]
        sentence += f" The limit on boxes out, {limit:,}, caps {record.names(capped)}."
    return Step(stage, sentence, decisions=_decisions(Kind.CAP, capped))


def tell(
    record: Record, settings: Settings, kept: Ints, capped: Ints, duplicates: Duplicates
) -> tuple[tuple[Step, ...], Decisions]:
    """The steps, and all their decisions in one array of which each step has a slice."""
    steps = list(settings.method.narrate(record))
    steps[0] = _with_opening(steps[0], record, settings)
    steps.append(_ending(steps[-1].stage, record, settings, kept, capped, duplicates))
    counts = [len(step.decisions) for step in steps]
    # As bytes, because NumPy would compare the fields of every one of thousands of parts.
    joined = bytearray().join(step.decisions.tobytes() for step in steps)
    decisions = np.frombuffer(joined, DECISION)
    decisions["step"] = np.repeat(np.arange(len(steps)), counts)
    ends = np.cumsum(counts).tolist()
    numbered = tuple(
        Step(step.stage, step.sentence, step.subject, decisions[end - count : end], step.label)
        for step, count, end in zip(steps, counts, ends, strict=True)
    )
    return numbered, decisions
