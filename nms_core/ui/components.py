"""Small browser components, each a script with an optional style sheet beside it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import streamlit as st

from nms_core.ui.internals import component_registry


@lru_cache(maxsize=64)
def _registered(name: str, js: str, css: str | None, isolated: bool, registry: object) -> Any:
    return st.components.v2.component(f"nms_{name}", js=js, css=css, isolate_styles=isolated)


def inline_component(name: str, js: str, css: str | None = None, isolated: bool = True) -> Any:
    """The function that mounts the component. It is registered with the server on first use."""
    return _registered(name, js, css, isolated, component_registry())


@lru_cache(maxsize=64)
def _sources(script: Path, helpers: tuple[Path, ...]) -> tuple[str, str | None]:
    styles = script.with_suffix(".css")
    js = "\n".join(path.read_text(encoding="utf-8") for path in (*helpers, script))
    return js, styles.read_text(encoding="utf-8") if styles.exists() else None


def component(script: Path, *helpers: Path, isolated: bool = True) -> Any:
    """As `inline_component`, from a file. The `helpers` come before it, in the same scope."""
    name = f"{script.parent.name}_{script.stem}"  # a second of one name would replace the first
    return inline_component(name, *_sources(script, helpers), isolated)
