import base64
import json
import tracemalloc
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nms_core import METHODS, Detections, InputError, Scene, samples, simulate
from nms_core.addresses import links
from nms_core.addresses.lanes import parse_lanes
from nms_core.formats.scene import from_bytes, to_bytes, to_document
from nms_core.methods import configure

PAIR = {"nms_scene": 1, "candidates": [[0, 0, 100, 100, 0.9], [25, 0, 125, 100, 0.8]]}


def through_address(scene, step=None):
    return links.from_query(dict(parse_qsl(urlencode(links.to_query(scene, step)))))


def packed(content):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return "1." + base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")


def meaning(scene):
    settings = dict(configure(scene.method, **scene.settings).values)
    return to_document(replace(scene, settings=settings))


def random_scene(count):
    corners = np.random.default_rng(0).random((count, 2)) * 500
    return Scene(Detections(np.hstack([corners, corners + 50]), corners[:, 0] / 500), 640, 640)


def test_a_version_1_link_keeps_opening():
    address = (Path(__file__).parent / "fixtures" / "link_v1.txt").read_text(encoding="ascii")
    scene, step, _ = links.from_query(dict(parse_qsl(address.strip().partition("?")[2])))
    assert scene.detections.boxes.tolist() == [[0, 0, 100, 100], [25, 0, 125.5, 100]]
    assert scene.detections.scores.tolist() == [0.9, 0.8]
    assert [scene.detections.class_name(c) for c in scene.detections.labels] == ["car", "vélo"]
    assert (scene.method, step) == ("soft", 2)
    assert scene.settings == {"kernel": "linear", "class_aware": False}


def test_an_unedited_sample_gets_a_readable_link():
    scene = replace(samples.load("horses"), method="soft")
    assert urlencode(links.to_query(scene, 3)) == "method=soft&sample=horses&step=3"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", samples.catalogue())
def test_every_sample_comes_back_with_its_photo(name, method):
    scene = replace(samples.load(name), method=method, settings={"top_k": 7, "overlap": "ios"})
    assert "scene" not in links.to_query(scene)
    assert meaning(through_address(scene).scene) == meaning(scene)


def test_an_edited_sample_keeps_the_edit_and_the_photo():
    sample = samples.load("horses")
    scene = replace(sample, detections=sample.detections.take(slice(1, None)))
    assert "sample" not in links.to_query(scene)
    assert meaning(through_address(scene).scene) == meaning(scene)


def test_masks_and_ground_truth_come_back_but_not_another_photo():
    scene = simulate.crowd(objects=2, duplicates=1)
    assert meaning(through_address(scene).scene) == meaning(replace(scene, photo=None))


@given(
    rows=st.lists(
        st.tuples(*[st.floats(0, 1e6)] * 5, st.text(min_size=1, max_size=8)), max_size=12
    ),
    threshold=st.floats(0, 1),
    floor=st.none() | st.floats(-10, 10),
    step=st.none() | st.integers(1, 10**6),
)
def test_a_drawn_scene_comes_back_exactly(rows, threshold, floor, step):
    boxes = [[x, y, x + w, y + h] for x, y, w, h, *_ in rows]
    detections = Detections(boxes, [row[4] for row in rows], [f"c{row[5]}" for row in rows])
    settings = {"iou_threshold": threshold, "score_threshold": floor, "class_aware": False}
    scene = Scene(detections, 640, 480, method="soft", settings=settings)
    view = through_address(scene, step)
    assert (meaning(view.scene), view.step) == (meaning(scene), step)


def test_a_link_typed_by_hand_may_vary_in_case_and_carry_other_keys():
    scene, *_ = links.from_query({"method": "Soft", "kernel": "LINEAR", "utm_source": "mail"})
    assert (scene.sample, scene.method, scene.settings["kernel"]) == ("six", "soft", "linear")


def test_the_largest_scene_that_fits_opens_and_the_next_is_refused():
    count = 1
    with pytest.raises(links.TooLargeForLink, match="scene file"):
        while True:
            query, count = links.to_query(random_scene(count)), count + 1
    assert len(query["scene"]) > links.PACKED_CHARACTERS - 100
    assert len(links.from_query(query).scene.detections) == count - 1


def test_unpacking_stops_at_the_limit():
    content = json.dumps(PAIR).encode().ljust(links.UNPACKED_BYTES)
    assert len(links.from_query({"scene": packed(content)}).scene.detections) == 2
    with pytest.raises(InputError, match="unpacks to more than"):
        links.from_query({"scene": packed(content + b" ")})

    bomb = packed(b" " * 5_000_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="unpacks to more than"):
        links.from_query({"scene": bomb})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * links.UNPACKED_BYTES


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"scene": ""}, "damaged"),
        ({"scene": "1.é"}, "damaged"),
        ({"scene": "2.abcd"}, "later release"),
        ({"scene": "1." + "A" * 7501}, "longer than"),
        ({"scene": packed(b"[" * 100_000)}, "damaged"),
        ({"scene": packed(PAIR | {"photo": "AAAA"})}, "damaged"),
        ({"scene": packed(PAIR | {"masks": [[[0, 0, 9, 0, 9, 9]]] * 2})}, "damaged"),
        ({"scene": packed(PAIR | {"settings": {"method": "soft"}})}, "no setting 'method'"),
        ({"sample": "../../etc/passwd"}, "no sample"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"method": "greedy", "sigma": "1"}, "no setting 'sigma'"),
        ({"iou_threshold": "nan"}, "iou_threshold must be"),
        ({"step": "0"}, "step must be"),
        ({"step": "true"}, "step must be"),
    ],
)
def test_a_bad_link_names_its_cause(query, cause):
    with pytest.raises(InputError, match=f"This link cannot be opened.*{cause}"):
        links.from_query(query)


def test_a_link_cut_anywhere_is_refused():
    whole = packed(PAIR)
    for end in range(len(whole)):
        with pytest.raises(InputError):
            links.from_query({"scene": whole[:end]})


@given(st.integers(2, len(packed(PAIR)) - 1), st.characters())
def test_a_changed_character_never_gives_another_scene(place, character):
    whole = packed(PAIR)
    with suppress(InputError):
        scene, *_ = links.from_query({"scene": whole[:place] + character + whole[place + 1 :]})
        assert meaning(scene) == meaning(links.from_query({"scene": whole}).scene)


NUMBERS = st.integers() | st.floats() | st.integers(-2, 200)
JSON = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=6)
        | st.dictionaries(st.sampled_from(["size", "counts", "sigma", "top_k", "0"]), inner)
    ),
    max_leaves=12,
)
FIELDS = [*to_document(simulate.crowd(objects=1)), "objectness", "settings", "crowd", "sample"]


@given(
    st.dictionaries(st.sampled_from(FIELDS), JSON, max_size=2),
    st.dictionaries(st.sampled_from(sorted(links.KEYS)), st.text() | NUMBERS.map(str), max_size=2),
)
def test_any_link_opens_a_usable_scene_or_is_refused(changes, query):
    try:
        scene, *_ = links.from_query({"scene": packed(PAIR | changes)} | query)
    except InputError as error:
        assert len(str(error)) < 500
    else:
        assert meaning(through_address(scene).scene) == meaning(scene)


def test_links_and_scenes_of_a_sample_that_lost_its_photo_open_their_boxes():
    linked = links.from_query({"sample": "kite"}).scene
    moved = replace(linked, detections=linked.detections.take(slice(5)))
    for scene in linked, through_address(moved).scene, from_bytes(to_bytes(moved)):
        opened = links.with_sample_photo(scene)
        assert len(opened.detections) >= 5 and opened.photo is None
    assert links.to_query(linked)["sample"] == "kite"


def test_a_link_holds_rotated_boxes_and_sources():
    diamond = [[5, 0], [10, 5], [5, 10.5], [0, 5]]
    scene = Scene(Detections([diamond] * 2, [0.9, 0.8], sources=["tile 2", "flip"]), 20, 20)
    assert meaning(through_address(scene).scene) == meaning(scene)


@pytest.mark.parametrize("sample", ["horses", "dog", None])
@pytest.mark.parametrize(
    "settings", [{}, {"iou_threshold": 0.3}, configure(top_k=2).keywords, {"score_threshold": None}]
)
def test_lanes_mean_the_same_to_whoever_reads_the_link(sample, settings):
    scene = replace(samples.load(sample) if sample else random_scene(3), settings=settings)
    text = "greedy:iou_threshold=0.3,greedy:iou_threshold=0.5:max_detections=2,soft,matrix"
    for base in scene, replace(scene, settings={}):
        lanes = parse_lanes(text, base)
        read = links.from_query(links.to_query(scene, 4, lanes))
        assert [lane.keywords for lane in read.lanes] == [lane.keywords for lane in lanes]
        assert read.step == 4


def test_settings_that_one_method_has_alone_stay_with_it():
    scene = replace(random_scene(3), method="wbf", settings={"weights": (2.0, 1.0)})
    lanes = parse_lanes("wbf,wbf:weights=3;1,greedy,matrix:compensate=false", scene)
    read = links.from_query(dict(parse_qsl(links.as_text(links.to_query(scene, 1, lanes)))))
    assert [lane.values.get("weights") for lane in read.lanes] == [(2, 1), (3, 1), None, None]
    assert read.lanes[3]["compensate"] is False
