"""A trace as a file: a step as SVG, PNG or PDF, or the whole run as a GIF or offline player."""

import io
from collections.abc import Callable
from numbers import Integral
from os import PathLike
from pathlib import Path

from nms_core.figures.palette import palette
from nms_core.formats.common.outputs import write_file
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.trace import Trace

MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "gif": "image/gif",
    "html": "text/html",
}
FORMATS = tuple(MEDIA_TYPES)
THEMES = ("light", "dark")
Progress = Callable[[int, int], None]

MAX_FRAMES = 100
_CLOSING_FRAMES = 4
_STILL_SCALE, _GIF_SCALE = 1.5, 1.0  # 1920 × 1080 and 1280 × 720


def left_out_of_gif(step_count: int) -> range:
    """The steps, from 0, that do not fit: a stretch just before the end."""
    if step_count <= MAX_FRAMES:
        return range(0)
    return range(MAX_FRAMES - _CLOSING_FRAMES, step_count - _CLOSING_FRAMES)


def format_of(path: str | PathLike[str]) -> str:
    """The format that a file name asks for."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"{path}: the name must end in one of .{', .'.join(FORMATS)}.")
    return suffix


def render(
    trace: Trace,
    format: str,
    scene: Scene | None = None,
    step: int | None = None,
    theme: str | None = None,
    progress: Progress | None = None,
) -> bytes:
    """The bytes of a file in one of `FORMATS`. Safe to call from several threads.

    `scene` gives the photo, title and credit. `step` counts from 1, as in "Step 2 of 7": a still
    shows it (by default the last), and the offline player opens at it. A GIF holds every step, or
    the first 96 and last 4 of a longer run, and calls `progress(frames done, frames)`.
    Without a `theme`, pictures are light and the player follows its viewer's system.
    """
    look = theme or THEMES[0]
    for name, value, choices in (("format", format, FORMATS), ("theme", look, THEMES)):
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    count = len(trace.steps)
    if step is not None and not (isinstance(step, Integral) and 1 <= step <= count):
        raise InputError(f"There is no step {step!r}: this run has steps 1 to {count:,}.")
    if format == "html":
        from nms_core.player.page import offline_page

        return offline_page(trace, scene, step, theme).encode("utf-8")

    # Matplotlib is slow to import, and the offline player does without it.
    from nms_core.figures.slides.gif import animate
    from nms_core.figures.slides.slide import Slides

    if format == "gif":
        return animate(
            Slides(trace, scene, palette(look), _GIF_SCALE), left_out_of_gif(count), progress
        )
    slides, index = Slides(trace, scene, palette(look), _STILL_SCALE), (step or count) - 1
    sheet, file = slides.draw(index), io.BytesIO()
    if format == "png":
        sheet.pixels().save(file, "PNG", compress_level=3)
    else:
        sheet.write(file, format, slides.title(index))
    return file.getvalue()


def save(
    trace: Trace,
    path: str | PathLike[str],
    scene: Scene | None = None,
    step: int | None = None,
    theme: str | None = None,
    progress: Progress | None = None,
) -> None:
    """`render` to a file, in the format of its suffix."""
    write_file(path, render(trace, format_of(path), scene, step, theme, progress))
