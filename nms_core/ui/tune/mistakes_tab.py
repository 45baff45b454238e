"""Every mistake's cause: the totals, then the worst images, each a click from its step."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from nms_core.evaluation.error_analysis import (
    ALARMS,
    MISSES,
    Alarm,
    Cause,
    Errors,
    Miss,
    analyse_images,
)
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
from nms_core.ui.tune.gallery import page_of
from nms_core.ui.tune.view import View, scene_at, show, show_photo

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


def _totals(title: str, causes: list[Cause], totals: dict[str, Ints]) -> None:
    meanings = [
        f"- **{c.title}.** {c.meaning} Remedy: {wording.lower_first(c.remedy)}." for c in causes
    ]
    st.subheader(title, anchor=False, help="\n".join(meanings))
    figure = charts.causes_chart([cause.title for cause in causes], totals, shell.theme(), 230)
    show(figure, f"tune-{title}", title)


def _per_image(view: View, result: Errors, cause: Miss | Alarm | None) -> Ints:
    evaluator = view.advice.evaluator
    misses = (
        result.misses >= 0 if cause is None else (result.misses == cause) & (type(cause) is Miss)
    )
    alarms = (
        result.alarms >= 0 if cause is None else (result.alarms == cause) & (type(cause) is Alarm)
    )
    images = np.concatenate([evaluator.object_images[misses], result.images[alarms]])
    return np.bincount(images, minlength=len(evaluator))


def _stories(scene: Scene, view: View, entries: list[int]) -> list[tuple[str, int, int]]:
    """For each entry, why it ended as it did, its row, and the step that settled it."""
    trace = record(scene.detections, view.settings)
    return [(trace.reason(e), int(trace.rows[e]), trace.outcome(e).step + 1) for e in entries]


def _misses(view: View, image: int, scene: Scene, verdicts: Errors, listed: Ints) -> None:
    assert scene.truth is not None
    entries = [entry for entry in verdicts.lost[listed].tolist() if entry >= 0]
    key = image, identity(view.settings), tuple(entries)
    told = view.once("stories", key, partial(_stories, scene, view, entries)) if entries else []
    stories = dict(zip(entries, told, strict=True))
    for number, row in enumerate(listed.tolist(), 1):
        miss, story = Miss(verdicts.misses[row]), stories.get(int(verdicts.lost[row]))
        name, reason = scene.truth.class_name(scene.truth.labels[row]), MISSES[miss].meaning
        if story and miss is Miss.WRONG_CLASS:
            taken_for = scene.detections.class_name(scene.detections.labels[story[1]])
            reason = f"The best candidate on it says {taken_for}."
        elif story:
            reason = f"Its candidate {story[0]}"
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(
                f"**{number}. {plain(name)}: {MISSES[miss].title.lower()}**  \n{plain(reason)}",
                width="stretch",
            )
            label, purpose = "See the step", "Opens Explore at the step that settled this box."
            if story and st.button(
                label, key=f"tune-step-{image}-{row}", help=purpose, size="small"
            ):
                open_at(scene, story[2], story[1])


def _image(view: View, image: int, cause: Miss | Alarm | None) -> None:
    evaluator, settings = view.advice.evaluator, view.settings
    scene = scene_at(view.workspace, image)
    scene = replace(scene, method=settings.method.name, settings=settings.keywords)
    results = {
        r: analyse_images(evaluator, s, slice(image, image + 1)) for r, s in view.pair.items()
    }
    misses = results[view.role].misses
    missed = np.flatnonzero(misses >= 0)
    # First what was asked for; then what settings can mend, which the later causes are.
    asked = (misses[missed] == cause) & (type(cause) is Miss)
    listed = missed[np.lexsort((-misses[missed], ~asked))][:_LISTED]
    *sides, words = st.columns([7, 7, 6], gap="small")
    for side, (role, verdicts) in zip(sides, results.items(), strict=True):
        with side:
            wrong = counted(verdicts.alarm_totals().sum(), "false alarm")
            st.markdown(f"**{role}:** {counted(verdicts.miss_totals().sum(), 'miss')}, {wrong}")
            numbered = listed if role == view.role else None
            figure = judged_photo(
                scene, verdicts, evaluator.candidates.normalised, _HEIGHT, numbered
            )
            show_photo(figure, f"tune-worst-{image}-{role}", f"{role}: hits and mistakes", False)
    with words:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            st.markdown(f"**{plain(scene.title)}**", width="stretch")
            if st.button("Open in Explore", key=f"tune-open-{image}", size="small"):
                open_at(scene, 1)
        _misses(view, image, scene, results[view.role], listed)
        if len(missed) > _LISTED:
            st.caption(f"And {len(missed) - _LISTED:,} more. Point at a box for its cause.")
        elif not len(missed):
            st.caption("Nothing is missed here. Point at a false alarm for its cause.")


def show_mistakes(view: View) -> None:
    with st.spinner("Tracing every mistake"):
        results = {role: view.blame(settings) for role, settings in view.pair.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        view.switch()
    left, right = st.columns(2, gap="large")
    with left:
        totals = {role: result.miss_totals() for role, result in results.items()}
        _totals("Why objects are missed", list(MISSES.values()), totals)
    with right:
        totals = {role: result.alarm_totals() for role, result in results.items()}
        _totals("Why false alarms arise", list(ALARMS.values()), totals)
    st.markdown(wording.ceiling_sentence(view.advice.evaluator, results[view.role]))
    st.subheader("The worst images", anchor=False, help=_ZOOMING)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        order = st.selectbox(
            "Worst by",
            list(_ORDERS),
            key="tune-worst-by",
            width=270,
            help="Images come by how many such mistakes they have, under the settings in view.",
            persist_state="session",
        )
        st.html(key_html(), width="content")
        counts = _per_image(view, results[view.role], _ORDERS[order])
        images = page_of(view.workspace, counts, f"tune-worst-{order}")
    if not images:
        st.success("No image has such a mistake.", icon=":material/check:")
    for image in images:
        with st.container(border=True):
            _image(view, image, _ORDERS[order])
