"""The sets that this visitor has open: their one owner, which saves and restores them.

The files wait on the server's disk, and the browser keeps the list of them.
"""

import threading
from dataclasses import replace
from functools import cache, partial
from uuid import uuid4
from weakref import WeakValueDictionary

import msgspec
import streamlit as st

from nms_core.data import Workspace
from nms_core.model.errors import InputError
from nms_core.model.wording import listed
from nms_core.ui import server, state
from nms_core.ui.data import uploads
from nms_core.ui.data.manifest import Manifest, Sets, fingerprint, manifest_of, restored
from nms_core.ui.data.uploads import MB, Upload
from nms_core.ui.internals import is_connected, session_id
from nms_core.ui.text import plain

CHOICES = "tune"  # the name under which the browser keeps what was chosen for these sets
_TAB, _MANIFEST, _IMAGE = "data-sets", "uploads", "image"


class _Tab:
    def __init__(self, sets: Sets) -> None:
        self.session = session_id()
        self.browser, self.sets = state.browser_id(), sets
        self.unkept: list[Upload] = []


_tabs: WeakValueDictionary[str, _Tab] = WeakValueDictionary()
_lock = threading.Lock()


def _opening() -> Workspace:
    return Workspace.bundled() if state.launch.workspace is None else state.launch.workspace


def _saved_manifest() -> Manifest | None:
    try:
        manifest = msgspec.convert(state.kept(_MANIFEST), Manifest | None)
    except msgspec.ValidationError:
        return None
    launched = state.launch.workspace
    if manifest and launched is not None and manifest.opening != fingerprint(launched):
        return None  # files newly named on the command line matter more than earlier uploads
    return manifest


def _tab() -> _Tab:
    if _TAB not in st.session_state:
        opening, manifest = _opening(), _saved_manifest()
        sets = Sets(opening)
        if manifest:
            with st.spinner("Opening your files again"):
                fetch = cache(partial(uploads.fetch, state.browser_id()))
                sets = restored(manifest, opening, fetch)
        uploads.tidy()
        with _lock:
            st.session_state[_TAB] = _tabs[uuid4().hex] = _Tab(sets)
    return st.session_state[_TAB]


def _in_other_tabs() -> dict[str, int]:
    """The size of each upload that this browser has open elsewhere, by token."""
    own = _tab()
    with _lock:
        others = [tab for tab in _tabs.values() if tab is not own and tab.browser == own.browser]
    return {
        upload.receipt.token: upload.size
        for tab in others
        if is_connected(tab.session)
        for upload in tab.sets.uploads()
    }


def most_bytes() -> int:
    """How much is kept for one visitor. A shared server takes no more than that."""
    return uploads.KEPT_BYTES if server.is_private() else st.get_option("server.maxUploadSize") * MB


def check_upload_limit(wanted: list[Upload]) -> None:
    sizes = _in_other_tabs() | {upload.receipt.token: upload.size for upload in wanted}
    if not server.is_private() and sum(sizes.values()) > most_bytes():
        raise InputError(
            f"This server takes {most_bytes() // MB:,} MB of uploads from each visitor, and yours"
            f" would come to {sum(sizes.values()) / MB:,.1f} MB in all your tabs. Remove some"
            " files, or run NMS Explorer on your own machine."
        )


def sets() -> Sets:
    return _tab().sets


def workspace() -> Workspace:
    """What this visitor loaded, else what the command line loaded, else the bundled set."""
    return sets().main


def use_sets(changed: Sets) -> None:
    tab, held = _tab(), changed.uploads()
    before, gone = tab.sets, set(tab.sets.uploads()) - set(held)
    if set(held) - set(before.uploads()):
        check_upload_limit(held)
    tab.sets = changed
    uploads.delete(tab.browser, {upload.receipt.token for upload in gone} - {*_in_other_tabs()})
    tab.unkept = uploads.save(tab.browser, held, most_bytes())
    state.keep(_MANIFEST, msgspec.to_builtins(manifest_of(changed, _opening())))
    if changed.main is not before.main:
        pick_image(changed.main.opening_image)
    if before.main.sample_title and not changed.main.sample_title:
        state.keep(CHOICES, {})


def use(main: Workspace) -> None:
    use_sets(replace(sets(), main=main))


def start_again() -> None:
    """Close the visitor's files, and forget all that was chosen for them."""
    use_sets(Sets(Workspace.bundled()))
    state.keep(CHOICES, {})


def picked_image() -> int:
    launched = state.launch.workspace
    image = state.kept(_IMAGE, 0 if launched is None else launched.opening_image)
    return image if isinstance(image, int) and 0 <= image < len(workspace()) else 0


def pick_image(image: int) -> None:
    state.keep(_IMAGE, int(image))


def show_losses() -> None:
    """Say which files did not come back, and which will not."""
    tab = _tab()
    if tab.sets.lost:
        files = "; ".join(f"{role.lower()}: {title}" for role, title in tab.sets.lost.items())
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                "Some of your files are no longer on the server. Open them again on the Data page"
                f" ({plain(files)}).",
                icon=":material/history:",
            )
            st.button("Go on without them", on_click=lambda: use_sets(replace(sets(), lost={})))
    if tab.unkept:
        titles = listed([upload.receipt.title for upload in tab.unkept])
        st.warning(
            f"The server has no room to keep {plain(titles)}: after a reload, open that again.",
            icon=":material/history:",
        )
