"""The player and the lesson view as one script, which defines <nms-player> and <nms-lesson>."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from nms_core.learn.place import KEYS
from nms_core.player import assets as player

_HERE = Path(__file__).parent
_MODULES = ("progress.js", "panels.js", "navigation.js", "lesson.js")  # each after what it imports
_MODULE_SYNTAX = re.compile(r'^import \{[^}]*\} from "[^"]+";$|^export ', re.MULTILINE)
CONTROLS_CSS = _HERE / "controls.css"


def joined(modules: Iterable[Path]) -> str:
    return "".join(_MODULE_SYNTAX.sub("", path.read_text(encoding="utf-8")) for path in modules)


@cache
def script(then: str = "") -> str:
    """Ours is a block that sees the player's names and cannot clash with them. So is `then`."""
    styles = "".join(
        path.read_text(encoding="utf-8") for path in (CONTROLS_CSS, _HERE / "lesson.css")
    )
    given = f"const LESSON_CSS = {json.dumps(styles)};\nconst PLACE_KEYS = {json.dumps(KEYS)};\n"
    own = joined(_HERE / "js" / name for name in _MODULES)
    return f"{player.script()}\n{{\n{given}{own}\n{{\n{then}}}\n}}\n"
