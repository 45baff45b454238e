"""Every mistake's cause: the totals, then the worst images, each a click from its step."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from nms_core.evaluation.error_analysis import ALARMS, MISSES, Alarm, Diagnosis, Errors, Miss
from nms_core.figures.tuning import charts
from nms_core.figures.tuning.photos import judged_photo, key_html
from nms_core.model import Scene
from nms_core.model.checks import Ints
from nms_core.model.wording import counted
from nms_core.trace import record
from nms_core.tuning import wording
from nms_core.ui import shell
from nms_core.ui.data.memory import identity
from nms_core.ui.explore import open_at
from nms_core.ui.text import plain
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import Evidence, errors_on, show, show_photo
from nms_core.ui.tune.gallery import card_key, mark_image, page_of_images, scroll_to_marked_image

_LISTED = 3  # misses beside each photo
_HEIGHT = 300
_ZOOMING = (
    "Point at a box for its class, score and cause. Drag to zoom; double-click to undo it."
    " Where there are many false alarms, only the best-scoring are drawn."
)
_ORDERS: dict[str, Miss | Alarm | None] = {
    "All mistakes": None,
    **{f"Misses: {cause.title.lower()}": miss for miss, cause in MISSES.items()},
    **{f"False alarms: {cause.title.lower()}": alarm for alarm, cause in ALARMS.items()},
}


def _totals(title: str, causes: list[Diagnosis], totals: dict[str, Ints]) -> None:
    meanings = [
        f"- **{c.title}.** {c.meaning} Remedy: {wording.lower_first(c.remedy)}." for c in causes
    ]
    st.subheader(title, anchor=False, help="\n".join(meanings))
    figure = charts.causes_chart([cause.title for cause in causes], totals, shell.theme(), 230)
    show(figure, f"tune-{title}", title)


def _per_image(evidence: Evidence, result: Errors, cause: Miss | Alarm | None) -> Ints:
    evaluator = evidence.advice.evaluator
    misses = (
        result.misses >= 0 if cause is None else (result.misses == cause) & (type(cause) is Miss)
    )
    alarms = (
        result.alarms >= 0 if cause is None else (result.alarms == cause) & (type(cause) is Alarm)
    )
    images = np.concatenate([evaluator.object_images[misses], result.images[alarms]])
    return np.bincount(images, minlength=len(evaluator))


def _reasons(scene: Scene, evidence: Evidence, entries: list[int]) -> list[tuple[str, int, int]]:
    """For each entry, why it ended as it did, its row, and the step that settled it."""
    trace = record(scene.detections, evidence.settings)
    return [(trace.reason(e), int(trace.rows[e]), trace.outcome(e).step + 1) for e in entries]


def _misses(evidence: Evidence, image: int, scene: Scene, errors: Errors, listed: Ints) -> None:
    assert scene.truth is not None
    entries = [entry for entry in errors.lost[listed].tolist() if entry >= 0]
    key = image, identity(evidence.settings), tuple(entries)
    told = (
        evidence.once("reasons", key, partial(_reasons, scene, evidence, entries))
        if entries
        else []
    )
    reasons = dict(zip(entries, told, strict=True))
    for number, row in enumerate(listed.tolist(), 1):
        miss, fate = Miss(errors.misses[row]), reasons.get(int(errors.lost[row]))
        name, reason = scene.truth.class_name(scene.truth.labels[row]), MISSES[miss].meaning
        if fate and miss is Miss.WRONG_CLASS:
            taken_for = scene.detections.class_name(scene.detections.labels[fate[1]])
            reason = f"The best candidate on it says {taken_for}."
        elif fate:
            reason = f"Its candidate {fate[0]}"
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(
                f"**{number}. {plain(name)}: {MISSES[miss].title.lower()}**  \n{plain(reason)}",
                width="stretch",
            )
            label, purpose = "See the step", "Opens Explore at the step that settled this box."
            if fate and st.button(
                label, key=f"tune-step-{image}-{row}", help=purpose, size="small"
            ):
                mark_image(image)
                open_at(scene, fate[2], fate[1])


def _image(evidence: Evidence, image: int, cause: Miss | Alarm | None) -> None:
    evaluator, settings = evidence.advice.evaluator, evidence.settings
    scene = evidence.scene(image)
    scene = replace(scene, method=settings.method.name, settings=settings.keywords)
    results = {r: errors_on(evaluator, s, image) for r, s in evidence.pair.items()}
    misses = results[evidence.role].misses
    missed = np.flatnonzero(misses >= 0)
    # First what was asked for; then what settings can mend, which the later causes are.
    asked = (misses[missed] == cause) & (type(cause) is Miss)
    listed = missed[np.lexsort((-misses[missed], ~asked))][:_LISTED]
    *sides, words = st.columns([7, 7, 6], gap="small")
    for side, (role, errors) in zip(sides, results.items(), strict=True):
        with side:
            wrong = counted(errors.alarm_totals().sum(), "false alarm")
            st.markdown(f"**{role}:** {counted(errors.miss_totals().sum(), 'miss')}, {wrong}")
            numbered = listed if role == evidence.role else None
            figure = judged_photo(scene, errors, evaluator, _HEIGHT, numbered)
            show_photo(figure, f"tune-worst-{image}-{role}", f"{role}: hits and mistakes", False)
    with words:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"**{plain(scene.title)}**", width="stretch")
            if st.button("Open in Explore", key=f"tune-open-{image}", size="small"):
                mark_image(image)
                open_at(scene, 1)
        _misses(evidence, image, scene, results[evidence.role], listed)
        if len(missed) > _LISTED:
            st.caption(f"And {len(missed) - _LISTED:,} more. Point at a box for its cause.")
        elif not len(missed):
            st.caption("Nothing is missed here. Point at a false alarm for its cause.")


def show_mistakes(evidence: Evidence) -> None:
    with st.spinner("Tracing every mistake"):
        results = {role: evidence.errors(settings) for role, settings in evidence.pair.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        evidence.switch()
    left, right = st.columns(2, gap="large")
    with left:
        totals = {role: result.miss_totals() for role, result in results.items()}
        _totals("Why objects are missed (false negatives)", list(MISSES.values()), totals)
    with right:
        totals = {role: result.alarm_totals() for role, result in results.items()}
        _totals("Why false alarms (false positives) arise", list(ALARMS.values()), totals)
    st.markdown(wording.ceiling_sentence(evidence.advice.evaluator, results[evidence.role]))
    st.subheader("The worst images", anchor=False, help=_ZOOMING)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = choices.pick_one(
            st.selectbox,
            "Worst by",
            "worst-by",
            {title: title for title in _ORDERS},
            width=290,
            help="Images come by how many such mistakes they have, under the settings in view.",
        )
        counts = _per_image(evidence, results[evidence.role], _ORDERS[order])
        images = page_of_images(evidence.workspace, counts)
    st.html(key_html())
    if not images:
        st.success("No image has such a mistake.", icon=":material/check:")
    for image in images:
        with st.container(border=True, key=card_key(image)):
            _image(evidence, image, _ORDERS[order])
    scroll_to_marked_image()
