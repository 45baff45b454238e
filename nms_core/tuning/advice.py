"""What `tune` hands back: a recommendation, with the forms in which people take it away."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import Any

from nms_core.evaluation.evaluator import clipped
from nms_core.methods import run_dataset
from nms_core.model import Dataset, Detections
from nms_core.model.errors import InputError
from nms_core.model.settings_file import settings_text
from nms_core.tuning import plain_text, tables, wording
from nms_core.tuning.export import export_code
from nms_core.tuning.frameworks import TARGETS, Snippet, Target
from nms_core.tuning.recommendation import Recommendation


def target_named(name: str) -> Target:
    if (target := TARGETS.get(str(name).lower())) is None:
        raise InputError(f"There is no library {name!r}. Choose from {', '.join(TARGETS)}.")
    return target


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Advice(Recommendation):
    again: Callable[..., "Advice"]  # `tune` with some keywords changed, reusing the sweeps
    target: Target | None = None  # the library that it was tuned for
    _for_targets: dict[str, "Advice"] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.recommended.method.name

    @property
    def settings(self) -> dict[str, Any]:
        """Keywords for `suppress`."""
        return self.deployed().keywords

    @property
    def classes(self) -> list[int] | None:
        """The candidates' labels that were judged; None for all."""
        labels = self.evaluator.scope.labels
        return None if labels is None else list(labels)

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [wording.missing_labels_sentence(self), *wording.notes(self)]))

    def for_target(self, target: Target) -> "Advice":
        """The same question, on what that library sees and among the settings that it can run."""
        if target.name not in self._for_targets:
            self._for_targets[target.name] = self.again(export=target.name)
        return self._for_targets[target.name]

    def snippet(self, library: str) -> tuple[Snippet, str]:
        """Code for a library, and why it is not for the recommendation, if it is not."""
        items, target = self.evaluator.candidates.items, target_named(library)
        snippet, remark = export_code(target, items, self.recommended, advice=self)
        if snippet is None:
            raise InputError(remark)
        return snippet, remark

    def code(self, library: str = "torchvision") -> str:
        """Code for the recommendation, or else for the best setting that the library has."""
        snippet, remark = self.snippet(library)
        if remark:
            logging.getLogger("nms_core").warning(remark)
        return snippet.code

    def kept(self, candidates: Dataset[Detections], per_class: bool = False) -> Dataset[Detections]:
        """What the recommendation keeps of these candidates, in the classes that were judged."""
        seen = self.target.candidates(candidates) if self.target else candidates
        kept = run_dataset(seen, self.deployed(per_class))
        return clipped(kept) if self.evaluator.clips else kept

    def document(self) -> dict[str, Any]:
        """What `nms-explorer tune --json` prints."""
        return tables.as_document(self)

    def settings_file(self, per_class: bool = False) -> str:
        """The text of a settings file, if asked with the thresholds by class that are on offer."""
        settings = self.deployed(per_class)
        return settings_text(settings.method.name, settings.keywords)

    def __repr__(self) -> str:
        return plain_text.summary(self)

    def _repr_html_(self) -> str:
        from nms_core.figures.tuning.answer import STYLE, answer_html

        notes = "".join(f"<p>{escape(note)}</p>" for note in wording.notes(self))
        return f"<style>{STYLE.read_text(encoding='utf-8')}</style>{answer_html(self)}{notes}"
