"""Save one step as SVG, PNG or PDF, or the whole run as a GIF or an offline HTML player.

The suffix of --output picks the format. A sample or scene file brings its own method and
settings, which flags override. A GIF has at most 100 frames.
"""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from nms_core import samples
from nms_core.addresses import links
from nms_core.addresses.lanes import inherited
from nms_core.cli import options
from nms_core.data import Workspace
from nms_core.figures import export
from nms_core.formats.common.outputs import check_outputs
from nms_core.formats.common.photos import name_key
from nms_core.methods import configure
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.model.wording import listed
from nms_core.trace import record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    names = ", ".join(samples.catalogue())
    add("source", metavar="FILE", help=f"candidates, a scene file, or a sample: {names}")
    suffixes = ", ".join(f".{suffix}" for suffix in export.FORMATS)
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=f"ends in {suffixes}")
    add(
        "--step",
        type=int,
        metavar="N",
        help="the step to draw (default: the last) or to open the player at, counted from 1",
    )
    add("--image", metavar="NAME", help="which image of a set, by file name or id")
    add("--theme", type=str.lower, choices=export.THEMES, help="(default: light)")
    options.add_method(parser, default=None)
    options.add_reading(parser)


def _pick(workspace: Workspace, wanted: str | None) -> int:
    images = workspace.candidates.images
    if not images:
        raise InputError(f"{workspace.title} holds no candidates.")
    if wanted is None and len(images) == 1:
        return 0
    names = [workspace.image_name(at) for at in range(len(images))]
    if wanted is not None:
        for key in (str, name_key):
            keys = [(key(name), key(image.id)) for name, image in zip(names, images, strict=True)]
            if len(found := [at for at, own in enumerate(keys) if key(wanted) in own]) == 1:
                return found[0]
    problem = f"has {len(images):,} images" if wanted is None else f"has no one image {wanted!r}"
    raise InputError(
        f"{workspace.title} {problem}. Choose with --image from {listed(names[:5], len(names))}."
    )


def _open(arguments: argparse.Namespace) -> Scene:
    source, path = arguments.source, Path(arguments.source)
    if samples.exists(source.lower()) and not path.is_file():
        return samples.load(source.lower())
    if not path.exists():
        raise InputError(
            f"{source} is neither a file nor a sample ({', '.join(samples.catalogue())})."
        )
    workspace = Workspace.from_paths(path, **options.reading_keywords(arguments))
    for text in workspace.candidates_source.notices if workspace.candidates_source else ():
        options.notice(text)
    return links.with_sample_photo(workspace.scene(_pick(workspace, arguments.image)))


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    animated = export.format_of(output) == "gif"
    if animated and arguments.step is not None:
        raise InputError("A GIF shows the whole run, so --step does not apply.")
    check_outputs([output], [arguments.source], [arguments.images])
    scene = links.checked(_open(arguments))
    method = arguments.method or scene.method
    keywords = inherited(scene, method) | options.method_keywords(arguments)
    trace = record(scene.detections, configure(method, **keywords))
    with tqdm(unit="frame", leave=False, disable=not (animated and sys.stderr.isatty())) as bar:

        def progress(_: int, frames: int) -> None:
            bar.total = frames
            bar.update()

        export.save(trace, output, scene, arguments.step, arguments.theme, progress)
    steps = len(trace.steps)
    options.notice(f"Saved {output}. {trace.settings.method.title} takes {steps:,} steps here.")
    if animated and (skipped := export.left_out_of_gif(steps)):
        options.notice(
            f"A GIF holds {export.MAX_FRAMES} frames, so steps {skipped.start + 1:,} to"
            f" {skipped.stop:,} are left out. The .html player has them all."
        )
