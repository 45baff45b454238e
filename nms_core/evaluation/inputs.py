"""From whatever a caller has, paths or objects, to an evaluator."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nms_core.data import Workspace
from nms_core.data.alignment import Aligned
from nms_core.data.classes import ClassMap
from nms_core.evaluation.evaluator import Evaluator
from nms_core.evaluation.scope import scope_of, within
from nms_core.formats import read
from nms_core.model import Dataset, Detections
from nms_core.model.errors import InputError

SHAPES = ("boxes", "masks")


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def reading_notices(workspace: Workspace) -> list[str]:
    sources = filter(None, [workspace.candidates_source, workspace.truth_source])
    return [notice for source in sources for notice in source.notices]


def _opened(candidates: Any, truth: Any, images: Any, class_map: ClassMap | None) -> Workspace:
    if is_path(candidates) and (truth is None or is_path(truth)):
        workspace = Workspace.from_paths(candidates, truth, images, class_map)
        for notice in reading_notices(workspace):
            logging.getLogger("nms_core").warning(notice)
        return workspace
    if truth is None:
        raise InputError("The ground truth is missing: give it after the candidates.")
    if not isinstance(truth, Dataset):
        truth = read(truth, kind="truth", images=images)
    if not isinstance(candidates, Dataset):
        candidates = read(candidates, images=images, sizes=truth.images)
    return Workspace(candidates, truth, class_map=class_map)


def workspace_of(
    candidates: Any,
    truth: Any = None,
    images: Any = None,
    class_map: ClassMap | None = None,
    only_shared_images: bool = False,
) -> Workspace:
    """`candidates` may be a workspace, which holds both sides."""
    workspace = candidates
    if not isinstance(candidates, Workspace):
        workspace = _opened(candidates, truth, images, class_map)
    return workspace.without_empty_images() if only_shared_images else workspace


def aligned_of(workspace: Workspace) -> Aligned:
    if workspace.aligned is None:
        raise workspace.problem or InputError("There is no ground truth to judge against.")
    return workspace.aligned


def evaluator_of(
    workspace: Workspace,
    matching_iou: float = 0.5,
    ap_cap: int | None = 100,
    judge_on: str | None = None,
    classes: Sequence[int | str] | None = None,
    as_deployed: Callable[[Dataset[Detections]], Dataset[Detections]] | None = None,
    clips: bool = False,
) -> Evaluator:
    """`as_deployed` gives the candidates as a library would see them."""
    aligned = aligned_of(workspace)
    scope, candidates, truth = scope_of(aligned, classes), aligned.candidates, aligned.truth
    if judge_on not in (None, *SHAPES):
        raise InputError(f'judge_on must be "boxes" or "masks", not {judge_on!r}.')
    if judge_on == "boxes":
        truth = replace(truth, items=replace(truth.items, masks=None))
    for side, dataset in ("candidates have", candidates), ("ground truth has", truth):
        if judge_on == "masks" and dataset.items.masks is None:
            raise InputError(f"The {side} no masks, so masks cannot be judged.")
    if as_deployed:
        candidates = as_deployed(candidates)
    evaluator = Evaluator(candidates, within(truth, scope), matching_iou, ap_cap, scope, clips)
    if scope.labels is None or candidates.items.scores.ndim == 2:
        return evaluator
    return evaluator.with_only(np.isin(candidates.items.labels, scope.labels))
