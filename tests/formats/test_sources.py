"""Several files: which of their images are the same, and which model gave each box."""

import json

import numpy as np
import pytest

from nms_core.cli import main
from nms_core.data import align
from nms_core.formats import load, load_apart, read, to_coco, to_csv
from tests.formats.examples import ANNOTATIONS, CSV, RESULTS, YOLO, named, opened, zipped

SCORED = YOLO.replace("\n", " 0.5\n")


def sources(dataset):
    return [dataset.items.source_names[at] for at in dataset.items.sources]


def with_photo(name):
    return ANNOTATIONS | {"images": [ANNOTATIONS["images"][0] | {"file_name": name}]}


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": with_photo("a.jpg"), "b.json": with_photo("b.jpg")},
        {"train/a.json": with_photo("1.jpg"), "val/a.json": with_photo("1.jpg")},
        {"a.json": with_photo(None), "b.json": with_photo(None)},
        {"train/r.json": RESULTS, "val/r.json": RESULTS},
        {f"{name}.json": [row | {"file_name": f"{name}.jpg"} for row in RESULTS] for name in "ab"},
        {f"{name}.csv": CSV.replace("image", "frame").replace("a.jpg", "1") for name in "ab"},
    ],
)
def test_ids_from_different_files_never_merge_different_photos(files):
    dataset = opened("set.zip", zipped(files))
    assert dataset.offsets.tolist() == [0, 2, 4]
    assert len(opened("again.csv", to_csv(dataset))) == len(opened("a", to_coco(dataset))) == 2


def test_namesakes_pair_with_those_of_their_own_split():
    found = zipped({"runs/train/1.txt": SCORED, "runs/val/1.txt": SCORED.splitlines()[0]})
    truth = zipped({"val/labels/1.txt": YOLO.splitlines()[0], "train/labels/1.txt": YOLO})
    aligned = align(opened("a.zip", found), opened("b.zip", truth))
    assert aligned.candidates.offsets.tolist() == aligned.truth.offsets.tolist() == [0, 2, 3]


def test_files_on_the_same_images_are_sources_in_the_order_given():
    files = [named("z.json", RESULTS), named("a.json", RESULTS[:1])]
    pooled = read(files)
    assert (len(pooled), pooled.items.sources.tolist()) == (1, [0, 0, 1])
    assert sources(pooled) == ["z.json", "z.json", "a.json"]
    assert [len(each.candidates.items) for each in load_apart(files)] == [2, 1]
    assert read([named("a.txt", SCORED), named("b.txt", SCORED)]).items.sources is None


def test_folders_of_namesakes_are_sources_only_when_that_is_said():
    file = named("a.zip", zipped({"small/labels/a.txt": SCORED, "large/labels/a.txt": SCORED}))
    apart = load(file)
    assert len(apart.candidates) == 2 and "--sources" in " ".join(apart.notices)
    pooled = read(file, sources="files")
    assert (len(pooled), sources(pooled)) == (1, ["large", "large", "small", "small"])


@pytest.mark.parametrize("write", [to_csv, to_coco, lambda dataset: to_coco(dataset, whole=True)])
def test_sources_and_groups_outlive_writing_and_alignment(write):
    text = "site,image,model,score,x1,y1,x2,y2\nx,b,v8,0.9,0,0,9,9\ny,a,v5,0.8,0,0,9,9"
    again = opened("again", write(opened("a.csv", text)))
    assert (sources(again), [image.group for image in again.images]) == (["v8", "v5"], ["x", "y"])
    aligned = align(again, opened("t.csv", "image,x1,y1,x2,y2\na,0,0,9,9\nb,0,0,9,9"))
    assert sources(aligned.candidates) == ["v5", "v8"]
    assert [image.group for image in aligned.truth.images] == ["y", "x"]


def test_a_whole_document_keeps_what_results_cannot():
    first = read(
        [named("a.txt", SCORED), named("b.txt", ""), named("a.names", "cat\ndog\ncow")],
        image_size=(200, 100),
    )
    again = opened("a.json", to_coco(first, whole=True))
    assert (again.images, again.items.class_names) == (first.images, first.items.class_names)
    np.testing.assert_allclose(again.items.boxes, first.items.boxes)


@pytest.fixture
def kept(tmp_path, monkeypatch, capsys):
    """Runs a command among some files, and gives each kept box's class and score."""
    monkeypatch.chdir(tmp_path)

    def run(line, files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        assert main(["run", *line.split()]) == 0
        rows = [row.split(",") for row in capsys.readouterr().out.splitlines()[1:]]
        return sorted((row[1], round(float(row[2]), 6)) for row in rows)

    return run


@pytest.mark.parametrize(("weights", "score"), [("", 0.45), ("--weights 2,1", 0.6)])
def test_a_box_that_one_of_two_models_saw_is_weighed_down(kept, weights, score):
    files = {"one/a.txt": "0 0.2 0.2 0.1 0.1 0.9", "two/a.txt": "1 0.7 0.7 0.1 0.1 0.8"}
    assert kept(f"one two --method wbf {weights}", files)[0] == ("0", score)


def test_run_takes_thresholds_by_class_from_flags_and_from_a_file(kept):
    rows = [f"a,{name},{box}" for name in ("cat", "dog") for box in ("0.9,0,0,9,9", "0.8,0,0,9,6")]
    saved = {"method": "greedy", "settings": {"iou_threshold": 0.9}}
    files = {"a.csv": "\n".join([CSV.splitlines()[0], *rows]), "nms.json": json.dumps(saved)}
    all_but_one = [("cat", 0.8), ("cat", 0.9), ("dog", 0.9)]
    assert kept("a.csv --per-class cat:iou-threshold=0.9", files) == all_but_one
    assert len(kept("a.csv --settings nms.json", files)) == 4
    assert len(kept("a.csv --settings nms.json --iou-threshold 0.5", files)) == 2
    assert (
        kept("a.csv --settings nms.json --per-class dog:score-threshold=0.85", files) == all_but_one
    )
    assert kept("a.csv --classes dog", files) == [("dog", 0.9)]
