"""Numbers and lists as sentences give them."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal


def number(value: float, digits: int = 2) -> str:
    """Two decimals, or more where that would hide that a value is not quite 0 or 1."""
    if 0 < abs(value) < 0.0095:
        return f"{value:.{digits}g}"
    if 0.995 <= value < 0.99995:
        digits = max(digits, 3 if value < 0.9995 else 4)
    return f"{value:.{digits}f}"


def setting(value: float) -> str:
    """A value that the user chose, never rounded to another."""
    return f"{value:.2f}" if round(value, 2) == value else f"{value:.7g}"


def beside(value: float, limit: float | None) -> str:
    """A number with as many decimals as it takes to look on its true side of the limit."""
    if limit is None:
        return number(value)
    if value == limit:
        return setting(value)
    for digits in range(2, 12):
        if (float(number(value, digits)) - limit) * (value - limit) > 0:
            return number(value, digits)
    return repr(float(value))


def against(value: float, limit: float) -> str:
    """As in "0.60 > 0.50"."""
    sign = "=" if value == limit else ">" if value > limit else "<"
    return f"{beside(value, limit)} {sign} {setting(limit)}"


def product(factors: Sequence[float], result: float, limit: float | None) -> list[str]:
    """The factors and then their result, with enough digits to bear checking by hand."""
    total = beside(result, limit)
    half_unit = Decimal(5).scaleb(int(Decimal(total).as_tuple().exponent) - 1)
    for digits in range(2, 12):
        texts = [re.sub(r"(\.\d\d+?)0+$", r"\1", number(factor, digits)) for factor in factors]
        if abs(math.prod(map(Decimal, texts)) - Decimal(total)) < half_unit:
            return [*texts, total]
    return [*texts, f"{result:.10g}"]  # halfway, as 0.125 is, so either rounding would look wrong


def cell(value: float) -> str:
    """At most four characters, for a matrix cell or a narrow bar: ".63", "1", "6.1", "big"."""
    if abs(value) > 999:
        return "big" if value > 0 else "low"
    if value == round(value) or abs(value) >= 9.95:
        return f"{value + 0.0:.0f}"
    return f"{value:.2f}"[1:] if value > 0 and round(value, 2) < 1 else f"{value:.1f}"


def listed(texts: Sequence[str], total: int | None = None) -> str:
    """As in "A", "A and B", "A, B and C"; or, of a larger total, "A, B and 7 more"."""
    more = (total or 0) - len(texts)
    parts = [*texts, f"{more:,} more"] if more > 0 else list(texts)
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)


def some_of(items: Sequence[object], most: int = 3) -> str:
    return listed([str(item) for item in items[:most]], len(items))


def counted(count: int, noun: str) -> str:
    """As in "1 image", "2,000 images", "3 classes"."""
    ending = "" if count == 1 else "es" if noun.endswith(("s", "x")) else "s"
    return f"{count:,} {noun}{ending}"


def boxes(count: int) -> str:
    return counted(count, "box")


def agree(count: int, one: str, several: str) -> str:
    return one if count == 1 else several


def box_name(row: int) -> str:
    """A, B, … Z, AA, AB, …: rows named as a spreadsheet names its columns."""
    name = ""
    while row >= 0:
        row, letter = divmod(row, 26)
        name, row = chr(ord("A") + letter) + name, row - 1
    return name
