"""What a set declares beside its boxes: a data.yaml, a run's args.yaml, or a list of names."""

import re
from typing import Any

from nms_core.formats.common import limits
from nms_core.formats.common.parsed import number_or_text, tidy
from nms_core.formats.common.source import Declared, Source
from nms_core.model.errors import InputError

_YAML_NAMES = re.compile(r"^[\"']?(names|kpt_shape|task)[\"']?\s*:", re.MULTILINE)


def _is_yaml(source: Source) -> bool:
    return source.suffix in (".yaml", ".yml") or bool(_YAML_NAMES.search(source.opening_text))


def recognises(source: Source) -> bool:
    """A list of words has nothing to know it by but its file's name."""
    if source.suffix in (".yaml", ".yml", ""):
        return bool(_YAML_NAMES.search(source.opening_text))
    is_list = source.suffix == ".txt" and re.search("class|label|names", source.stem.lower())
    return source.suffix in (".names", ".labels") or bool(is_list)


def _document(source: Source) -> Any:
    import yaml

    text = source.text()
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            limits.check(depth, limits.NESTING, "levels of nesting", source.name)
        # This loader builds nothing but text, so a class called "no" or "007" keeps its name.
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        cause = getattr(error, "problem", "a character that it forbids")
        raise InputError(f"{source.name}{place}: this is not valid YAML ({cause}).") from None


def _names(source: Source, written: Any) -> dict[int, str]:
    pairs = dict(enumerate(written)) if isinstance(written, list) else written
    if isinstance(pairs, dict):
        names = {number_or_text(label): name for label, name in pairs.items()}
        if all(isinstance(label, int) and isinstance(name, str) for label, name in names.items()):
            return {int(label): tidy(name) for label, name in names.items()}
    raise InputError(f'{source.name}: "names" must list the classes, or map numbers to names.')


def _keypoints(source: Source, written: Any) -> tuple[int, int]:
    match [number_or_text(value) for value in written] if isinstance(written, list) else None:
        case [int(count), 2 | 3 as numbers] if 0 < count < 10_000:
            return count, int(numbers)
    raise InputError(f'{source.name}: "kpt_shape" must be a count and 2 or 3, as in [17, 3].')


def _from_yaml(source: Source) -> Declared:
    document = _document(source)
    keys = document if isinstance(document, dict) else {}
    shape, task = keys.get("kpt_shape"), keys.get("task")
    return Declared(
        source.name,
        _names(source, keys.get("names")) if "names" in keys or not (shape or task) else None,
        str(task) if task else None,
        _keypoints(source, shape) if shape else None,
    )


def read(source: Source) -> Declared:
    limits.check(source.file.size, limits.NAMES_BYTES, "bytes for class names", source.name)
    if _is_yaml(source):
        return _from_yaml(source)
    lines = [tidy(line) for line in source.text().strip().splitlines()]
    if "" in lines:
        raise InputError(
            f"{source.name}, line {lines.index('') + 1}: the line is blank, so the numbers of the"
            " classes below it are unclear. Remove it, or write a name there."
        )
    return Declared(source.name, dict(enumerate(lines)))
