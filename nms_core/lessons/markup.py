"""A lesson's Markdown as HTML that runs no script and asks no other host for anything."""

import base64
from collections.abc import Sequence
from functools import cache
from html import escape, unescape
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from nms_core.model.errors import InputError

PICTURE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_LARGEST_PICTURE = 10_000_000  # bytes
_NOT_LAYOUT = ("href", "style", "class", "id")


def mathml(latex: str, block: bool = False) -> str:
    try:
        formula = convert_to_element(latex, display="block" if block else "inline")
    except Exception:  # the converter's errors have no common class
        raise InputError(f"the formula {latex.strip()[:60]!r} cannot be read.") from None
    # The converter's own serialiser would let the text of a formula become markup.
    for element in formula.iter():
        element.text = element.text and unescape(element.text)
        element.attrib = {k: v for k, v in element.items() if k not in _NOT_LAYOUT}
        if element.text in ("⟺", "⟹"):  # relations, which the converter takes for names
            element.tag = "mo"
        if element.tag == "mo" and element.text in ("|", "/"):  # which LaTeX sets close
            element.attrib |= {"lspace": "0", "rspace": "0"}
    return tostring(formula, encoding="unicode", short_empty_elements=False)


def _picture_address(name: str, folder: Path) -> str:
    path = folder / name
    if path.suffix.lower() not in PICTURE_TYPES:
        raise InputError(f"the picture {name} must be one of {', '.join(PICTURE_TYPES)}.")
    try:
        if path.stat().st_size > _LARGEST_PICTURE:
            raise InputError(f"the picture {name} is over {_LARGEST_PICTURE // 10**6} MB.")
        data = base64.b64encode(path.read_bytes()).decode()
    except OSError as error:
        raise InputError(f"the picture {name} cannot be read: {error.strerror}.") from None
    return f"data:{PICTURE_TYPES[path.suffix.lower()]};base64,{data}"


def _image(_: RendererHTML, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    source, words = str(tokens[at].attrs["src"]), escape(tokens[at].content)
    if urlsplit(source).netloc:
        link = f'href="{escape(source)}" target="_blank" rel="noreferrer"'
        return f"<a {link}>{words or 'Picture'} (on another site)</a>"
    if not source.startswith("data:"):
        source = _picture_address(unquote(source), env["folder"])
    return f'<img src="{escape(source)}" alt="{words}">'


def _link(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    if urlsplit(str(tokens[at].attrs["href"])).netloc:
        tokens[at].attrs.update(target="_blank", rel="noreferrer")
    return renderer.renderToken(tokens, at, options, env)


def _answer(_: RendererHTML, tokens: Sequence[Token], at: int, *__: Any) -> str:
    opening = '<details class="answer"><summary>Answer</summary>'
    return opening if tokens[at].nesting > 0 else "</details>"


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.use(container_plugin, "answer", render=_answer)
    markdown.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        double_inline=True,
        renderer=lambda latex, options: mathml(latex, options["display_mode"]),
    )
    markdown.add_render_rule("image", _image)
    markdown.add_render_rule("link_open", _link)
    return markdown


def to_html(text: str, folder: Path) -> str:
    """Pictures are named relative to `folder`, and travel inside the HTML."""
    return _markdown().render(text, {"folder": folder})
