"""CSV and COCO JSON, from Python and from the command line."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nms_core import Dataset, Detections, GroundTruth, suppress
from nms_core.cli import main
from nms_core.data.images import image_name
from nms_core.formats import read, to_coco, to_csv, write
from nms_core.formats.common.photos import name_key
from nms_core.formats.registry import WRITERS
from nms_core.model import ImageInfo
from nms_core.model.corners import corners_of_cxcywhr, upright_bounds
from tests.formats import examples
from tests.formats.examples import CSV, class_names, named, opened

AWKWARD = [
    "=1+1",
    "<b>x</b>",
    "![](x)",
    "+a",
    "-a",
    "@a",
    "'=1",
    "'a",
    "#a",
    'a,"b"\nc',
    "007",
    "NA",
]


def one_box(image, label):
    return Dataset((ImageInfo(image),), [0, 1], Detections([[0, 0, 9, 9]], [0.5], [label]))


@given(
    st.sampled_from(AWKWARD) | st.text("=+-@'\",;|\t\n a", min_size=1).map(str.strip).filter(bool)
)
def test_text_stays_text_and_reads_back(text):
    written = to_csv(one_box(text, text))
    row = list(csv.reader(io.StringIO(written.decode(), newline="")))[1]
    assert not row[0].startswith(tuple("=+-@")) and not row[1].startswith(tuple("=+-@"))
    again = opened("a.csv", written)
    assert (again.images[0].id, class_names(again)) == (text, [text])


def test_negative_numbers_stay_numbers():
    assert to_csv(one_box(-2, -1)).endswith(b"\n-2,-1,0.5,0,0,9,9\n")


@pytest.mark.parametrize("encode", [to_csv, to_coco])
@pytest.mark.parametrize("case", examples.EXAMPLES)
def test_what_is_written_reads_back(case, encode):
    first = opened("a", examples.EXAMPLES[case][0])
    again = opened("b", encode(first))
    np.testing.assert_allclose(again.items.boxes, first.items.boxes)
    assert (type(again.items), again.normalised) == (type(first.items), first.normalised)
    assert [name_key(i.id) for i in again.images] == [name_key(i.id) for i in first.images]
    same_numbers = again.items.numbered and np.array_equal(again.items.labels, first.items.labels)
    assert same_numbers or class_names(again) == class_names(first)


def test_a_score_for_each_class_gives_a_row_for_each():
    dataset = Dataset((ImageInfo("a"),), [0, 1], Detections([[0, 0, 9, 9]], [[0.6, 0, 0.5]]))
    assert to_csv(dataset).splitlines()[1:] == [b"a,0,0.6,0,0,9,9", b"a,2,0.5,0,0,9,9"]


def test_pycocotools_opens_the_annotations(tmp_path):
    from pycocotools.coco import COCO

    truth = opened("a", examples.ANNOTATIONS)
    (tmp_path / "truth.json").write_bytes(to_coco(truth))
    reference = COCO(tmp_path / "truth.json")
    assert [a["iscrowd"] for a in reference.anns.values()] == [0, 1]
    assert reference.annToRLE(reference.anns[1])["size"] == [100, 200]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, **files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(named(name, content).data)
        return main(line.split()), *capsys.readouterr()

    return run


def test_convert(command):
    assert command("convert boxes", boxes=CSV) == (0, CSV, "")
    status, printed, notices = command("convert a", a=examples.YOLO)
    assert (status, printed.splitlines()[1]) == (0, "a,0,,0.05,0.2,0.3,0.8")
    assert "normalised" in notices
    printed = command("convert a --image-size 200x100 --names names", names="cat\ndog")[1]
    assert printed.splitlines()[1] == "a,cat,,10,20,60,80"


@pytest.mark.parametrize(
    ("line", "content", "message"),
    [
        ("convert a", "x,y,w,h\n1,2,3,4", "--box-format"),
        ("convert missing.csv", CSV, "missing.csv"),
        ("convert a --output out.xlsx", CSV, ".csv"),
        ("convert a --output nowhere/out.csv", CSV, "cannot be written"),
        ("run a --pixel-offset 1", examples.YOLO, "normalised"),
        ("run a --method greedy --sigma 1", CSV, "sigma"),
    ],
)
def test_bad_input_exits_2_with_one_message(command, line, content, message):
    status, printed, complaint = command(line, a=content)
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert message in complaint


def test_an_input_is_never_overwritten(command, tmp_path):
    assert command("run a.csv --output a.csv", **{"a.csv": CSV})[0] == 2
    assert (tmp_path / "a.csv").read_bytes() == CSV.encode()


def test_run_keeps_what_suppress_keeps(command, tmp_path):
    random = np.random.default_rng(0)
    corners, scores = random.integers(0, 60, (90, 2)), random.random(90)
    items = Detections(np.hstack([corners, corners + 40]), scores, np.arange(90) % 2)
    dataset = Dataset((ImageInfo(3), ImageInfo("b")), [0, 50, 90], items)
    line = "run a --method soft --kernel linear --score-threshold 0.2"
    printed = command(line, a=to_csv(dataset))[1]
    assert command(f"{line} --output kept.json")[:2] == (0, "")
    assert json.loads((tmp_path / "kept.json").read_bytes())[0]["image_id"] == 3
    for kept in (opened("a", printed), read(tmp_path / "kept.json")):
        for before, after in zip(dataset, kept, strict=True):
            settings = {"method": "soft", "kernel": "linear", "score_threshold": 0.2}
            expected = suppress(before.boxes, before.scores, before.labels, **settings)
            assert np.array_equal(after.boxes, expected.boxes)
            assert np.array_equal(after.scores, expected.scores)


def test_a_small_file_from_standard_input_needs_no_heavy_library():
    script = (
        "import sys; from nms_core.cli import main; main(['convert', '-']);"
        "assert not {'pandas', 'pyarrow', 'PIL', 'pycocotools', 'streamlit'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=CSV.encode(), capture_output=True)
    assert (done.returncode, done.stdout) == (0, CSV.encode())


def car_park(scored, rotated):
    boxes = [[60, 40, 50, 20, 0.5], [120, 50, 30, 60, -2], [30, 30, 20, 10, 0]]
    corners, names = corners_of_cxcywhr(boxes), {0: "car", 1: "no"}
    shapes = corners if rotated else upright_bounds(corners)
    if scored:
        items = Detections(shapes, [1, 0.5, 0.25], [0, 1, 0], class_names=names)
    else:
        items = GroundTruth(shapes, [0, 1, 0], class_names=names, ignored=[0, 1, 0])
    images = ImageInfo(4, "a.jpg", 200, 100), ImageInfo(5, "b.jpg", 200, 100)
    return Dataset(images, [0, 2, 3], items)


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize("format", WRITERS)
def test_every_writer_reads_back(format, scored, rotated, tmp_path):
    first = car_park(scored, rotated)
    write(first, tmp_path / "out", format)
    again = read(tmp_path / "out", image_size=(200, 100))
    assert [name_key(image_name(image)) for image in again.images] == ["a", "b"]
    assert (type(again.items), again.offsets.tolist()) == (type(first.items), [0, 2, 3])
    np.testing.assert_allclose(again.items.boxes, first.items.boxes, atol=1e-6)
    if rotated:
        np.testing.assert_allclose(again.items.corners, first.items.corners, atol=1e-6)
    if scored:
        assert again.items.scores.tolist() == [1, 0.5, 0.25]
    elif "ignored" in WRITERS[format].keeps:
        assert again.items.ignored.tolist() == [False, True, False]
    assert (scored and format == "coco") or class_names(again) == ["car", "no", "car"]


def test_a_folder_is_written_only_where_nothing_is_lost(command, tmp_path):
    content = CSV.replace("a.jpg", "../../up.jpg")
    assert command("convert a --to labelme -o out", a=content)[0] == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["up.json"]
    assert "exists already" in command("convert a --to dota -o out")[2]
    assert "input folder" in command("convert out --to dota -o out/more")[2]
    assert "needs the size" in command("convert a --to yolo -o other")[2]
    assert not (tmp_path / "other").exists()


def test_rotated_boxes_are_printed_with_their_corners(command):
    printed = command("run a", a=to_coco(car_park(scored=True, rotated=True)))[1]
    assert printed.startswith("image,label,score,x1,y1,x2,y2,corner1_x,")
    np.testing.assert_allclose(opened("b", printed).items.corners, car_park(1, 1).items.corners)
