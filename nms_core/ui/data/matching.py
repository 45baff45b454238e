"""Say how the candidates' classes and images match the ground truth's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from nms_core.data import CLASS_MAPS, ClassMismatch, Workspace
from nms_core.data.classes import Classes
from nms_core.data.images import IN_ORDER, ImageMismatch, image_name
from nms_core.ui import shell
from nms_core.ui.data.current import use
from nms_core.ui.text import plain

_AUTOMATIC, _BY_HAND = "By name, or else by number", "As in the table"
_MOST_ROWS = 2000


def _try(workspace: Workspace, **changes: Any) -> None:
    """Take a new map, unless it is itself at fault."""
    changed = replace(workspace, **changes)
    if changed.problem is None or isinstance(changed.problem, ClassMismatch | ImageMismatch):
        use(changed)
        st.rerun()
    shell.show_error(changed.problem)


def _in_order_button(workspace: Workspace, key: str) -> None:
    candidates, truth = workspace.given_candidates, workspace.given_truth
    if candidates and truth and len(candidates) == len(truth):
        help = "Both sides have as many images. Sort each by name and pair them first with first."
        if st.button("Pair the images in order", key=key, help=help):
            _try(workspace, image_map=IN_ORDER)


def show_problem(workspace: Workspace, on_data_page: bool = False) -> None:
    """Why the ground truth cannot be used yet, with the mend that fits."""
    problem = workspace.problem
    if problem is None:
        return
    cause = problem.cause if isinstance(problem, ClassMismatch) else problem
    shell.show_error(f"{cause} Until that is settled, the ground truth is not used.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if isinstance(problem, ClassMismatch) and (suggestion := problem.suggestion):
            words = CLASS_MAPS.get(suggestion)
            help = f"{words}." if words else plain(suggestion.replace(",", ", "))
            if st.button(
                "Match the classes that way" if words else "Match the classes by their boxes",
                type="primary",
                help=help,
            ):
                _try(workspace, class_map=suggestion)
        if isinstance(problem, ImageMismatch):
            _in_order_button(workspace, "problem_in_order")
        if not on_data_page:
            st.page_link(shell.page("data"), label="Settle it on the Data page")


def _pair_table(
    key: str, ours: Mapping[str, Any], theirs: Mapping[str, Any], now: Mapping[Any, Any]
) -> dict[Any, Any] | None:
    """A partner to choose for each of `ours` (both by shown name). Gives the pairs once applied."""
    shown, rows = {value: name for name, value in theirs.items()}, [*ours][:_MOST_ROWS]
    with st.form(key, border=False):
        edited: list[dict[str, Any]] = st.data_editor(
            [{"Candidates": name, "Ground truth": shown.get(now.get(ours[name]))} for name in rows],
            column_config={"Ground truth": st.column_config.SelectboxColumn(options=[*theirs])},
            disabled=["Candidates"],
            height=min(250, 38 + 35 * len(rows)),
            key=f"{key}_table",
        )
        if not st.form_submit_button("Use this table"):
            return None
    chosen = [row for row in edited if row["Ground truth"] in theirs]
    return {ours[row["Candidates"]]: theirs[row["Ground truth"]] for row in chosen}


def _shown(classes: Classes, labels: list[int]) -> dict[str, int]:
    if classes.numbered and classes.names:
        return {f"{label}: {classes.name(label)}": label for label in labels}
    return {classes.name(label): label for label in labels}


def _class_editor(workspace: Workspace, ours: Classes, theirs: Classes) -> None:
    ways: dict[str, Any] = {_AUTOMATIC: None} | {words: key for key, words in CLASS_MAPS.items()}
    now = next((words for words, key in ways.items() if key == workspace.class_map), _BY_HAND)
    ways.setdefault(now, workspace.class_map)
    way = st.selectbox("Rule", ways, [*ways].index(now), key=f"class_way_{workspace.key}")
    if way != now:
        _try(workspace, class_map=ways[way])
    pairs = _pair_table(
        f"classes_{workspace.key}",
        _shown(ours, [*ours.used]),
        _shown(theirs, theirs.known),
        workspace.aligned.class_pairs if workspace.aligned else {},
    )
    if pairs is not None:
        _try(workspace, class_map=pairs)


def offer_shared_images(workspace: Workspace) -> None:
    if workspace.aligned and workspace.aligned.empty_images:
        help = "Right if the detector ran on only some images; wrong if it found nothing in them."
        if st.button("Score only the images that have candidates", help=help):
            use(workspace.without_empty_images())
            st.rerun()


def _image_editor(workspace: Workspace, unlabelled: list[str], empty: list[str]) -> None:
    offer_shared_images(workspace)
    if workspace.shared_images_only and st.button("Score every labelled image again"):
        _try(workspace, shared_images_only=False)
    if unlabelled and empty:
        _in_order_button(workspace, "editor_in_order")
        ours, theirs = ({name: name for name in names} for names in (unlabelled, empty))
        if pairs := _pair_table(f"images_{workspace.key}", ours, theirs, {}):
            earlier = workspace.image_map if isinstance(workspace.image_map, Mapping) else {}
            _try(workspace, image_map={**earlier, **pairs})
    if workspace.image_map and st.button("Match images by name again"):
        _try(workspace, image_map=None)


def show_editors(workspace: Workspace) -> None:
    candidates, truth, aligned = (
        workspace.given_candidates,
        workspace.given_truth,
        workspace.aligned,
    )
    if candidates is None or truth is None or not len(candidates.items):
        return
    unlabelled, empty = (aligned.unlabelled_images, aligned.empty_images) if aligned else ([], [])
    if isinstance(workspace.problem, ImageMismatch):
        unlabelled, empty = [*map(image_name, candidates.images)], [*map(image_name, truth.images)]
    if empty or workspace.image_map or workspace.shared_images_only:
        with st.expander("Match images", expanded=len(empty) > len(truth) / 10):
            _image_editor(workspace, unlabelled, empty)
    panel = st.expander("Match classes", key="data_classes", on_change="rerun")
    if panel.open:
        with panel:
            _class_editor(workspace, Classes.of(candidates.items), Classes.of(truth.items))
