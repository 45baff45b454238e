import json
from pathlib import Path

import pytest

from nms_core.cli import main
from nms_core.samples import LABELLED_SET

CASES = Path(__file__).parents[1] / "formats/cases"
FILES = [str(LABELLED_SET.candidates), "--truth", str(LABELLED_SET.truth)]


def test_saved_settings_give_the_figures_that_tune_promised(capsys, tmp_path):
    saved = str(tmp_path / "nms.json")
    assert main(["tune", *FILES, "--method", "soft", "--json", "--save-settings", saved]) == 0
    promised = json.loads(capsys.readouterr().out)
    assert main(["evaluate", *FILES, "--settings", saved, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["method"], found["metrics"]) == ("soft", promised["metrics"])
    assert found["by_class"]["person"]["f1"] == promised["metrics"]["f1"]
    assert sum(row["objects"] for row in found["by_size"].values()) == 140


@pytest.mark.parametrize(
    ("rules", "status"),
    [
        (["f1>=0.8"], 0),
        (["f1>=0.8", "person.recall>=0.99"], 1),
        (["f1>=0.99,ap>0"], 1),
        (["f1"], 2),
    ],
)
def test_requirements_set_the_exit_status(rules, status, capsys):
    settings = ["--iou-threshold", "0.3", "--score-threshold", "0.58"]
    flags = [word for rule in rules for word in ("--require", rule)]
    assert main(["evaluate", *FILES, *settings, *flags]) == status
    printed = capsys.readouterr()
    assert ("FAILED" in printed.err) == (status == 1)
    assert ("Misses (false negatives)" in printed.out) == (status < 2)


@pytest.mark.parametrize(
    ("case", "candidates", "truth"),
    [("voc_difficult", "cand.csv", "a.xml"), ("mot_distractor", "det.txt", "gt.txt")],
)
def test_objects_that_a_data_set_ignores(case, candidates, truth, capsys):
    files = [str(CASES / case / candidates), "--truth", str(CASES / case / truth)]
    for command in "evaluate", "tune":
        assert main([command, *files, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["metrics"]["f1"] == 1
