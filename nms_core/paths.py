"""Where the app's own files lie: inside the package once installed, beside it in a checkout."""

import os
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
