import argparse
import os
import socket
import subprocess
import sys

import pytest

from nms_core import METHODS
from nms_core.cli import COMMANDS, main, options
from nms_core.methods import configure

COMMAND = [sys.executable, "-m", "nms_core"]


@pytest.fixture
def boxes_file(tmp_path):
    path = tmp_path / "boxes.csv"
    rows = [f"a.jpg,vélo,0.5,{x},0,{x + 10},10" for x in range(20_000)]
    path.write_text("\n".join(["image,label,score,x1,y1,x2,y2", *rows]), encoding="utf-8")
    return path


def parse(*words):
    parser = argparse.ArgumentParser()
    options.add_method(parser)
    options.add_reading(parser)
    return parser.parse_args(words)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as ending:
        main([name, "--help"])
    assert ending.value.code == 0
    assert f"usage: nms-explorer {name}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["boxes.csv"], "not a command"),
        (["convert"], "required"),
        (["convert", "no-such-file.csv"], "no-such-file.csv"),
        (["--port", "many"], "--port"),
        (["--port", "65536"], "from 0 to 65535"),
        (["--host", ""], "--host is empty"),
        (["--max-upload", "0"], "at least 1"),
        (["--candidates", "no-such-file.csv"], "no-such-file.csv"),
    ],
)
def test_bad_input_exits_2_with_one_message(words, cause, capsys):
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


def test_a_port_in_use_is_one_message(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--port", str(taken.getsockname()[1])]) == 2
    assert "another --port" in capsys.readouterr().err


def test_output_is_utf8_under_an_ascii_locale(boxes_file):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    output = subprocess.check_output([*COMMAND, "convert", boxes_file], env=os.environ | locale)
    assert output.count("vélo".encode()) == 20_000


def test_a_reader_that_stops_early_gets_no_complaint(boxes_file):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "convert", boxes_file], **pipes) as process:
        assert process.stdout.readline().startswith(b"image,")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_command_loads_neither_the_app_nor_another_command(boxes_file):
    script = "import sys, nms_core.cli as c; c.main(sys.argv[1:]); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script, "convert", boxes_file])
    loaded = set(output.splitlines()[-1].decode().split())
    assert "nms_core.cli.convert" in loaded
    assert not loaded & {"streamlit", "matplotlib", "plotly", "nms_core.cli.tune"}


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_setting_has_a_flag(method):
    for name, setting in method.settings.items():
        value = setting.choices[-1] if setting.choices else setting.checked(1)
        flag = name.replace("_", "-")
        words = [f"--no-{flag}"] if value is False else [f"--{flag}", str(value)]
        keywords = options.method_keywords(parse(*words))
        assert keywords.keys() == {name}
        assert configure(method.name, **keywords)[name] == value


def test_only_what_was_typed_is_passed_on():
    assert options.method_keywords(parse()) == options.reading_keywords(parse()) == {}
    typed = parse("--score-threshold", "none", "--image-size", "640X480", "--input-size", "416")
    assert options.method_keywords(typed) == {"score_threshold": None}
    assert options.reading_keywords(typed) == {"image_size": (640, 480), "input_size": (416, 416)}


def test_a_wait_for_the_compiler_is_announced_in_a_log_too(boxes_file, tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", boxes_file], env=cold, **pipes) as process:
        said = any(line.startswith(b"Compiling") for line in process.stderr)
        process.kill()
    assert said
