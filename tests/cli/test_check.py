import csv
import io

from nms_core import cli
from nms_core.lessons import listings

RIGHT = listings.of("greedy").code.replace("greedy_nms", "nms")
UNCLAMPED = RIGHT.replace(".clip(min=0)", "")


def check(capfd, *words):
    return cli.main(["check", *map(str, words)]), *capfd.readouterr()


def test_one_file_exits_by_its_result(tmp_path, capfd, monkeypatch):
    file = tmp_path / "mine.py"
    file.write_text(RIGHT, "utf-8")
    status, out, _ = check(capfd, f"{file}:nms")
    assert status == 0 and out.startswith("Passed")
    assert check(capfd, f"{file}:other")[0] == 2

    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    file.write_text(UNCLAMPED, "utf-8")
    status, out, _ = check(capfd, file, "--open")
    assert status == 1 and "no clamp at zero" in out and "scene=" in out
    assert opened[0].endswith("failure.html")


def test_a_folder_is_marked_whatever_its_files_do(tmp_path, capfd):
    files = {
        "=right.py": RIGHT,
        "crash.py": "import os\nos._exit(3)",
        "empty.py": "",
        "group/wrong.py": UNCLAMPED,
        "typo.py": "def nms(:",
    }
    (tmp_path / "group").mkdir()
    for name, code in files.items():
        (tmp_path / name).write_text(code, "utf-8")
    status, out, err = check(capfd, tmp_path)
    assert status == 0 and "runs the code in 5 files" in err
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["file"], row["passed"], row["mistake"]) for row in rows] == [
        ("'=right.py", "yes", ""),
        ("crash.py", "no", "did not run"),
        ("empty.py", "no", "did not run"),
        ("group/wrong.py", "no", "no clamp at zero"),
        ("typo.py", "no", "did not run"),
    ]
    assert "SyntaxError" in rows[-1]["detail"]


def test_a_file_that_never_loads_is_stopped(tmp_path, capfd):
    (tmp_path / "hang.py").write_text("while True: pass", "utf-8")
    status, out, _ = check(capfd, tmp_path / "hang.py", "--seconds", "1")
    assert status == 1 and "did not finish" in out


def test_the_starter_replaces_no_work(tmp_path, capfd):
    file = tmp_path / "homework.py"
    assert check(capfd, file, "--starter")[0] == 0
    assert "check homework.py:nms" in file.read_text("utf-8")
    assert check(capfd, file, "--starter")[0] == 2
