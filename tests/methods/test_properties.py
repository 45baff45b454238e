"""What holds for every registered method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nms_core as nms
from nms_core.geometry.index import GRID_FROM
from nms_core.geometry.pairs import iou_matrix
from nms_core.methods import configure, run_dataset, run_many
from nms_core.model import ImageInfo
from nms_core.trace import Fate, Kind, unpack
from tests.methods import naive
from tests.methods.scenes import LAYOUTS, blobs, clusters, lattice, scene, scenes, settings_for

every_method = pytest.mark.parametrize("method", nms.METHODS)


def assert_same(result, other):
    for ours, theirs in zip(result, other, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def assert_matches_naive(boxes, scores, labels, method, masks=None, **settings):
    result = nms.suppress(boxes, scores, labels, method, masks=masks, **settings)
    values = configure(method, **settings).values
    rows, final = naive.suppress(boxes, scores, labels, method, masks, values)
    assert result.indices.tolist() == rows
    np.testing.assert_allclose(result.scores, final, rtol=1e-9, atol=1e-12)


@every_method
@given(scenes, st.data())
def test_matches_the_naive_reference(method, scene, data):
    assert_matches_naive(*scene, method, **data.draw(settings_for(method)))


@every_method
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [GRID_FROM - 1, GRID_FROM, 900])
def test_matches_the_naive_reference_with_and_without_grids(method, layout, count):
    has_threshold = "iou_threshold" in nms.METHODS[method].settings
    for seed, (threshold, overlap) in enumerate([(0.0, "iou"), (0.5, "iou"), (0.6, "ios")]):
        settings = {"iou_threshold": threshold} if has_threshold else {}
        assert_matches_naive(*scene(seed, count, layout, 1), method, overlap=overlap, **settings)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("threshold", [0.05, 0.5, 0.9])
def test_greedy_equals_cluster_nms_and_its_own_trace(layout, threshold):
    """At a size with crowded cells. Cluster-NMS gets there another way."""
    arrays = scene(7, 2_000, layout, 1)
    result = nms.suppress(*arrays, iou_threshold=threshold)
    assert_same(result, nms.suppress(*arrays, "cluster", iou_threshold=threshold))
    assert_same(result, nms.explain(*arrays, iou_threshold=threshold).result)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count", [40, 2 * GRID_FROM])
def test_greedy_names_the_remover_and_the_closest_call_of_the_textbook_rounds(layout, count):
    boxes, scores, _ = scene(4, count, layout)
    iou, waiting, expected = iou_matrix(boxes, boxes), list(np.argsort(-scores)), set()
    while waiting:
        sentinel = waiting.pop(0)
        expected |= {(Kind.SUPPRESS, box, sentinel) for box in waiting if iou[sentinel, box] > 0.4}
        waiting = [box for box in waiting if iou[sentinel, box] <= 0.4]
        if iou[sentinel, waiting].any():
            expected.add((Kind.SPARE, waiting[iou[sentinel, waiting].argmax()], sentinel))
    decisions = unpack(nms.explain(boxes, scores, iou_threshold=0.4).decisions)
    assert {(d.kind, d.box, d.by) for d in decisions if d.kind != Kind.KEEP} == expected


@every_method
@pytest.mark.parametrize("types", [("f4", "f4"), ("f8", "f4"), ("f4", "f8"), (">f4", ">f4")])
def test_any_type_and_layout_of_array_gives_the_same_result(method, types):
    boxes, scores, labels = scene(6, 60)
    table = np.column_stack([boxes, scores, labels]).astype("f4")
    expected = nms.explain(table[:, :4].tolist(), table[:, 4].tolist(), labels, method).result
    boxes, scores = table.astype(types[0])[:, :4], table.astype(types[1])[:, 4]
    assert_same(nms.suppress(boxes, scores, table[:, 5], method), expected)
    assert_same(nms.suppress(boxes.copy(), scores.copy(), labels, method), expected)


@pytest.mark.parametrize("method", [m for m in nms.METHODS if m not in ("wbf", "nmm", "diou")])
@pytest.mark.parametrize("count", [25, 2 * GRID_FROM])
def test_masks_match_the_naive_reference(method, count):
    for overlap in ("iou", "ios"):
        arrays, masks = scene(1, count, classes=1), blobs(2, count)
        assert_matches_naive(*arrays, method, masks, overlap=overlap)


@pytest.mark.parametrize("method", ["greedy", "fast", "darknet", "cluster", "diou", "soft", "none"])
@pytest.mark.parametrize("count", [30, 700])
def test_ties_go_to_the_lower_row(method, count):
    boxes, scores, labels = scene(3, count, lattice, classes=2)
    linear = {"kernel": "linear"} if method == "soft" else {}
    assert_matches_naive(boxes, np.ceil(scores * 4) / 4, labels, method, **linear)


@every_method
@given(scenes, st.data())
def test_the_trace_gives_the_result_and_replays_to_it(method, scene, data):
    settings = data.draw(settings_for(method))
    boxes, scores, _ = scene
    trace = nms.explain(*scene, method, **settings)
    assert_same(trace.result, nms.suppress(*scene, method, **settings))
    kept, scores, boxes = set(), scores.copy(), boxes.copy()
    for step in trace.steps:
        assert step.sentence.endswith(".")
        assert "nan" not in step.sentence
        assert max(step.stage.lines) < len(nms.METHODS[method].pseudocode)
        for decision, raw in zip(unpack(step.decisions), step.decisions, strict=True):
            if decision.kind == Kind.KEEP:
                kept.add(decision.box)
            elif decision.kind == Kind.CAP:
                kept.discard(decision.box)
            elif decision.kind == Kind.DECAY:
                scores[decision.box] *= decision.weight
            elif decision.kind == Kind.MOVE:
                scores[decision.box], boxes[decision.box] = decision.score, raw.tolist()[-4:]
    order = sorted(kept, key=lambda row: (-scores[row], row))
    assert_same(trace.result, (order, scores[order], scene[2][order], boxes[order]))


@every_method
@given(scenes, st.data())
def test_every_box_ends_with_a_fate_a_cause_and_a_history(method, scene, data):
    trace = nms.explain(*scene, method, **data.draw(settings_for(method)))
    final = dict(zip(trace.result.indices, trace.result.scores, strict=True))
    for row, score in enumerate(scene[1]):
        fate, _, by, history = trace.outcome(row)
        assert fate != Fate.WAITING
        assert (fate == Fate.KEPT) == (row in final)
        assert history[0] == (0, score)
        assert history[-1][1] == final.get(row, history[-1][1])
        assert f"(row {row})" in trace.why(row)
        if fate in (Fate.SUPPRESSED, Fate.DECAYED, Fate.MERGED):
            assert any(f"(row {cause})" in trace.why(row) for cause in by)


@every_method
@given(scenes, st.data(), st.randoms())
def test_shuffling_untied_rows_changes_nothing(method, scene, data, random):
    settings = data.draw(settings_for(method)) | {"score_threshold": 0.001}  # zeros would tie
    order = np.array(random.sample(range(len(scene[0])), len(scene[0])), int)
    shuffled = nms.suppress(*(array[order] for array in scene), method, **settings)
    result = nms.suppress(*scene, method, **settings)
    assert_same(result, shuffled._replace(indices=order[shuffled.indices]))


@every_method
@given(scenes, st.data())
def test_inputs_are_untouched_and_not_shared_with_results(method, scene, data):
    settings, copies = data.draw(settings_for(method)), [array.copy() for array in scene]
    trace = nms.explain(*scene, method, **settings)
    for array in (*nms.suppress(*scene, method, **settings), *trace.result, *trace.final):
        array[...] = 0
    assert_same(scene, copies)


@every_method
def test_a_score_table_equals_one_row_per_class(method):
    boxes, _, _ = scene(5, 40)
    table = np.random.default_rng(5).uniform(0.01, 1, (40, 3))
    result = nms.suppress(boxes, table, method=method)
    long = nms.suppress(boxes.repeat(3, 0), table.ravel(), np.tile([0, 1, 2], 40), method)
    assert_same(result, long._replace(indices=long.indices // 3))
    assert_same(
        nms.suppress(boxes, table, method=method, class_aware=False),
        nms.suppress(boxes, table.max(1), table.argmax(1), method, class_aware=False),
    )


@every_method
@given(st.lists(scenes, min_size=1, max_size=4), st.data())
def test_runs_on_many_images_equal_single_runs(method, images, data):
    keywords = data.draw(settings_for(method))
    settings = configure(method, **keywords)
    items = nms.Detections(*map(np.concatenate, zip(*images, strict=True)))
    offsets = np.cumsum([0, *(len(image[0]) for image in images)])
    dataset = nms.Dataset(tuple(map(ImageInfo, range(len(images)))), offsets, items)
    kept = run_dataset(dataset, settings)
    vary = (settings.swept.name, [0.7, 0.2, 0.7, 0.45]) if settings.swept else None
    many = run_many(items, offsets, settings, vary)
    for index, image in enumerate(images):
        alone = nms.suppress(*image, method, **keywords)
        assert_same(alone[1:], (kept[index].scores, kept[index].labels, kept[index].boxes))
        places = np.arange(*many.offsets[index : index + 2])
        for run, change in enumerate([{vary[0]: value} for value in vary[1]] if vary else [{}]):
            alone = nms.suppress(*image, method, **keywords | change)
            ours = places[many.kept[run, places]]
            found = dict(zip(many.rows[ours] - offsets[index], many.scores[run, ours], strict=True))
            assert found == dict(zip(alone.indices, alone.scores, strict=True))


def test_more_thresholds_than_one_word_has_bits():
    arrays, thresholds = scene(0, 300, clusters, classes=1), np.linspace(0, 1, 150)
    many = run_many(nms.Detections(*arrays), [0, 300], configure(), ("iou_threshold", thresholds))
    for kept, threshold in zip(many.kept, thresholds, strict=True):
        alone = nms.suppress(*arrays, iou_threshold=threshold)
        assert many.rows[kept].tolist() == alone.indices.tolist()


@given(scenes, st.floats(0, 1))
def test_fast_keeps_a_subset_of_greedy(scene, threshold):
    fast, greedy = (nms.suppress(*scene, m, iou_threshold=threshold) for m in ("fast", "greedy"))
    assert set(fast.indices) <= set(greedy.indices)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=60), st.integers(1, 30))
def test_any_scores_rank_as_a_stable_sort_ranks_them(values, repeats):
    scores = np.tile(values, repeats)
    result = nms.suppress(np.zeros((len(scores), 4)), scores, method="none")
    assert result.indices.tolist() == np.argsort(-scores, kind="stable").tolist()


def test_more_scores_than_buckets_rank_as_a_stable_sort_ranks_them():
    scores = np.random.default_rng(0).normal(size=70_000).round(4)
    result = nms.suppress(np.zeros((len(scores), 4)), scores, method="none")
    np.testing.assert_array_equal(result.indices, np.argsort(-scores, kind="stable"))
