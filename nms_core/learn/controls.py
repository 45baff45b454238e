"""Settings that are a choice among a few values, as rows of buttons."""

from collections.abc import Collection, Mapping
from typing import Any

from nms_core.methods import Settings, configure


def switches(lane: Settings, names: Collection[str]) -> list[dict[str, Any]]:
    def face(value: Any) -> str:
        return ("Off", "On")[value] if isinstance(value, bool) else str(value)

    return [
        {
            "name": setting.name,
            "label": setting.label,
            "help": setting.help,
            "choices": [(choice, face(choice)) for choice in setting.choices],
            "value": lane[setting.name],
        }
        for setting in lane.active
        if setting.name in names and setting.choices
    ]


def switched(lane: Settings, chosen: Mapping[str, Any]) -> Settings:
    """The lane with those of the chosen values that its method has a setting for."""
    changes = {
        name: value for name, value in chosen.items() if lane.values.get(name, value) != value
    }
    return configure(lane.method.name, **{**lane.values, **changes}) if changes else lane
