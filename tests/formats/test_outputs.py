"""No command costs a file: outputs are checked first, and replaced in one step."""

import os

import pytest

from nms_core import InputError
from nms_core.cli import main
from nms_core.formats.common.outputs import check_outputs, write_file
from tests.formats.examples import CSV


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dets").mkdir()
    (tmp_path / "dets/a.csv").write_text(CSV)
    (tmp_path / "dets/a.png").write_bytes(b"photo")
    (tmp_path / "link.csv").symlink_to("dets/a.csv")
    os.link("dets/a.csv", "twin.csv")


@pytest.mark.parametrize(
    ("outputs", "inputs", "cause"),
    [
        (["dets/a.csv"], ["dets"], "input folder"),
        (["dets/new.json"], ["dets/"], "input folder"),
        (["dets/a.png"], ["dets"], "a photo of the input"),
        (["dets/../dets/a.csv"], ["dets/a.csv"], "is an input"),
        (["link.csv"], ["dets"], "input folder"),
        (["twin.csv"], ["dets/a.csv"], "is an input"),
        (["s.csv", None, "./s.csv"], [], "two outputs"),
        (["nodir/r.html"], [], "no folder nodir"),
        (["dets"], [], "is a folder"),
    ],
)
def test_an_output_that_would_cost_a_file_is_refused(outputs, inputs, cause):
    with pytest.raises(InputError, match=cause):
        check_outputs(outputs, inputs)


def test_results_may_lie_beside_photos_and_reports_beside_boxes():
    assert check_outputs(["dets/found.json"], photos=["dets"]) is None
    assert check_outputs(["dets/report.html", os.devnull], ["dets", None]) is None


def test_run_leaves_its_input_folder_alone(tmp_path):
    assert main(["run", "dets", "-o", "dets/a.csv"]) == 2
    assert (tmp_path / "dets/a.csv").read_text() == CSV


@pytest.mark.parametrize("failure", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, failure):
    def chunks():
        yield b"half"
        raise failure

    with pytest.raises((InputError, KeyboardInterrupt)):
        write_file("dets/a.csv", chunks())
    assert (tmp_path / "dets/a.csv").read_text() == CSV
    assert sorted(os.listdir("dets")) == ["a.csv", "a.png"]


def test_a_link_and_the_permissions_outlive_a_write(tmp_path):
    os.chmod("dets/a.csv", 0o640)
    write_file("link.csv", "é")
    assert (tmp_path / "dets/a.csv").read_bytes() == "é".encode()
    assert os.stat("dets/a.csv").st_mode & 0o777 == 0o640
