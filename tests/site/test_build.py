import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nms_core import InputError
from nms_core.cli import main
from nms_core.site import build, runtime

PACKAGE = runtime.Package("pyodide", "1.0", hashlib.sha256(b"runtime").hexdigest())


@pytest.fixture
def offered(tmp_path, monkeypatch):
    """The package's file in a registry of our own, on a machine without npm."""
    folder = tmp_path / "registry" / "pyodide" / "-"
    folder.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "registry")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("NMS_EXPLORER_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(runtime.shutil, "which", lambda _: None)
        yield folder / PACKAGE.file_name
        server.shutdown()


def test_a_package_is_fetched_once_and_again_if_its_copy_is_damaged(offered):
    offered.write_bytes(b"runtime")
    said = []
    kept = runtime.fetch(PACKAGE, said.append)
    assert runtime.fetch(PACKAGE, said.append) == kept and len(said) == 1
    kept.write_bytes(b"")
    assert runtime.fetch(PACKAGE, said.append).read_bytes() == b"runtime"


def test_a_missing_or_different_package_is_refused(offered):
    with pytest.raises(InputError, match=r"cannot be fetched: .*404"):
        runtime.fetch(PACKAGE, print)
    offered.write_bytes(b"another")
    with pytest.raises(InputError, match="expected hash"):
        runtime.fetch(PACKAGE, print)


def test_a_broken_lesson_stops_the_build(tmp_path, capsys):
    (tmp_path / "rough.md").write_text("Only text", encoding="utf-8")
    assert main(["site", str(tmp_path / "site"), "--lessons", str(tmp_path)]) == 2
    assert "Lesson rough.md" in capsys.readouterr().err and not (tmp_path / "site").exists()


def test_a_second_build_replaces_the_first_and_no_file_of_the_users(tmp_path, monkeypatch, capsys):
    def built(files):
        monkeypatch.setattr(build, "site_files", lambda *_: files)
        return main(["site", str(tmp_path)])

    (tmp_path / "notes.html").write_bytes(b"mine")
    assert built({"assets/old.js": b"1", "index.html": b"1"}) == 0
    assert built({"assets/new.js": b"2", "index.html": b"2"}) == 0
    assert [path.name for path in (tmp_path / "assets").iterdir()] == ["new.js"]
    assert built({"index.html": b"3", "notes.html": b"3"}) == 2
    assert "would replace" in capsys.readouterr().err
    assert [(tmp_path / name).read_bytes() for name in ("index.html", "notes.html")] == [
        b"2",
        b"mine",
    ]
