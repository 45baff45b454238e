"""Each of Streamlit's private names that the app uses is still there, and does what it did."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.pages_manager import PagesManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec
from streamlit.testing.v1 import AppTest

from nms_core.paths import APP_ROOT, APP_SCRIPT
from nms_core.ui import internals


def test_an_ended_session_can_be_found_and_emptied(monkeypatch):
    monkeypatch.setattr(Runtime, "_instance", None)
    stores = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")

    async def visit():
        runtime = Runtime(RuntimeConfig(str(APP_SCRIPT), *stores))
        await runtime.start()
        name = runtime.connect_session(Mock(), {})
        session = internals.sessions()[name]
        session.session_state["boxes"] = 1
        assert internals.is_connected(name) and not internals.is_connected("another")
        internals.empty(session)
        assert "boxes" not in session.session_state
        assert internals.component_registry() is runtime.bidi_component_registry
        runtime.stop()
        await runtime.stopped

    with ThreadPoolExecutor() as pool:  # Playwright's event loop may be running in this thread
        pool.submit(asyncio.run, visit()).result()


def test_uploads_are_released(monkeypatch):
    def script():
        import streamlit as st

        from nms_core.ui import internals

        st.session_state.update(name=internals.session_id(), run=internals.get_script_run_ctx())

    state = AppTest.from_function(script).run().session_state
    name, run = state["name"], state["run"]
    run.uploaded_file_mgr.add_file(name, UploadedFileRec("id", "a.csv", "text/csv", b"x"))
    monkeypatch.setattr(internals, "get_script_run_ctx", lambda: run)
    internals.release_uploads([Mock(file_id="id")])
    assert run.uploaded_file_mgr.get_files(name, ["id"]) == []


@pytest.mark.parametrize("ignored", [False, True])
def test_the_pages_folder_can_be_ignored(monkeypatch, ignored):
    monkeypatch.setattr(PagesManager, "uses_pages_directory", None)
    if ignored:
        internals.ignore_pages_folder()
    assert PagesManager(str(APP_SCRIPT)).uses_pages_directory is not ignored


def test_no_other_module_reaches_into_streamlit():
    inner = re.compile(r"(from|import) streamlit\.(runtime|web)|from streamlit import .*runtime")
    sources = [*APP_ROOT.glob("nms_core/**/*.py"), *APP_ROOT.glob("pages/*.py")]
    found = {path.name for path in sources if inner.search(path.read_text(encoding="utf-8"))}
    assert found == {"internals.py"}
