"""Every use of a name that Streamlit does not document. Check these before raising its version."""

from collections.abc import Iterable, Sequence
from typing import Any

from streamlit import net_util, runtime
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.pages_manager import PagesManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def serve(script: str, flags: Sequence[str]) -> None:
    """`streamlit run`, in this process."""
    from streamlit.web import cli

    cli.main(["run", script, *flags], standalone_mode=False)


def forbid_address_lookups() -> None:
    """Streamlit asks an outside service for this machine's address when another site connects."""
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)


def ignore_pages_folder() -> None:
    """Else a fresh server skips app.py for the pages/ folder, and rewrites the tab's address."""
    PagesManager.uses_pages_directory = False


def component_registry() -> object:
    """The one that components are registered with now. Each AppTest has its own."""
    return runtime.get_instance().bidi_component_registry


def sessions() -> dict[str, Any]:
    """By id, those that are connected or may yet reconnect."""
    manager = runtime.get_instance()._session_mgr
    return {info.session.id: info.session for info in manager.list_sessions()}


def empty(session: Any) -> None:
    """Let go of all that an ended session holds."""
    session.shutdown()
    session._session_state = type(session.session_state)()  # clear() keeps widgets' callbacks
    session._fragment_storage.clear()


def session_id() -> str:
    context = get_script_run_ctx()
    assert context is not None
    return context.session_id


def is_connected(session: str) -> bool:
    return runtime.get_instance().is_active_session(session)


def release_uploads(uploads: Iterable[UploadedFile]) -> None:
    """Streamlit would hold their bytes until the session ends."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for upload in uploads:
            context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
