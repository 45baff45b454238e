"""Text cells as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from nms_core.formats.common.parsed import shown
from nms_core.model.checks import Floats
from nms_core.model.errors import InputError

_RISKY = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_WHOLE = re.compile(r"-[0-9]+")
_WRAPPED = re.compile(r"(?:tensor|np\.\w+)\(([^,()]*)(?:,[^()]*)?\)")
_THOUSANDS = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, group in ((".", ", '’"), (",", ". '’"))
}
_DECIMAL = re.compile(r"[-+]?[\d., '’]*([.,])\d+(?:[eE][-+]?\d+)?%?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def safe_cell(text: str) -> str:
    """Text that no spreadsheet takes for a formula. `plain_cell` undoes it."""
    return "'" + text if _RISKY.match(text) and not _NEGATIVE_WHOLE.fullmatch(text) else text


def plain_cell(text: str) -> str:
    text = text.strip()
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


def _tidied(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    wrapped = _WRAPPED.fullmatch(text)
    return wrapped[1] if wrapped else text


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The mark that these cells show to be the decimal one. "1,234" shows nothing."""
    if "," not in "".join(cells):
        return None
    marks = set()
    for text in map(_tidied, cells):
        found = _DECIMAL.fullmatch(text)
        if found and not _EITHER.fullmatch(text) and text.count(found[1]) == 1:
            marks.add(found[1])
    return marks.pop() if len(marks) == 1 else None


def number(cell: str, mark: str | None) -> float:
    """Raises ValueError with the cause."""
    if cell.isascii() and cell.isdecimal() and len(cell) < 16:
        return float(cell)
    text = _tidied(cell)
    if _EITHER.fullmatch(text) and text[-4] == {None: ",", ",": "."}.get(mark):
        raise ValueError(
            f"the separator in {shown(cell)} may mark decimals or thousands."
            " Write numbers with a decimal point and no thousands separator"
        )
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    own = mark or decimal_mark([text]) or "."
    if _THOUSANDS[own].fullmatch(text):
        text = re.sub(rf"[^-+\d{own}]", "", text)
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise ValueError(f"{shown(cell.strip())} is not a finite number")
    return value / 100 if percent else value


def is_number(cell: str) -> bool:
    try:
        number(cell, "," if "," in cell else ".")
    except ValueError:
        return False
    return True


def numbers(cells: Sequence[str], mark: str | None, where: Callable[[int], str]) -> Floats:
    """Blank cells give NaN."""
    plain = cells
    if mark == "," and "." not in "".join(cells):
        plain = [cell.replace(",", ".") for cell in cells]
    if mark != "," or plain is not cells:
        try:
            values = np.fromiter(map(float, plain), np.float64, len(cells))
            if np.isfinite(values).all():
                return values
        except ValueError:
            pass
    values = np.empty(len(cells))
    for at, cell in enumerate(cells):
        try:
            values[at] = number(cell, mark) if cell.strip() else np.nan
        except ValueError as error:
            raise InputError(f"{where(at)}: {error}.") from None
    return values
