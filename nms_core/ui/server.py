"""What the server does around the pages, however it was started."""

import asyncio
import ctypes
import gc
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from fnmatch import fnmatch
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import config

from nms_core.ui import internals, shortcut, warmup

EVERY_INTERFACE = ("0.0.0.0", "::")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_TIDY_SECONDS = 5
# Whatever a page holds, the browser fetches nothing from another site for it.
_CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_UNKNOWN_HOST = (
    "NMS Explorer does not answer to this host name. "
    "Use the address that it printed, or start it with --allow-host NAME."
)


def answers_to(host_header: str) -> bool:
    """Streamlit holds only its WebSocket to `server.allowedHosts`: this is for all the rest."""
    try:
        name = (urlsplit(f"//{host_header}").hostname or "").rstrip(".")
    except ValueError:
        return False
    return any(
        fnmatch(name, allowed.lower()) for allowed in config.get_option("server.allowedHosts")
    )


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _CONTENT_POLICY
            await send(message)

        if scope["type"] != "http":
            await app(scope, receive, send)
        elif answers_to(Headers(scope=scope).get("host", "")):
            await app(scope, receive, send_with_policy)
        else:
            await PlainTextResponse(_UNKNOWN_HOST, 403)(scope, receive, send)

    return guard


MIDDLEWARE = [Middleware(_guarded)]
ROUTES = [shortcut.ROUTE]


def is_private() -> bool:
    """Whether only this machine can reach the app: not another, nor one by way of a proxy."""
    return {config.get_option("server.address"), *config.get_option("server.allowedHosts")} <= set(
        _LOOPBACK
    )


async def _release_memory() -> None:
    """Left alone, Streamlit holds on to a visitor's data until others have come and gone."""
    known: dict[str, Any] = {}
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        present = internals.sessions()
        gone = known.keys() - present.keys()
        for name in gone:
            internals.empty(known[name])
        known = present
        if gone:
            gc.collect()
            with suppress(AttributeError, OSError, TypeError):  # only glibc hoards freed memory
                ctypes.CDLL(None).malloc_trim(0)


def _announce() -> None:
    address, port = config.get_option("server.address"), config.get_option("server.port")
    host = "localhost" if address in EVERY_INTERFACE else address
    host = f"[{host}]" if ":" in host else host
    url = f"http://{host}:{port}/{config.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    print(f"NMS Explorer is at {url} (Ctrl+C stops it)", flush=True)
    if address in EVERY_INTERFACE:
        print(f"Anyone who can reach this machine can open it, on port {port}.", flush=True)
    if not config.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    internals.forbid_address_lookups()
    internals.ignore_pages_folder()
    warmup.start()
    _announce()
    releasing = asyncio.create_task(_release_memory())
    yield
    releasing.cancel()
    warmup.stop()
