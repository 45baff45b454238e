"""CVAT's XML, for images or for video."""

import re
from typing import Any
from xml.etree import ElementTree

import numpy as np

from nms_core.formats.common import drawn, limits, rle, xmlfile
from nms_core.formats.common.drawn import Drawn
from nms_core.formats.common.parsed import Parsed, image_info, is_yes
from nms_core.formats.common.per_image import (
    as_rectangle,
    image_names,
    is_ignored,
    need_pixels,
    rounded,
    score_of,
)
from nms_core.formats.common.source import Format, Source, Writer
from nms_core.formats.common.xmlfile import Element
from nms_core.model import Boxes, Dataset, ImageInfo
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError
from nms_core.model.masks import Masks

_SHAPES = ("box", "polygon", "ellipse", "mask")
_NO_AREA = ("points", "polyline", "skeleton", "cuboid")
_SIDES = ("xtl", "ytl", "xbr", "ybr")


def _numbers(element: Element, *names: str) -> list[float]:
    return [element.number(element.attribute(name)) for name in names]


def _listed(element: Element, name: str) -> Floats:
    return np.array([element.number(text) for text in re.split("[,;]", element.attribute(name))])


def _mask(element: Element, image: ImageInfo) -> tuple[Floats, rle.Rle | None]:
    """Its runs go along the rows of its own box."""
    left, top, width, height = map(int, _numbers(element, "left", "top", "width", "height"))
    points = np.array([[left, top], [left + width, top + height]], np.float64)
    if not (image.width and image.height):
        return points, None
    limits.check(image.width * image.height, limits.PIXELS, "pixels", element.place)
    runs, whole = _listed(element, "rle"), np.zeros((image.height, image.width), bool)
    window = whole[max(top, 0) : top + height, max(left, 0) : left + width]
    if runs.min() < 0 or (runs % 1).any() or not runs.sum() == window.size == width * height:
        raise InputError(f"{element.place}: the mask's runs do not fill its box in the image.")
    window[:] = np.repeat(np.arange(len(runs)) % 2, runs.astype(np.int64)).reshape(window.shape)
    return points, rle.Rle((image.height, image.width), Masks.from_dense([whole]).runs.tolist())


def _shape(element: Element, owner: Element, at: int, image: ImageInfo) -> Drawn:
    """`owner` is the shape itself, or its track."""
    extras = {a.attributes.get("name", "").lower(): a.text for a in element.all("attribute")}
    extras |= element.attributes
    score = extras.get("score") or extras.get("confidence")
    group = owner.attributes.get("group_id", "0")
    shape = Drawn(
        "outline",
        np.empty((0, 2)),
        owner.attribute("label"),
        lambda: element.place,
        at,
        element.number(score) if score else None,
        any(is_yes(extras.get(name)) for name in ("difficult", "ignore")),
        None if group == "0" else group,
    )
    degrees = element.number(extras.get("rotation", "0"))
    if element.tag == "mask":
        points, mask = _mask(element, image)
        return shape._replace(kind="mask", points=points, mask=mask)
    if element.tag == "polygon":
        values = _listed(element, "points")
        if len(values) % 2:
            raise InputError(f"{element.place}: a polygon must be a list of x, y pairs.")
        return shape._replace(points=values.reshape(-1, 2))
    if element.tag == "ellipse":
        x, y, across, down = _numbers(element, "cx", "cy", "rx", "ry")
        return shape._replace(
            points=drawn.rotate(drawn.ellipse(x, y, across, down), degrees, (x, y))
        )
    corners = drawn.rectangle(_numbers(element, *_SIDES))
    if not degrees:
        return shape._replace(kind="box", points=corners)
    return shape._replace(kind="rotated", points=drawn.rotate(corners, degrees, corners.mean(0)))


def _descendants(element: Element, tag: str) -> list[Element]:
    found = element.all(tag)
    return found + [inner for child in element.children for inner in _descendants(child, tag)]


def _from_images(root: Element) -> tuple[list[ImageInfo], list[Drawn]]:
    images, shapes = [], []
    for at, element in enumerate(root.all("image")):
        name = element.attribute("name")
        size = [element.number(element.attributes.get(side, "0")) for side in ("width", "height")]
        images.append(image_info(name, name, *size))
        shapes += [_shape(shape, shape, at, images[at]) for shape in element.all(*_SHAPES)]
    return images, shapes


def _from_tracks(root: Element, stem: str) -> tuple[list[ImageInfo], list[Drawn]]:
    """Frames are named as CVAT names them when it exports the photos."""
    meta = root.find("meta") or root.children[0]
    sizes = _descendants(meta, "original_size")
    size = [sizes[0].child(side).number() for side in ("width", "height")] if sizes else [0, 0]
    shown = [
        (track.attributes.get("task_id", stem), int(_numbers(element, "frame")[0]), element, track)
        for track in root.all("track")
        for element in track.all(*_SHAPES)
        if element.attributes.get("outside") != "1"
    ]
    frames = {(task, frame) for task, frame, _, _ in shown}
    one_video = len({task for task, _ in frames}) <= 1
    starts, stops = (_descendants(meta, tag) for tag in ("start_frame", "stop_frame"))
    stepped = any(step.text for step in _descendants(meta, "frame_filter"))
    if frames and one_video and starts and stops and not stepped:  # frames with nothing in them
        first, last = int(starts[0].number()), int(stops[0].number())
        limits.check(last - first, limits.FILES, "frames", starts[0].place)
        frames |= {(shown[0][0], frame) for frame in range(first, last + 1)}
    place = {key: at for at, key in enumerate(sorted(frames))}
    images = [
        image_info(
            frame if one_video else f"{task}/{frame}",
            f"frame_{frame:06d}.png" if one_video else f"{task}/frame_{frame:06d}.png",
            *size,
            group=task,
        )
        for task, frame in place
    ]
    return images, [
        _shape(element, track, place[task, frame], images[place[task, frame]])
        for task, frame, element, track in shown
    ]


def _read(source: Source) -> list[Parsed]:
    root = xmlfile.parse(source)
    if not root.find("image", "track", "meta"):
        raise InputError(f"{source.name} is XML in an unknown format.")
    has_images = root.find("image") or not root.find("track")
    parsed = drawn.to_parsed(
        *(_from_images(root) if has_images else _from_tracks(root, source.stem))
    )
    if any(owner.find(*_NO_AREA) for owner in root.all("image", "track")):
        parsed.left_out = "points, lines or cuboids"
    return [parsed]


def _add_shape(parent: ElementTree.Element, items: Boxes, row: int) -> None:
    tag, keys = "box", dict(zip(_SIDES, rounded(items.boxes[row]), strict=True))
    if items.corners is not None and (box := as_rectangle(items.corners[row])) is not None:
        sides = rounded(np.concatenate([box[:2] - box[2:4] / 2, box[:2] + box[2:4] / 2]))
        keys = dict(zip(_SIDES, sides, strict=True)) | {"rotation": box[4]}
    elif items.corners is not None:
        tag, keys = "polygon", {"points": ";".join(f"{x},{y}" for x, y in items.corners[row])}
    keys = {"label": items.class_name(items.labels[row]), "occluded": 0} | keys
    shape = ElementTree.SubElement(parent, tag, {key: str(value) for key, value in keys.items()})
    if (score := score_of(items, row)) is not None:
        ElementTree.SubElement(shape, "attribute", name="score").text = str(score)
    if is_ignored(items, row):
        ElementTree.SubElement(shape, "attribute", name="ignore").text = "true"


def _write(dataset: Dataset[Any]) -> bytes:
    need_pixels(dataset)
    root = ElementTree.Element("annotations")
    ElementTree.SubElement(root, "version").text = "1.1"
    for at, (image, name) in enumerate(zip(dataset.images, image_names(dataset), strict=True)):
        keys = {"id": at, "name": name, "width": image.width or 0, "height": image.height or 0}
        parent = ElementTree.SubElement(root, "image", {key: str(keys[key]) for key in keys})
        items = dataset[at]
        for row in range(len(items)):
            _add_shape(parent, items, row)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


FORMAT = Format("CVAT XML", lambda source: xmlfile.root_tag(source) == "annotations", _read)
WRITER = Writer("CVAT XML", ".xml", _write, frozenset({"ignored"}))
