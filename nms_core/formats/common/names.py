"""Class names: a data.yaml, or a file with one name a line."""

import re

from nms_core.formats.common import limits
from nms_core.formats.common.part import number_or_text, tidy
from nms_core.formats.common.source import Source
from nms_core.model.errors import InputError

_YAML_NAMES = re.compile(r"^[\"']?names[\"']?\s*:", re.MULTILINE)


def _is_yaml(source: Source) -> bool:
    return source.suffix in (".yaml", ".yml") or bool(_YAML_NAMES.search(source.opening_text))


def recognises(source: Source) -> bool:
    """A list of words has nothing to know it by but its file's name."""
    if source.suffix in (".yaml", ".yml", ""):
        return bool(_YAML_NAMES.search(source.opening_text))
    is_list = source.suffix == ".txt" and re.search("class|label|names", source.stem.lower())
    return source.suffix in (".names", ".labels") or bool(is_list)


def _from_yaml(source: Source) -> dict[int, str]:
    import yaml

    text = source.text()
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            limits.check(depth, limits.NESTING, "levels of nesting", source.name)
        # This loader builds nothing but text, so a class called "no" or "007" keeps its name.
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        cause = getattr(error, "problem", "a character that it forbids")
        raise InputError(f"{source.name}{place}: this is not valid YAML ({cause}).") from None
    written = document.get("names") if isinstance(document, dict) else None
    pairs = dict(enumerate(written)) if isinstance(written, list) else written
    if isinstance(pairs, dict):
        names = {number_or_text(label): name for label, name in pairs.items()}
        if all(isinstance(label, int) and isinstance(name, str) for label, name in names.items()):
            return {int(label): tidy(name) for label, name in names.items()}
    raise InputError(f'{source.name}: "names" must list the classes, or map numbers to names.')


def read(source: Source) -> dict[int, str]:
    limits.check(source.file.size, limits.NAMES_BYTES, "bytes for class names", source.name)
    if _is_yaml(source):
        return _from_yaml(source)
    lines = [tidy(line) for line in source.text().strip().splitlines()]
    if "" in lines:
        raise InputError(
            f"{source.name}, line {lines.index('') + 1}: the line is blank, so the numbers of the"
            " classes below it are unclear. Remove it, or write a name there."
        )
    return dict(enumerate(lines))
