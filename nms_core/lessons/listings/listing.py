"""A file of `numpy_code/` as a student sees it, and as a function."""

import ast
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

FILE_NAME = "<listing>"
_FOLDER = Path(__file__).with_name("numpy_code")
_WIDTH = 60
_EXAMPLE = """\
boxes = np.array([[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100.0]])
scores = np.array([0.9, 0.8, 0.7])
"""
_EXAMPLE_ARGUMENTS = {"darknet": "boxes, scores[:, None], np.ones(3)"}


@dataclass(frozen=True)
class Listing:
    method: str
    name: str  # of the function
    lines: tuple[str, ...]
    stages: tuple[frozenset[str], ...]  # by line: the titles of the stages that light it

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def code(self) -> str:
        """A whole program, with an example."""
        call = f"print({self.name}({_EXAMPLE_ARGUMENTS.get(self.method, 'boxes, scores')}))"
        return "\n\n\n".join(["import numpy as np", definitions(self), f"{_EXAMPLE}{call}\n"])

    def function(self, box_iou: Callable[..., Any] | None = None) -> Callable[..., Any]:
        """The listing, ready to call, with another overlap measure if one is given."""
        names: dict[str, Any] = {"np": np, "box_iou": box_iou or _read("overlap").function(len)}
        exec(_compiled(self.text), names)
        return names[self.name]


def definitions(listing: Listing) -> str:
    """The source of `box_iou` and of the method."""
    return f"{_read('overlap').text}\n\n\n{listing.text}"


@cache
def _compiled(text: str) -> CodeType:
    return compile(text, FILE_NAME, "exec")


@cache
def _read(method: str) -> Listing:
    source = (_FOLDER / f"{method}.py").read_text(encoding="utf-8")
    function = next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    # Type annotations are for the linter; the papers' code has none.
    for argument in function.args.args:
        argument.annotation = None
    opening = f"def {function.name}("
    heading = textwrap.wrap(
        f"{opening}{ast.unparse(function.args)}):".replace("'", '"'),
        _WIDTH,
        subsequent_indent=" " * min(len(opening), 16),
    )
    body = source.splitlines()[function.body[0].lineno - 1 :]
    tagged = [line.partition("  #: ") for line in (*heading, *body)]
    return Listing(
        method,
        function.name,
        tuple(re.sub(r"^( +\w+): \S+ =", r"\1 =", code) for code, _, _ in tagged),
        tuple(frozenset(tags.split(", ")) - {""} for _, _, tags in tagged),
    )


def of(method: str) -> Listing | None:
    """A method's listing. `none` has no code to show."""
    return _read(method) if (_FOLDER / f"{method}.py").is_file() else None
