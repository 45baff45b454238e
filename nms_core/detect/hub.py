"""A general model from its maker's hub page. Only `fetch` uses the network."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from nms_core.formats.common.outputs import write_file
from nms_core.model.errors import InputError
from nms_core.paths import cache_folder

_CHUNK_BYTES = 1 << 18
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class HubModel:
    name: str  # as typed in place of a model's file
    title: str
    maker: str
    licence: str
    repository: str
    file_name: str
    size: int
    sha256: str

    @property
    def page(self) -> str:
        """HF_ENDPOINT names a mirror, as it does for Hugging Face's own tools."""
        hub = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        return f"{hub.rstrip('/')}/{self.repository}"

    @property
    def megabytes(self) -> int:
        return round(self.size / 1e6)

    @property
    def offer(self) -> str:
        """What a button that calls `fetch` must say."""
        return f"Download {self.title} ({self.megabytes} MB, {self.licence} licence)"

    @property
    def path(self) -> Path:
        return cache_folder() / "models" / self.file_name

    @property
    def fetched(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size == self.size

    def fetch(self) -> Iterator[float]:
        """Download the model, giving the share that has arrived. Stopping early keeps nothing."""
        if self.fetched:
            return
        url, data = f"{self.page}/resolve/main/{self.file_name}", bytearray()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with urlopen(url, timeout=_PATIENCE_SECONDS) as response:
                while len(data) <= self.size and (chunk := response.read(_CHUNK_BYTES)):
                    data += chunk
                    yield min(len(data) / self.size, 1)
        except (OSError, HTTPException, ValueError) as error:
            raise InputError(
                f"{self.title} could not be downloaded from {self.page}: {error}. Try again, or"
                f" save {self.file_name} from that page as {self.path}."
            ) from None
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise InputError(
                f"The file from {self.page} is incomplete, or is not the {self.title} that"
                f" {self.maker} published, so it was not kept. Try again."
            )
        write_file(self.path, bytes(data))


# Its dense head proposes dozens of boxes for each object, so it really needs NMS.
# The size and hash are those that the opencv_zoo repository records for the file.
GENERAL = HubModel(
    name="yolox",
    title="YOLOX-S",
    maker="OpenCV",
    licence="Apache-2.0",
    repository="opencv/object_detection_yolox",
    file_name="object_detection_yolox_2022nov.onnx",
    size=35_858_002,
    sha256="c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063",
)
