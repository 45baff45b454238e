"""`nms.show`: the app on objects in memory.

It runs in a process of its own, since a notebook's event loop and signals are the notebook's. The
data goes to it down a pipe, and it ends when that pipe closes, so it never outlives its caller.
"""

import atexit
import io
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nms_core.cli import serve
from nms_core.data import Workspace
from nms_core.evaluation.inputs import is_path, workspace_of
from nms_core.formats import NamedFile, read
from nms_core.formats.common.files import DiskFile, File, ZippedFile
from nms_core.formats.common.photos import Photos, find_photos
from nms_core.model import Dataset
from nms_core.model.checks import as_array
from nms_core.model.errors import InputError

_HOST = "127.0.0.1"


@dataclass
class App:
    """The running app. A script stays alive for it, until `stop` or Ctrl+C."""

    url: str
    _process: subprocess.Popen[bytes]

    def stop(self) -> None:
        self._process.communicate()  # which closes the pipe

    def _wait(self) -> None:
        with suppress(KeyboardInterrupt):
            self._process.wait()

    def __repr__(self) -> str:
        return f"NMS Explorer at {self.url}"

    def _repr_html_(self) -> str:
        return f'NMS Explorer is at <a href="{self.url}" target="_blank">{self.url}</a>'


def _photo(image: Any, name: str) -> File:
    """From a path, a Pillow image, or RGB pixels: H × W × 3 or 3 × H × W, to 255 or to 1."""
    from PIL import Image

    if is_path(image):
        path = Path(image).resolve()
        if not path.is_file():
            raise InputError(f"There is no photo {image}.")
        return DiskFile(name, path.stat().st_size, str(path))
    if not isinstance(image, Image.Image):
        pixels = as_array(image, "images")
        if pixels.ndim == 3 and pixels.shape[2] not in (1, 3, 4):
            pixels = pixels.transpose(1, 2, 0)
        if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or not pixels.size:
            raise InputError(f"An image must be H × W × 3 or 3 × H × W, not {pixels.shape}.")
        scale = 255 if pixels.dtype.kind == "f" and pixels.max() <= 1 else 1
        pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
        image = Image.fromarray((pixels * scale).clip(0, 255).astype(np.uint8))
    encoded = io.BytesIO()
    image.convert("RGB").save(encoded, "JPEG", quality=90)
    return NamedFile(name, encoded.getvalue())


def _workspace(candidates: Any, truth: Any, images: Any) -> Workspace:
    listed = isinstance(candidates, list | tuple) and not any(map(is_path, candidates))
    if listed and images is None and all(hasattr(item, "orig_img") for item in candidates):
        images = [item.orig_img[..., ::-1] for item in candidates]  # Ultralytics' are BGR
    by_position = isinstance(images, list | tuple) and (listed or not all(map(is_path, images)))
    photos = Photos() if images is None or by_position else find_photos(images)
    if truth is None and not is_path(candidates):
        given: Any = candidates
        workspace = Workspace(given if isinstance(given, Dataset) else read(given, images=photos))
    else:
        workspace = workspace_of(candidates, truth, photos if len(photos) else None)
    if by_position and workspace.given_candidates is not None:
        infos = workspace.given_candidates.images
        if len(images) != len(infos):
            raise InputError(f"There are {len(images):,} images for {len(infos):,} sets of boxes.")
        names = [info.file_name or f"{info.id}.jpg" for info in infos]
        photos = Photos(map(_photo, images, names))
    return replace(workspace, photos=photos if len(photos) else workspace.photos)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An open zip cannot be sent, but what is in it can."""
        if isinstance(value, ZippedFile):
            return NamedFile, (value.name, value.read())
        return NotImplemented


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def show(
    candidates: Any,
    truth: Any = None,
    images: Any = None,
    *,
    port: int | None = None,
    browser: bool = True,
) -> App:
    """Open the app, for this machine only, on whatever `tune` takes.

    `images` is a folder or zip of photos, or a list with one path, array or Pillow image for each
    item of `candidates`. Ultralytics' results bring their own.
    """
    workspace = _workspace(candidates, truth, images)
    serve.opening_scene(workspace)  # so that bad input is refused here
    port = serve.checked_port(_HOST, port)
    command = [sys.executable, "-m", __name__, "--no-browser", f"--port={port}"]
    importable = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    process = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(importable)},
        start_new_session=True,  # interrupting a notebook's cell must not stop it
    )
    assert process.stdin is not None
    _Pickler(process.stdin).dump(replace(workspace))
    process.stdin.flush()
    while not _listens(port):
        if process.poll() is not None:
            raise RuntimeError("The app did not start. Its message is above.")
        time.sleep(0.05)
    app = App(f"http://{_HOST}:{port}", process)
    if not hasattr(sys, "ps1") and "IPython" not in sys.modules:
        atexit.register(app._wait)
    if browser:
        threading.Thread(target=webbrowser.open, args=[app.url], daemon=True).start()
    return app


def _stop_when_the_pipe_closes() -> None:
    while os.read(0, 1):
        pass
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    from nms_core.cli import main

    serve.open_for_everyone(pickle.load(sys.stdin.buffer))
    threading.Thread(target=_stop_when_the_pipe_closes, daemon=True).start()
    sys.exit(main())
