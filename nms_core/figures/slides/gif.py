"""A whole run as an animated GIF."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile

import numpy as np
from PIL import Image, ImageColor

from nms_core.figures.palette import DARK, LIGHT, Palette
from nms_core.figures.slides.grids import shades
from nms_core.figures.slides.slide import Slides

_PAUSE_MS, _MS_PER_LETTER = 900, 20


def _colour_table(colours: Palette, picture: Image.Image) -> Image.Image:
    """One table for all frames, so that nothing flickers: our own colours, then the photo's."""
    marks = [style.colour for each in (LIGHT, DARK) for style in each.fates.values()]
    marks += [*shades(colours.scales["overlap"]), *shades(colours.scales["decay"])]
    marks += [colours.accent, colours.surface, colours.grid, colours.muted]
    marks += shades((colours.background, colours.text), 10)
    for style in colours.fates.values():
        marks += shades((colours.background, style.colour), 4)
    own = np.unique([ImageColor.getrgb(colour) for colour in marks], axis=0)
    found = picture.reduce(3).quantize(255 - len(own)).getpalette() or []
    others = np.reshape(found, (-1, 3))
    # Pillow looks colours up coarsely: a near twin would take the place of one of ours.
    others = others[np.abs(others[:, None] - own).max(axis=2).min(axis=1) > 6]
    table = Image.new("P", (1, 1))
    table.putpalette(np.concatenate([own, others]).astype(np.uint8).tobytes())
    return table


def animate(slides: Slides, skipped: range, progress: Callable[[int, int], None] | None) -> bytes:
    """A frame for each step not skipped, shown for as long as its sentence takes to read."""
    steps = slides.trace.steps
    indices = [index for index in range(len(steps)) if index not in skipped]
    table = _colour_table(slides.colours, slides.draw(len(steps) - 1).pixels())
    durations = [_PAUSE_MS + _MS_PER_LETTER * min(len(steps[at].sentence), 200) for at in indices]
    durations[-1] *= 2

    def paint(index: int) -> Image.Image:
        remark = f"{len(skipped):,} steps left out" if skipped and index >= skipped.stop else ""
        return slides.draw(index, remark).pixels()

    def in_table(pictures: Iterable[Image.Image]) -> Iterator[Image.Image]:
        for done, picture in enumerate(pictures, 1):
            if progress:
                progress(done, len(indices))
            yield picture.quantize(palette=table, dither=Image.Dither.NONE)

    painter = ThreadPoolExecutor(1)
    try:
        frames = in_table(painter.map(paint, indices))
        # Only while it encodes into a real file does Pillow let the painter run.
        with TemporaryFile() as file:
            options = {"save_all": True, "duration": durations, "loop": 0, "optimize": False}
            next(frames).save(file, "GIF", append_images=frames, **options)
            file.seek(0)
            return file.read()
    finally:
        painter.shutdown(cancel_futures=True)
