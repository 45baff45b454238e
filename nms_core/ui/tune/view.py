"""Which setting the evidence is about, and the results that its tabs share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from nms_core.data import Workspace
from nms_core.evaluation.error_analysis import Errors, analyse_errors
from nms_core.evaluation.metrics import Metrics, metrics_of
from nms_core.figures.tuning.frame import CONFIG, look
from nms_core.methods import Settings
from nms_core.model import Scene
from nms_core.tuning.advice import Advice
from nms_core.tuning.parameter_grids import ParameterGrid
from nms_core.tuning.tables import full_sweep
from nms_core.tuning.wording import describe
from nms_core.ui import shell
from nms_core.ui.data.memory import Value, identity, progress_bar, remembered
from nms_core.ui.tune.question import Question


def show(figure: go.Figure, key: str, alt: str, **options: Any) -> None:
    st.plotly_chart(figure, theme=None, key=key, config=CONFIG, alt=alt, **options)


def show_photo(figure: go.Figure, key: str, alt: str, legend: bool = True, **options: Any) -> None:
    figure.update_layout(look(shell.theme()), showlegend=legend)
    show(figure, key, alt, **options)


def scene_at(workspace: Workspace, image: int) -> Scene:
    return remembered(workspace, "scene", image, partial(workspace.scene, image))


@dataclass(frozen=True, eq=False)
class View:
    workspace: Workspace
    question: Question
    advice: Advice

    @property
    def _stamp(self) -> Hashable:
        """A pick is an answer to one question about one set."""
        return self.workspace.key, self.advice.goal, identity(self.advice.recommended)

    @property
    def _choice(self) -> tuple[str, Settings | None]:
        stamp, role, picked = st.session_state.get("tune-view", (None, None, None))
        return (role, picked) if stamp == self._stamp else ("Recommended", None)

    @property
    def role(self) -> str:
        return self._choice[0]

    @property
    def roles(self) -> dict[str, Settings]:
        known, picked = {"Today": self.advice.today}, self._choice[1]
        known["Recommended"] = self.advice.recommended
        return known if picked is None else known | {"Picked": picked}

    @property
    def settings(self) -> Settings:
        return self.roles[self.role]

    @property
    def pair(self) -> dict[str, Settings]:
        """Before and after: today's settings, and those in view or else the recommended."""
        after = "Recommended" if self.role == "Today" else self.role
        return {role: self.roles[role] for role in ("Today", after)}

    def pick(self, settings: Settings) -> None:
        if identity(settings) == identity(self.advice.recommended):
            self.look_at("Recommended")
        else:
            st.session_state["tune-view"] = self._stamp, "Picked", settings

    def look_at(self, role: str) -> None:
        st.session_state["tune-view"] = self._stamp, role, self._choice[1]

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

    def metrics(self, settings: Settings) -> Metrics:
        evaluator = self.advice.evaluator
        return self.once(
            "metrics", identity(settings), lambda: metrics_of(evaluator, evaluator.judge(settings))
        )

    def blame(self, settings: Settings) -> Errors:
        return self.once(
            "blame", identity(settings), partial(analyse_errors, self.advice.evaluator, settings)
        )

    def sweep(self, family: ParameterGrid) -> Metrics:
        def work() -> Metrics:
            with progress_bar("Sweeping") as progress:
                return full_sweep(self.advice.evaluator, family, progress)

        return self.once("sweep", identity(family.settings((0, 0))), work)
