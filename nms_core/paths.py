"""Where the app's own files lie: inside the package once installed, beside it in a checkout."""

import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
APP_SCRIPT = APP_ROOT / "app.py"
PAGES = APP_ROOT / "pages"
SAMPLE_DATA = APP_ROOT / "sample_data"


def cache_folder() -> Path:
    """Where uploads, models and remembered candidates are kept. It may not exist yet."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("NMS_EXPLORER_CACHE") or user_cache_path("nms-explorer", False))


def trim_cache(paths: Iterable[Path], most_bytes: int, most_days: float = math.inf) -> None:
    """Delete what has expired, then the longest unused until the rest fit."""
    found = []
    for path in paths:
        with suppress(OSError):  # another run may be trimming too
            found.append((path.stat(), path))
    total, oldest = 0, time.time() - most_days * 86_400
    for facts, path in sorted(found, key=lambda entry: -entry[0].st_mtime):
        total += facts.st_size
        if total > most_bytes or facts.st_mtime < oldest:
            path.unlink(missing_ok=True)
