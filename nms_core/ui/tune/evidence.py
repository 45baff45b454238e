"""Which setting the evidence is about, and the results that its tabs share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from nms_core.data import Workspace
from nms_core.data.scenes import scene_of
from nms_core.evaluation.error_analysis import Errors, analyse_errors, analyse_images
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.metrics import Metrics
from nms_core.figures.tuning.frame import CONFIG, look
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.tuning.advice import Advice
from nms_core.tuning.parameter_grids import ParameterGrid
from nms_core.tuning.tables import full_sweep
from nms_core.tuning.wording import describe
from nms_core.ui import shell
from nms_core.ui.data.memory import Value, identity, progress_bar, remembered
from nms_core.ui.tune import choices


def show(figure: go.Figure, key: str, alt: str, **options: Any) -> None:
    st.plotly_chart(figure, theme=None, key=key, config=CONFIG, alt=alt, **options)


def show_photo(figure: go.Figure, key: str, alt: str, legend: bool = True, **options: Any) -> None:
    figure.update_layout(look(shell.theme()), showlegend=legend)
    show(figure, key, alt, **options)


def scene_at(workspace: Workspace, image: int) -> Scene:
    return remembered(workspace, "scene", image, partial(workspace.scene, image))


def judged_scene(workspace: Workspace, evaluator: Evaluator, image: int) -> Scene:
    """An image with only those objects that are judged."""

    def build() -> Scene:
        judged = scene_of(workspace.candidates, evaluator.truth, image, workspace.photos)
        credit = " ".join(filter(None, [workspace.credit, judged.credit]))
        return replace(judged, title=workspace.image_name(image), credit=credit)

    return remembered(workspace, "scene", (evaluator, image), build)


def errors_on(evaluator: Evaluator, settings: Settings, image: int) -> Errors:
    return analyse_images(evaluator, settings, slice(image, image + 1))


@dataclass(frozen=True, eq=False)
class Evidence:
    workspace: Workspace
    advice: Advice

    @property
    def _in_force(self) -> bool:
        """A pick is an answer to one recommendation, and lapses with it."""
        return choices.chosen("view-of", str) == self._stamp

    @property
    def _stamp(self) -> str:
        return f"{self.advice.goal.text} {identity(self.advice.recommended)}"

    @property
    def roles(self) -> dict[str, Settings]:
        known = {"Today": self.advice.today, "Recommended": self.advice.recommended}
        picked = choices.chosen_settings("picked") if self._in_force else None
        return known if picked is None else known | {"Picked": picked}

    @property
    def role(self) -> str:
        role = choices.chosen("role", str) if self._in_force else None
        return role if role in self.roles else "Recommended"

    @property
    def settings(self) -> Settings:
        return self.roles[self.role]

    @property
    def pair(self) -> dict[str, Settings]:
        """Before and after: today's settings, and those in view or else the recommended."""
        after = "Recommended" if self.role == "Today" else self.role
        return {role: self.roles[role] for role in ("Today", after)}

    def pick(self, settings: Settings) -> None:
        recommended = identity(settings) == identity(self.advice.recommended)
        self.look_at("Recommended" if recommended else "Picked")
        if not recommended:
            choices.choose_settings("picked", settings)

    def look_at(self, role: str) -> None:
        if not self._in_force:
            choices.choose("picked", None)
            choices.choose("view-of", self._stamp)
        choices.choose("role", role)

    def switch(self, described: bool = True) -> None:
        """The control that says which setting is in view."""
        st.session_state["tune-role"] = self.role
        st.segmented_control(
            "Settings in view",
            list(self.roles),
            required=True,
            key="tune-role",
            on_change=lambda: self.look_at(st.session_state["tune-role"]),
            label_visibility="collapsed",
        )
        if described:
            st.markdown(describe(self.settings), width="stretch")

    def once(self, kind: str, key: Hashable, work: Callable[[], Value]) -> Value:
        return remembered(self.workspace, kind, (self.advice.evaluator, key), work)

    def scene(self, image: int) -> Scene:
        return judged_scene(self.workspace, self.advice.evaluator, image)

    def errors(self, settings: Settings) -> Errors:
        work = partial(analyse_errors, self.advice.evaluator, settings)
        return self.once("errors", identity(settings), work)

    def sweep(self, grid: ParameterGrid) -> Metrics:
        def work() -> Metrics:
            with progress_bar("Sweeping") as progress:
                return full_sweep(self.advice.evaluator, grid, progress)

        return self.once("sweep", identity(grid.settings((0, 0))), work)
