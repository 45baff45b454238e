"""Which model is better: each at its own best settings, and the images where they differ."""

import numpy as np
import streamlit as st

from nms_core.data import Workspace
from nms_core.evaluation import breakdown
from nms_core.figures.tuning import charts
from nms_core.figures.tuning.photos import judged_photo, key_html
from nms_core.model.wording import counted
from nms_core.tuning import wording
from nms_core.tuning.models import ModelComparison, compare_models
from nms_core.ui import shell
from nms_core.ui.data import current
from nms_core.ui.data.loading import rival_of
from nms_core.ui.data.memory import progress_bar, remembered
from nms_core.ui.text import plain
from nms_core.ui.tune import choices
from nms_core.ui.tune.evidence import errors_on, judged_scene, show, show_photo
from nms_core.ui.tune.gallery import page_of_images
from nms_core.ui.tune.labels_tab import with_marks
from nms_core.ui.tune.question import TuningQuestion

TITLE = "Models"
_HEIGHT = 320


def _models() -> dict[str, Workspace]:
    sets = current.sets()
    models: dict[str, Workspace] = {}
    for workspace in [sets.main, *(rival_of(sets, rival) for rival in sets.rivals)]:
        name = workspace.title
        models[f"{name} ({len(models) + 1})" if name in models else name] = with_marks(workspace)
    return models


def _compared(models: dict[str, Workspace], question: TuningQuestion) -> ModelComparison:
    first = next(iter(models.values()))
    assert first.aligned is not None
    keywords, sweeps = question.keywords, first.results.setdefault("model sweeps", {})
    if labels := keywords["classes"]:  # by name, as each model may number them in its own way
        keywords["classes"] = [first.aligned.truth.items.class_name(label) for label in labels]

    def compare() -> ModelComparison:
        with progress_bar("Tuning each model") as progress:
            return compare_models(models, cache=sweeps, progress=progress, **keywords)

    key = question.key, *(workspace.key for workspace in models.values())
    return remembered(current.sets(), "comparison", key, compare, most=2)


def _table(comparison: ModelComparison) -> None:
    rows = [
        {
            "Model": name,
            advice.goal.metric_title: wording.figure(
                advice.goal.name, advice.goal.of(advice.metrics)
            ),
            "Misses": int(advice.metrics.misses),
            "False alarms": int(advice.metrics.false_alarms),
            "Its best settings": wording.describe(advice.recommended),
        }
        for name, advice in comparison.advice.items()
    ]
    st.dataframe(rows, hide_index=True, alt="Each model at its best settings")


def _curves(comparison: ModelComparison) -> None:
    def curves() -> dict[str, breakdown.Curve]:
        return {
            name: breakdown.curve(one.evaluator, one.recommended, one.grids[0].thresholds[0])
            for name, one in comparison.advice.items()
        }

    lines = remembered(current.sets(), "model curves", comparison, curves, most=1)
    points = {name: advice.metrics for name, advice in comparison.advice.items()}
    figure = charts.precision_recall_chart(lines, points, shell.theme(), 300)
    show(figure, "tune-model-curves", "Each model's precision against recall")


def _image(comparison: ModelComparison, models: dict[str, Workspace], image: int) -> None:
    for column, (name, workspace) in zip(st.columns(2), models.items(), strict=True):
        advice = comparison.advice[name]
        evaluator = advice.evaluator
        errors = errors_on(evaluator, advice.recommended, image)
        scene = judged_scene(workspace, evaluator, image)
        misses = counted(errors.miss_totals().sum(), "miss")
        alarms = counted(errors.alarm_totals().sum(), "false alarm")
        with column:
            st.markdown(f"**{plain(name)}** on {plain(scene.title)}: {misses}, {alarms}")
            figure = judged_photo(scene, errors, evaluator, _HEIGHT)
            show_photo(figure, f"tune-model-{image}-{name}", "Hits and mistakes", legend=False)


def show_models(question: TuningQuestion) -> None:
    models = _models()
    comparison = _compared(models, question)
    left, right = st.columns([3, 2], gap="large")
    with left:
        for other in comparison.leads:
            st.markdown(plain(wording.models_sentence(comparison, other)))
        _table(comparison)
    with right:
        _curves(comparison)
    st.subheader("The images where they differ most", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        others = {name: name for name in comparison.leads}
        label = f"{plain(comparison.best)} against"
        other = choices.pick_one(st.selectbox, label, "other-model", others, width=270)
        gaps = np.zeros(len(comparison.advice[other].evaluator), np.int64)
        for image, ours, theirs in comparison.differing(other):
            gaps[image] = abs(ours - theirs)
        images = page_of_images(models[comparison.best], gaps)
    st.html(key_html())
    if not images:
        st.success("They make as many mistakes in every image.", icon=":material/check:")
    for image in images:
        with st.container(border=True):
            _image(comparison, {name: models[name] for name in (comparison.best, other)}, image)
