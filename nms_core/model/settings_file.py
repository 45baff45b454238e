"""The settings file that `tune` writes, and that `run`, `evaluate` and `suppress` read."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from nms_core.model.errors import InputError

Class = int | str  # a number or a name


class _Contents(msgspec.Struct):
    method: str
    settings: dict[str, float | int | bool | str | list[float] | None]
    classes: list[Class] | None = None
    by_class: list[tuple[Class, dict[str, float]]] = []


def settings_text(
    method: str,
    settings: Mapping[str, Any],
    per_class: Mapping[Class, Mapping[str, float]] | None = None,
    classes: Sequence[Class] | None = None,
) -> str:
    """The text. Classes come in pairs with their settings, as JSON keys cannot be numbers."""
    contents: dict[str, Any] = {"method": method, "settings": dict(settings)}
    if classes is not None:
        contents["classes"] = list(classes)
    if per_class:
        contents["by_class"] = [[label, dict(own)] for label, own in per_class.items()]
    return json.dumps(contents, indent=2, ensure_ascii=False) + "\n"


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Keywords for `suppress` or `evaluate`, from a settings file or from `tune --json`."""
    try:
        data = Path(path).read_bytes()
        contents = msgspec.convert(json.loads(data), _Contents)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a settings file as `tune` writes it: {error}.") from None
    keywords: dict[str, Any] = {"method": contents.method, **contents.settings}
    if contents.classes is not None:
        keywords["classes"] = contents.classes
    if contents.by_class:
        keywords["per_class"] = dict(contents.by_class)
    return keywords
