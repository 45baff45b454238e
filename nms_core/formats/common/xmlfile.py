"""XML as elements that know their line, in the encoding that the file declares."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from nms_core.formats.common import cells, limits
from nms_core.formats.common.source import Source
from nms_core.model.errors import InputError

_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_FIRST_TAG = re.compile(r"<([A-Za-z][\w:.-]*)")


@dataclass(slots=True)
class Element:
    file: str
    line: int
    column: int
    tag: str
    attributes: dict[str, str]
    pieces: list[str] = field(default_factory=list)
    children: list["Element"] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}, column {self.column}"

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def find(self, *tags: str) -> "Element | None":
        for child in self.children:
            if child.tag in tags:
                return child
        return None

    def child(self, *tags: str) -> "Element":
        found = self.find(*tags)
        if found is None:
            raise InputError(f"{self.place}: <{self.tag}> has no <{tags[0]}>.")
        return found

    def text_of(self, tag: str) -> str:
        child = self.find(tag)
        return child.text if child else ""

    def attribute(self, name: str) -> str:
        if name not in self.attributes:
            raise InputError(f"{self.place}: <{self.tag}> has no {name}.")
        return self.attributes[name]

    def number(self, text: str | None = None) -> float:
        """Its own text, or a text that it holds, as a number."""
        try:
            return cells.number(self.text if text is None else text, None)
        except ValueError as error:
            raise InputError(f"{self.place}: {error}.") from None


def root_tag(source: Source) -> str | None:
    if not source.opening_text[:999].lstrip().startswith("<"):
        return None
    found = _FIRST_TAG.search(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", source.opening_text))
    return found[1].lower() if found else None


def _text(source: Source) -> str:
    """expat itself knows no encoding with several bytes a character but Unicode's."""
    declared = _ENCODING.match(source.opening)
    name = declared[1].decode() if declared else "utf"
    if name.lower().startswith("utf"):
        return source.text()
    try:
        return source.data.decode(name)
    except LookupError:
        raise InputError(f"{source.name} declares an unknown encoding, {name}.") from None
    except ValueError:
        raise InputError(f"{source.name} is not in the {name} that it declares.") from None


def parse(source: Source) -> Element:
    limits.check(source.file.size, limits.XML_BYTES, "bytes for an XML file", source.name)
    parser, name = expat.ParserCreate(), source.name
    stack = [Element(source.name, 0, 0, "", {})]

    def start(tag: str, attributes: dict[str, str]) -> None:
        limits.check(len(stack), limits.NESTING, "levels of nesting", name)
        line, column = parser.CurrentLineNumber, parser.CurrentColumnNumber + 1
        element = Element(name, line, column, tag.lower(), attributes, [], [])
        stack[-1].children.append(element)
        stack.append(element)

    def refuse_entity(*declaration: object) -> None:
        raise InputError(
            f"{source.name}, line {parser.CurrentLineNumber}: XML entities are refused."
        )

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: stack.pop()
    parser.CharacterDataHandler = lambda text: stack[-1].pieces.append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(_text(source).lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}, column {error.offset + 1}:"
            f" this is not valid XML ({expat.ErrorString(error.code)})."
        ) from None
    return stack[0].children[0]
