"""Reads a recipe's settings as people type them. Values stay text until the recipe checks them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import yaml

from lap_core.errors import LapError
from lap_core.files import compose_yaml, is_null, read_text, yaml_error

MAX_RECIPE_MB = 1

# In 1,500 the comma may separate thousands, so that is left for the recipe to refuse.
_DECIMAL_COMMA = re.compile(r"0,[0-9]+|[0-9]+,[0-9]{1,2}")


class Setting(NamedTuple):
    line: int
    value: object


def read_settings(path: Path) -> dict[str, Setting]:
    documents = compose_yaml(read_text(path, MAX_RECIPE_MB), str(path))
    if len(documents) != 1 or not isinstance(documents[0], yaml.MappingNode):
        raise LapError(f"{path} must hold one setting per line, as in 'steps: 300'.")
    return _settings(documents[0], path, lambda key: re.sub("[ -]+", "_", key).casefold())


def _settings(node: yaml.Node, path: Path, spell: Callable[[str], str]) -> dict[str, Setting]:
    found: dict[str, Setting] = {}
    for key, value in node.value:
        if (name := spell(key.value)) in found:
            problem = f"'{name}' is set on line {found[name].line} too. Keep one of them"
            raise yaml_error(str(path), key.start_mark, problem)
        found[name] = Setting(key.start_mark.line + 1, _value(value, path))
    return found


def _value(node: yaml.Node, path: Path) -> object:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, path) for item in node.value]
    if not isinstance(node, yaml.ScalarNode):
        return {name: each.value for name, each in _settings(node, path, str).items()}
    if is_null(node):
        return None
    return node.value.replace(",", ".") if _DECIMAL_COMMA.fullmatch(node.value) else node.value
