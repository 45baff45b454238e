"""Controls for a method and its settings, made from the registry. Value in, value out."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import streamlit as st

from nms_core.methods import METHODS, Setting, Settings
from nms_core.model.errors import InputError
from nms_core.ui.text import plain

_LARGEST_WHOLE = 2**53 - 1  # that a number box can hold


def _note_change(key: str) -> None:
    st.session_state[f"{key}-changed"] = True


def _widget(kind: Any, label: str, value: Any, key: str, /, **options: Any) -> Any:
    """A widget that shows `value`, unless the viewer has just given it another."""
    changed = st.session_state.pop(f"{key}-changed", False)
    if not changed and (key not in st.session_state or st.session_state[key] != value):
        st.session_state[key] = value
    return kind(label, key=key, on_change=_note_change, args=(key,), **options)


def _short_title(method: str) -> str:
    title = METHODS[method].title
    return title[:-4] if title.endswith("NMS") and len(title) > len("No NMS") else title


def method_picker(method: str, *, key: str, label: str) -> str:
    titles = {name: each.title for name, each in METHODS.items()}
    options = {"options": list(titles), "format_func": titles.get}
    chosen: str = _widget(st.selectbox, label, method, key, **options)
    return chosen


def method_menu(
    label: str, methods: Sequence[str], choose: Callable[[str], None], *, key: str
) -> None:
    st.menu_button(
        label,
        methods,
        format_func=lambda name: METHODS[name].title,
        key=key,
        on_click=lambda: choose(st.session_state[key]),
    )


def method_buttons(method: str, choose: Callable[[str], None], *, key: str) -> None:
    """The main methods and the one in use as a row of buttons, and the others in a menu."""
    in_front = [name for name in METHODS if METHODS[name].core or name == method]
    st.session_state[key] = method
    st.segmented_control(
        "Method",
        in_front,
        format_func=_short_title,
        required=True,
        label_visibility="collapsed",
        key=key,
        on_change=lambda: choose(st.session_state[key]),
    )
    others = [name for name in METHODS if not METHODS[name].core]
    method_menu("More methods", others, choose, key=f"{key}-more")


def _numbers(setting: Setting, value: tuple[float, ...] | None, key: str) -> Any:
    text = ", ".join(f"{number:g}" for number in value or ())
    typed = _widget(st.text_input, setting.label, text, key, help=setting.help, placeholder="none")
    try:
        return value if typed == text else setting.checked(typed.strip() or None)
    except InputError as error:
        st.error(plain(error))
        return value


def _control(setting: Setting, value: Any, key: str) -> Any:
    if setting.kind is tuple:
        return _numbers(setting, value, key)
    kind: Any = st.number_input
    options: dict[str, Any] = {}
    if setting.kind is bool:
        kind = st.toggle
    elif setting.choices:
        kind, options = st.segmented_control, {"options": setting.choices, "required": True}
    else:
        least, most = (b if abs(b) < float("inf") else None for b in setting.bounds)
        options = {
            "min_value": None if least is None else setting.kind(least),
            "max_value": None if most is None else setting.kind(most),
            "step": setting.kind(setting.slider[2] if setting.slider else 1),
            "format": "%g" if setting.kind is float else "%d",
        }
        if setting.optional:
            options |= {"value": None, "placeholder": "none"}
        if setting.kind is int and value is not None:
            value = min(value, _LARGEST_WHOLE)
    return _widget(kind, setting.label, value, key, help=setting.help, **options)


def settings_controls(
    settings: Settings,
    *,
    key: str,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> Settings:
    """One widget for each setting that has an effect, stacked in the current container."""
    method = settings.method
    for name, setting in method.settings.items():
        # `settings` follows the widgets, as one choice decides whether a later setting is active.
        offered = setting in settings.active or setting.kind is tuple  # inactive only while empty
        if offered and name not in skip and (only is None or name in only):
            value = _control(setting, settings[name], f"{key}-{method.name}-{name}")
            if value is not None or setting.optional:
                settings = settings.changed(**{name: value})
    return settings
