"""Settings' values as they are typed: in a link, or after a flag."""

from contextlib import suppress
from typing import Any

from nms_core.methods import METHODS, Setting

_WORDS = {"true": True, "false": False, "none": None}


def every_setting() -> dict[str, dict[str, Setting]]:
    """For each keyword, the methods that take it, each with its own version of the setting."""
    found: dict[str, dict[str, Setting]] = {}
    for method in METHODS.values():
        for name, setting in method.settings.items():
            found.setdefault(name, {})[method.name] = setting
    return found


def to_text(value: Any) -> str:
    """A list has semicolons, since commas part one lane from the next."""
    if isinstance(value, tuple):
        return "".join(f"{each};" for each in value)
    return str(value).lower()


def from_text(text: str) -> Any:
    """The value that the text spells. Whether it is allowed is for `configure` to say."""
    word = text.strip().lower()
    if ";" in word:
        return tuple(from_text(each) for each in word.split(";") if each)
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return _WORDS.get(word, word)
