"""Pascal VOC XML, one file an image. Coordinates are taken as written, with no shift."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np

from nms_core.formats.common import cells, limits
from nms_core.formats.common.files import split_name
from nms_core.formats.common.part import Part, box_array, classes_of, image_info
from nms_core.formats.common.photos import is_photo
from nms_core.formats.common.source import Format, Source
from nms_core.model.errors import InputError


@dataclass(slots=True)
class _Element:
    """ElementTree's elements do not know their line."""

    tag: str
    line: int
    column: int
    text: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    def find(self, *tags: str) -> "_Element | None":
        return next((child for child in self.children if child.tag in tags), None)

    def text_of(self, tag: str) -> str:
        child = self.find(tag)
        return "".join(child.text).strip() if child else ""


def _parse(source: Source) -> _Element:
    limits.check(source.file.size, limits.XML_BYTES, "bytes for an XML file", source.name)
    parser = expat.ParserCreate()
    stack = [_Element("", 0, 0)]

    def start(tag: str, attributes: object) -> None:
        limits.check(len(stack), limits.NESTING, "levels of nesting", source.name)
        element = _Element(tag.lower(), parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)
        stack[-1].children.append(element)
        stack.append(element)

    def refuse_entity(*declaration: object) -> None:
        raise InputError(
            f"{source.name}, line {parser.CurrentLineNumber}: XML entities are refused."
        )

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].text.append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(source.data, True)
    except InputError:
        raise
    except expat.ExpatError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}, column {error.offset + 1}:"
            f" this is not valid XML ({expat.ErrorString(error.code)})."
        ) from None
    except (ValueError, LookupError):
        raise InputError(f"{source.name} is in an unknown encoding. Save it as UTF-8.") from None
    return stack[0].children[0]


def _read(source: Source) -> list[Part]:
    def place(element: _Element) -> str:
        return f"{source.name}, line {element.line}, column {element.column}"

    def child(parent: _Element, *tags: str) -> _Element:
        found = parent.find(*tags)
        if found is None:
            raise InputError(f"{place(parent)}: <{parent.tag}> has no <{tags[0]}>.")
        return found

    def number(parent: _Element, *tags: str) -> float:
        element = child(parent, *tags)
        try:
            return cells.number("".join(element.text), None)
        except ValueError as error:
            raise InputError(f"{place(element)}: {error}.") from None

    root = _parse(source)
    objects = [element for element in root.children if element.tag == "object"]
    boxes = [child(element, "bndbox") for element in objects]
    size = root.find("size")
    sides = [number(size, tag) for tag in ("width", "height") if size and size.text_of(tag)]
    photo = root.text_of("filename")
    part = Part(
        [image_info(source.stem, photo if is_photo(photo) else None, *sides)],
        box_array([[number(b, tag) for tag in ("xmin", "ymin", "xmax", "ymax")] for b in boxes]),
        lambda row: place(boxes[row]),
        classes=classes_of("".join(child(element, "name").text) for element in objects),
        undecided=not objects,
        scope=split_name(source.name)[0],
    )
    if any(element.find("score", "confidence") for element in objects):
        part.scores = np.array([number(element, "score", "confidence") for element in objects])
    return [part]


def _recognises(source: Source) -> bool:
    text = source.opening_text
    return text.lstrip().startswith("<") and bool(re.search(r"<annotation[\s>/]", text, re.I))


FORMAT = Format("Pascal VOC XML", _recognises, _read)
