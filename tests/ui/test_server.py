"""The server's configuration, inspected. Nothing here listens or connects."""

import argparse
import socket
import tomllib

import pytest
from streamlit import net_util
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.server_util import is_url_from_allowed_origins
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from nms_core import cli
from nms_core.cli import serve
from nms_core.figures.palette import palette
from nms_core.paths import APP_ROOT
from nms_core.ui import internals, server

CONFIG = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))


def flags(*words):
    parser = argparse.ArgumentParser()
    serve.add_arguments(parser)
    return serve.streamlit_flags(parser.parse_args(words))


def test_streamlit_run_is_private_without_any_flag():
    assert CONFIG["server"]["address"] == "127.0.0.1"
    assert CONFIG["browser"]["gatherUsageStats"] is False
    assert CONFIG["client"]["showErrorDetails"] == "none"


def test_the_launcher_outranks_unsafe_environment_variables():
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=False"} <= set(flags())


@pytest.mark.parametrize(
    ("words", "host", "answered"),
    [
        ([], "localhost:8501", True),
        ([], "127.0.0.1:8501", True),
        ([], "[::1]:8501", True),
        ([], "192.0.2.7:8501", False),
        ([], "localhost.example.org", False),
        ([], "[", False),
        ([], "", False),
        (["--host", "0.0.0.0"], "192.0.2.7:8501", True),
        (["--host", "0.0.0.0"], socket.gethostname(), True),
        (["--host", "0.0.0.0"], "192.0.2.7.example.org", False),
        (["--allow-host", "NMS.example.org"], "nms.example.org", True),
        (["--allow-host", "nms.example.org"], "other.example.org", False),
    ],
)
def test_pages_and_the_websocket_answer_to_the_same_hosts(words, host, answered):
    names = [flag.partition("=")[2] for flag in flags(*words) if "allowedHosts" in flag]
    with patch_config_options({"server.allowedHosts": names}):
        assert server.answers_to(host) == is_host_allowed(host) == answered


@pytest.mark.parametrize(
    ("words", "megabytes"),
    [
        ([], None),
        (["--host", "0.0.0.0"], "200"),
        (["--allow-host", "nms.example.org"], "200"),
        (["--host", "0.0.0.0", "--max-upload", "900"], "900"),
    ],
)
def test_uploads_are_smaller_on_a_shared_server(words, megabytes):
    options = dict(flag.split("=") for flag in flags(*words))
    assert options.get("--server.maxUploadSize") == megabytes


@pytest.mark.parametrize(
    ("words", "private"),
    [([], True), (["--host", "0.0.0.0"], False), (["--allow-host", "nms.example.org"], False)],
)
def test_the_app_knows_whether_others_can_reach_it(words, private):
    given = [flag.removeprefix("--").split("=") for flag in flags(*words)]
    names = [value for name, value in given if name == "server.allowedHosts"]
    with patch_config_options(dict(given[:1]) | {"server.allowedHosts": names}):
        assert server.is_private() == private


def test_a_model_that_cannot_be_run_is_refused_before_the_app_starts(tmp_path, capsys):
    assert cli.main(["--model", str(tmp_path / "best.onnx"), "--no-browser"]) == 2
    assert "best.onnx" in capsys.readouterr().err


def test_another_sites_page_sets_off_no_lookup_of_our_address(monkeypatch):
    lookups = []
    for name in ("get_internal_ip", "get_external_ip"):
        monkeypatch.setattr(net_util, name, lambda: lookups.append(1))
    assert not is_url_from_allowed_origins("https://example.org")
    assert len(lookups) == 2  # or Streamlit has changed, and the remedy must follow
    internals.forbid_address_lookups()
    assert not is_url_from_allowed_origins("https://example.org")
    assert len(lookups) == 2


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_theme_has_the_palettes_colours(theme):
    ours, theirs = palette(theme), CONFIG["theme"][theme]
    assert (ours.background, ours.surface, ours.text, ours.grid, ours.accent) == tuple(
        theirs[f"{name}Color"]
        for name in ("background", "secondaryBackground", "text", "border", "link")
    )
