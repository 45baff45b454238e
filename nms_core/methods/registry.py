"""The methods, in the order in which they are offered."""

from functools import lru_cache
from types import MappingProxyType
from typing import Any

from nms_core.engine.method import Method, Settings
from nms_core.methods import cluster, darknet, diou, fast, greedy, matrix, none, soft, wbf
from nms_core.model.errors import InputError

METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD
    for module in (greedy, soft, fast, matrix, darknet, diou, cluster, wbf, none)
}


def configure(method: str = "greedy", **keywords: Any) -> Settings:
    """Check a method's name and settings, and fill in the defaults."""
    try:
        return _configure(method, **keywords)
    except TypeError:  # something unhashable, such as a list: let the checks name it
        return _configure.__wrapped__(method, **keywords)


@lru_cache(maxsize=512, typed=True)
def _configure(name: str, /, **keywords: Any) -> Settings:
    method = METHODS.get(name) if isinstance(name, str) else None
    if method is None:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    for keyword in keywords.keys() - method.settings.keys():
        known = ", ".join(method.settings)
        raise InputError(f"The method {name} has no setting {keyword!r}. It has {known}.")
    values = {
        keyword: setting.checked(keywords.get(keyword, setting.default))
        for keyword, setting in method.settings.items()
    }
    return Settings(method, MappingProxyType(values))
