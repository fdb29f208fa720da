"""Reads a recipe: a built-in one or a small YAML file, with settings on top."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from lap_core.anticipation.recipe import (
    FORWARD_BACKWARD,
    ONE_CLASS,
    ForwardBackwardRecipe,
    LocalRecipe,
    OneClassRecipe,
)
from lap_core.datasets.recipe_file import read_settings
from lap_core.detection.recipe import BUILT_IN, BaseRecipe, Recipe, SettingError
from lap_core.errors import LapError

AnyRecipe = Recipe | OneClassRecipe
RecipeSource = AnyRecipe | Path | str

BASES = (*BUILT_IN, ONE_CLASS)
_ONE_CLASS_HEADS: dict[str, OneClassRecipe] = {
    "local": LocalRecipe(),
    FORWARD_BACKWARD: ForwardBackwardRecipe(),
}


def load_recipe(source: RecipeSource, settings: Mapping[str, object] | None = None) -> AnyRecipe:
    """Load a built-in recipe or a file, and apply the settings to it.

    A file starts from the recipe that its `base` names, or from `default`.
    """
    if isinstance(source, BaseRecipe):
        return source.with_settings(**settings or {})
    settings = settings or {}
    if source in BASES:
        return _build({"base": source, **settings})
    if not Path(source).is_file():
        raise LapError(f"There is no recipe '{source}'. Use {', '.join(BASES)} or a YAML file.")
    in_file = read_settings(Path(source))
    try:
        return _build({name: each.value for name, each in in_file.items()} | dict(settings))
    except SettingError as error:
        if error.setting not in in_file.keys() - settings.keys():
            raise
        raise LapError(f"{source}, line {in_file[error.setting].line}: {error}") from error


def parse_settings(assignments: Sequence[str]) -> dict[str, object]:
    """Parse `KEY=VALUE` pairs, where a value is YAML and `streams` may be `rgb,flow`."""
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        try:
            if not equals:
                raise ValueError
            is_list = key == "streams" and not text.startswith("[")
            settings[key] = text.replace(",", " ").split() if is_list else yaml.safe_load(text)
        except ValueError, yaml.YAMLError:
            raise LapError(f"'{assignment}' is not KEY=VALUE, as in steps=300.") from None
    return settings


def _build(stated: dict[str, object]) -> AnyRecipe:
    """A one-class head needs no recipe to be named beside it."""
    base, head = str(stated.pop("base", "default")).casefold(), str(stated.get("head", ""))
    if base not in BASES:
        raise SettingError(f"The setting base is '{base}'. Use {', '.join(BASES)}.", "base")
    if base != ONE_CLASS and head not in _ONE_CLASS_HEADS:
        return BUILT_IN[base].with_settings(**stated)
    if head and head not in _ONE_CLASS_HEADS:
        heads = " or ".join(_ONE_CLASS_HEADS)
        raise SettingError(f"The recipe '{ONE_CLASS}' has no head '{head}'. Use {heads}.", "head")
    if base == "paper":
        raise SettingError(f"The head '{head}' belongs to the recipe '{ONE_CLASS}'.", "head")
    return _ONE_CLASS_HEADS[head or "local"].with_settings(**stated)
