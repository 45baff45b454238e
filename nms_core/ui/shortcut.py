"""A direct line to a live player, for the messages of a drag that is still going on.

A rerun costs the browser several times what the player does. So these messages are plain
requests, and only the one that ends the drag reruns the page, which then saves the result.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nms_core.player.payload import PlayerOptions
from nms_core.player.session import Session

_MOST_BYTES = 1_000_000


@dataclass
class Shortcut:
    """It is open for as long as its visitor's session holds on to it."""

    editing: Callable[[], AbstractContextManager[Session]]
    options: PlayerOptions
    token: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    def __post_init__(self) -> None:
        _open[self.token] = self

    @property
    def address(self) -> str:
        """Relative to any page."""
        return f"_nms/player/{self.token}"

    def answer(self, message: object) -> bytes:
        with self.editing() as session:
            session.receive(message)
            return session.payload(self.options)


_open: WeakValueDictionary[str, Shortcut] = WeakValueDictionary()


async def _answer(request: Request) -> Response:
    shortcut = _open.get(request.path_params["token"])
    length = request.headers.get("content-length")
    if shortcut is None:
        return Response(status_code=404)
    if length is None or int(length) > _MOST_BYTES:
        return Response(status_code=413)
    try:
        message = msgspec.json.decode(await request.body())
    except (msgspec.DecodeError, ValueError, RecursionError):
        return Response(status_code=400)
    return Response(
        await run_in_threadpool(shortcut.answer, message), media_type="application/json"
    )


ROUTE = Route("/{base:path}_nms/player/{token}", _answer, methods=["POST"])
