"""The methods, in the order in which they are offered."""

from functools import lru_cache
from typing import Any

from nms_core.engine.method import Method
from nms_core.engine.settings import Settings, checked_settings
from nms_core.methods import cluster, darknet, diou, fast, greedy, matrix, nmm, none, soft, wbf
from nms_core.model.errors import InputError

METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD
    for module in (greedy, soft, fast, matrix, darknet, diou, cluster, wbf, nmm, none)
}


def configure(method: str = "greedy", **keywords: Any) -> Settings:
    """Check a method's name and settings, and fill in the defaults."""
    try:
        return _configure(method, **keywords)
    except TypeError:  # something unhashable, such as a list or settings by class
        return _configure.__wrapped__(method, **keywords)


@lru_cache(maxsize=512, typed=True)
def _configure(name: str, /, **keywords: Any) -> Settings:
    method = METHODS.get(name) if isinstance(name, str) else None
    if method is None:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return checked_settings(method, keywords)
