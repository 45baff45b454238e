"""Photos: matched to images by name, opened only when asked for, and turned upright."""

import io
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from nms_core.formats.common import limits
from nms_core.formats.common.files import DiskFile, File, Sources, gather, split_name
from nms_core.model import ImageInfo
from nms_core.model.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif"}
_FORMATS = ["JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF"]
_ORIENTATION_TAG = 0x0112

Named = TypeVar("Named")


class Photo(NamedTuple):
    data: bytes  # an upright JPEG or PNG, perhaps shrunk
    width: int  # upright, before shrinking
    height: int


def is_photo(name: str) -> bool:
    return split_name(name)[2] in SUFFIXES


def name_key(name: str | int) -> str:
    """What names are matched by: `val/000139.JPG`, `000139` and 139 all give "139"."""
    _, stem, suffix = split_name(str(name))
    key = stem if suffix in SUFFIXES else stem + suffix
    key = unicodedata.normalize("NFC", key).casefold()
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def image_names(image: ImageInfo) -> list[str]:
    """The names that its photo may have, likeliest first."""
    if not image.file_name:
        return [str(image.id)]
    if isinstance(image.id, int):  # a serial number says nothing about a photo that has a name
        return [image.file_name]
    # An id that is a label file's stem outlives the name inside it when a set is renamed.
    is_serial = image.id.isdecimal() and not image.id.startswith("0")
    return [image.file_name, image.id][:: 1 if is_serial else -1]


def _path_words(name: str) -> set[str]:
    folder, stem, suffix = split_name(name)
    return {*folder.split("/"), stem, stem + suffix}


class NameIndex(Generic[Named]):
    """Finds things by an image's name. Among namesakes, the one whose path is most alike wins."""

    def __init__(self, things: Iterable[Named], names: Callable[[Named], list[str]]) -> None:
        self._by_key: dict[str, list[tuple[str, Named]]] = defaultdict(list)
        for thing in things:
            for key, name in {name_key(name): name for name in reversed(names(thing))}.items():
                self._by_key[key].append((name, thing))

    def find(self, image: ImageInfo) -> Named | None:
        names = image_names(image)
        name = next((name for name in names if name_key(name) in self._by_key), names[0])
        matches = self._by_key.get(name_key(name), [])
        if len(matches) < 2:
            return matches[0][1] if matches else None
        words = _path_words(name)
        return max(matches, key=lambda match: len(words & _path_words(match[0])))[1]


@contextmanager
def opened(file: File) -> Iterator["Image"]:
    from PIL import Image

    stream = file.path if isinstance(file, DiskFile) else io.BytesIO(file.read())
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(stream, formats=_FORMATS) as image,
        ):
            limits.check(image.width * image.height, limits.PIXELS, "pixels", file.name)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{file.name}: too many pixels. The limit is {limits.PIXELS:,}.") from None
    except Exception:  # Pillow's decoders raise many kinds of error on damaged files
        raise InputError(
            f"{file.name} is damaged, or is not a JPEG, PNG, BMP, WebP, TIFF or GIF photo."
        ) from None


def _orientation(image: "Image") -> int:
    from PIL.Image import Image

    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    # The base method reads the header only; PNG's own decodes every pixel.
    orientation = Image.getexif(image).get(_ORIENTATION_TAG, 1)
    return int(orientation) if orientation in range(2, 9) else 1


def _upright_size(image: "Image") -> tuple[int, int]:
    return (image.height, image.width) if _orientation(image) >= 5 else image.size


def _upright_rgb(image: "Image") -> "Image":
    from PIL import ImageOps
    from PIL.Image import alpha_composite, new

    if _orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # converting would clip to white rather than scale
        image = image.convert("I").point(lambda value: value / 256)
    if image.has_transparency_data:  # converting would show the black beneath
        image = alpha_composite(new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def photo_size(file: File) -> tuple[int, int]:
    """Width and height when upright, from the header alone."""
    with opened(file) as image:
        return _upright_size(image)


def open_photo(file: File) -> "Image":
    """The upright photo, as RGB."""
    with opened(file) as image:
        return _upright_rgb(image)


def upright(file: File, longest: int | None = None) -> Photo:
    """The photo as a browser can show it, with no side longer than `longest`."""
    with opened(file) as image:
        size = _upright_size(image)
        fits = longest is None or max(size) <= longest
        if fits and image.format in ("JPEG", "PNG") and _orientation(image) == 1:
            image.load()  # a damaged photo is refused here, not in the browser
            return Photo(file.read(), *size)
        if longest is not None:
            image.draft("RGB", (longest, longest))
        pixels = _upright_rgb(image)
        if longest is not None:
            pixels.thumbnail((longest, longest))
        encoded = io.BytesIO()
        pixels.save(encoded, "JPEG", quality=90)
        return Photo(encoded.getvalue(), *size)


class Photos:
    """The photos that came with a set. Nothing is opened until it is asked for."""

    def __init__(self, files: Iterable[File] = ()) -> None:
        self.files = tuple(files)
        self._index = NameIndex(self.files, lambda file: [file.name])

    def __len__(self) -> int:
        return len(self.files)

    def __add__(self, other: "Photos") -> "Photos":
        return Photos(self.files + other.files)

    def find(self, image: ImageInfo) -> File | None:
        return self._index.find(image)

    def size(self, image: ImageInfo) -> tuple[int, int] | None:
        file = self.find(image)
        return None if file is None else photo_size(file)

    def upright(self, image: ImageInfo, longest: int | None = None) -> Photo | None:
        file = self.find(image)
        return None if file is None else upright(file, longest)


def find_photos(sources: "Sources | Photos") -> Photos:
    if isinstance(sources, Photos):
        return sources
    return Photos(file for file in gather(sources) if is_photo(file.name))
