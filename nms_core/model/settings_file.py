"""The settings file that `tune` writes, and that `run`, `evaluate` and `suppress` read."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from nms_core.model.errors import InputError


class _Contents(msgspec.Struct):
    method: str
    settings: dict[str, Any]  # `configure` checks them


def settings_text(method: str, settings: Mapping[str, Any]) -> str:
    return json.dumps({"method": method, "settings": settings}, indent=2, ensure_ascii=False) + "\n"


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Keywords for `suppress` or `evaluate`, from a settings file or from `tune --json`."""
    try:
        contents = msgspec.convert(json.loads(Path(path).read_bytes()), _Contents)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a settings file as `tune` writes it: {error}.") from None
    return {**contents.settings, "method": contents.method}
