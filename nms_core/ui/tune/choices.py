"""What the visitor has chosen on Tune, and where they are. It is kept until "Start again"."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import streamlit as st

from nms_core.methods import Settings, configure
from nms_core.model.errors import InputError
from nms_core.ui import state
from nms_core.ui.data.current import CHOICES
from nms_core.ui.internals import session_id


def _all() -> dict[str, Any]:
    kept = state.kept(CHOICES)
    return kept if isinstance(kept, dict) else {}


def chosen(name: str, kind: Any, default: Any = None) -> Any:
    """The choice, if one was made and it is of this type."""
    try:
        return msgspec.convert(_all()[name], kind)
    except (KeyError, msgspec.ValidationError):
        return default


def choose(name: str, value: Any) -> None:
    state.keep(CHOICES, _all() | {name: msgspec.to_builtins(value)})


def control(widget: Callable[..., Any], label: str, name: str, shown: Any, **options: Any) -> Any:
    """A widget that shows `shown`, and records each change as the choice of that name."""
    key = f"tune-{name}"
    if key not in st.session_state or st.session_state[key] != shown:
        st.session_state[key] = shown
    return widget(label, key=key, on_change=lambda: choose(name, st.session_state[key]), **options)


def pick_one(
    widget: Callable[..., Any], label: str, name: str, titles: dict[str, str], **options: Any
) -> str:
    """One of `titles`' keys; the first until another is chosen."""
    shown = chosen(name, str)
    shown = shown if shown in titles else next(iter(titles))
    return control(widget, label, name, shown, options=[*titles], format_func=titles.get, **options)


def pick_some(label: str, name: str, titles: dict[str, str], **options: Any) -> list[str]:
    shown = [key for key in chosen(name, list[str], []) if key in titles]
    options |= {"options": [*titles], "format_func": titles.get}
    return control(st.multiselect, label, name, shown, **options)


def switch(label: str, name: str, default: bool = False, **options: Any) -> bool:
    return control(st.toggle, label, name, chosen(name, bool, default), **options)


def tabs(titles: list[str]) -> Sequence[Any]:
    """A new session gets new tabs, or one clicked in an outage would stay open, and blank."""
    key, shown = f"tune-tab-{session_id()}", chosen("tab", str)
    st.session_state[key] = shown if shown in titles else titles[0]
    return st.tabs(titles, key=key, on_change=lambda: choose("tab", st.session_state[key]))


def chosen_settings(name: str) -> Settings | None:
    method, keywords = chosen(name, tuple[str, dict[str, Any]], (None, {}))
    try:
        return configure(method, **keywords) if method else None
    except InputError:
        return None


def choose_settings(name: str, settings: Settings) -> None:
    choose(name, (settings.method.name, settings.keywords))
