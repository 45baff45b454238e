import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import nms_core as nms
from nms_core import formats
from nms_core.cli import main
from nms_core.evaluation.scope import only
from nms_core.samples import LABELLED_SET
from tests.tuning.helpers import random_set, reference, rescored, suppressed

BUNDLED = ["tune", str(LABELLED_SET.candidates), "--truth", str(LABELLED_SET.truth)]


@pytest.mark.parametrize("method", [None, *nms.METHODS])
def test_json_reproduces_with_suppress_and_pycocotools(method, capsys):
    assert main([*BUNDLED, "--json", *(["--method", method] if method else [])]) == 0
    told = json.loads(capsys.readouterr().out)
    assert told["method"] == (method or "greedy")
    results = suppressed(nms.read(LABELLED_SET.candidates), told["method"], told["settings"])
    expected = reference(results, nms.read(LABELLED_SET.truth))
    assert {name: told["metrics"][name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_the_printed_flags_run_the_recommendation(capsys, tmp_path):
    kept = tmp_path / "kept.csv"
    today = ["--iou-threshold", "0.7", "--score-threshold", "0.1", "--max-detections", "6"]
    assert main([*BUNDLED, *today, "--output", str(kept)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "NMS IoU threshold 0.70, score threshold 0.10" in lines[3]
    assert "--max-detections 6" in lines[2]
    assert main(["run", str(LABELLED_SET.candidates), *lines[2].split()]) == 0
    # Only the ground truth knows the images and the class by name.
    texts = capsys.readouterr().out, kept.read_text(encoding="utf-8")
    printed, saved = ([row.split(",")[2:7] for row in text.splitlines()] for text in texts)
    assert printed == saved


def test_files_keep_the_truths_numbers_and_users_text(capsys, tmp_path):
    candidates, truth = random_set(1, images=12)
    names = dict(enumerate(["<script>alert(1)</script>", "=1+1", "cat"], 1))
    shifted = replace(truth.items, labels=truth.items.labels + 1, class_names=names)
    paths = {name: tmp_path / name for name in ("c.json", "t.json", "k.json", "s.csv", "r.html")}
    formats.write(candidates, paths["c.json"])
    formats.write(truth := replace(truth, items=shifted), paths["t.json"])
    flags = zip(
        ["--truth", "--output", "--sweep", "--report"], list(paths.values())[1:], strict=True
    )
    words = ["tune", str(paths["c.json"]), *(str(word) for pair in flags for word in pair)]
    assert main([*words, "--class-map", "plus-one", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    kept = json.loads(paths["k.json"].read_bytes())
    results = [row | {"area": 1} for row in kept]
    assert reference(results, truth)["ap"] == pytest.approx(told["metrics"]["ap"])
    rows = csv.DictReader(paths["s.csv"].read_text(encoding="utf-8").splitlines())
    (row,) = [r for r in rows if all(r[k] == str(v) for k, v in told["settings"].items() if v)]
    assert float(row["f1"]) == told["metrics"]["f1"]
    report = paths["r.html"].read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in report
    assert "<script>alert" not in report


def test_images_that_the_detector_never_saw(capsys, tmp_path):
    paths = tmp_path / "c.json", tmp_path / "t.json"
    formats.write(random_set(1, images=10)[0], paths[0])
    formats.write(random_set(1, images=14)[1], paths[1])
    seen = len(nms.read(paths[0]))
    for flags, images in ([], 14), (["--only-shared-images"], seen):
        assert main(["tune", str(paths[0]), "--truth", str(paths[1]), "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["images"] == images


def test_code_for_a_library_that_lacks_the_method(capsys):
    assert main([*BUNDLED, "--method", "matrix", "--code", "onnxruntime"]) == 0
    printed = capsys.readouterr()
    compile(printed.out, "snippet", "exec")
    assert "has no Matrix NMS" in printed.err
    assert "This is the best that it has" in printed.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--floor", "0.9"], "has no floor"),
        (["--goal", "recall", "--floor", "90"], "from 0 to 1"),
        (["--matching-iou", "high"], "matching_iou"),
        (["--sigma", "0.5"], "no setting 'sigma'"),
        (["--output", "kept.txt"], "must end in"),
        (["--sweep", str(LABELLED_SET.truth)], "would be lost"),
    ],
)
def test_bad_input_gives_one_message(flags, message, capsys):
    assert main([*BUNDLED, *flags]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


@pytest.mark.parametrize(
    "flags", [["--sweep", "s.csv", "-o", "s.csv"], ["--report", "nowhere/r.html"]]
)
def test_outputs_are_checked_before_the_search(flags, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nms_core.cli.tune.tune", None)
    assert main([*BUNDLED, *flags]) == 2
    assert flags[1].split("/")[0] in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def written(folder, **sets):
    for name, dataset in sets.items():
        formats.write(dataset, folder / f"{name}.json")
    return [str(folder / f"{name}.json") for name in sets]


def test_files_of_the_same_images_are_compared_and_others_pooled(capsys, tmp_path):
    candidates, truth = random_set(1, images=30)
    early = np.arange(len(candidates.items)) < candidates.offsets[15]
    old, new, first, second, labels = written(
        tmp_path,
        old=rescored(candidates, lambda scores: 1.01 - scores),
        new=candidates,
        first=only(candidates, early),
        second=only(candidates, ~early),
        labels=truth,
    )
    asked = ["--truth", labels, "--method", "greedy"]
    assert main(["tune", old, new, *asked]) == 0
    assert f"{new} is better than {old}" in capsys.readouterr().out
    told = []
    for files in [old, new], [first, second]:
        assert main(["tune", *files, *asked, "--json"]) == 0
        told.append(json.loads(capsys.readouterr().out))
    assert told[0]["against"][old]["differing_images"]
    assert ("models" in told[0], "models" in told[1]) == (True, False)
    assert told[0]["metrics"] == told[1]["metrics"]


def test_a_cost_and_a_separate_test_set(capsys, tmp_path):
    other = written(tmp_path, c=random_set(2, images=12)[0], t=random_set(2, images=12)[1])
    own = written(tmp_path, a=random_set(1, images=12)[0], b=random_set(1, images=12)[1])
    words = ["tune", own[0], "--truth", own[1], "--goal", "cost", "--miss-cost", "10"]
    words += ["--test", other[0], "--test-truth", other[1], "--report", str(tmp_path / "r.html")]
    assert main([*words, "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    there = reference(
        suppressed(nms.read(other[0]), told["method"], told["settings"]), nms.read(other[1])
    )
    assert told["test"]["metrics"]["f1"] == pytest.approx(there["f1"])


def test_saved_settings_as_todays_and_files_as_an_ensemble(capsys, tmp_path):
    candidates, truth = random_set(1, images=20)
    files = written(tmp_path, a=candidates, b=rescored(candidates, np.sqrt), t=truth)
    words = ["tune", *files[:2], "--truth", files[2], "--ensemble", "--method", "wbf", "--json"]
    saved, kept = str(tmp_path / "nms.json"), tmp_path / "kept.csv"
    assert main([*words, "--classes", "0,2", "--save-settings", saved, "-o", str(kept)]) == 0
    first = json.loads(capsys.readouterr().out)
    assert main([*words, "--settings", saved]) == 0
    assert json.loads(capsys.readouterr().out)["today"]["metrics"] == first["metrics"]
    assert main(["run", *files[:2], "--settings", saved]) == 0
    assert capsys.readouterr().out == kept.read_text(encoding="utf-8").replace("class ", "")
