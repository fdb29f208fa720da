"""A recipe says how to train. It is a built-in one or a small YAML file, with settings on top."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lap_core.errors import LapError
from lap_core.files import decode_text

Count = Annotated[int, Field(ge=1, le=100_000)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Recipe(BaseModel):
    """The defaults are those of the paper. docs/training.md explains each setting."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base: Literal["default", "paper"] = "paper"
    head: str = "mlp"
    streams: tuple[str, ...] | None = None  # None: all that every training video has

    synthesis: bool = True
    fusion: Literal["concat", "add"] = "concat"
    projection_width: Count = 512
    mpl: bool = True
    mpl_margin: Weight = 1.0  # alpha
    mpl_weight: Weight = 0.1  # beta
    mpl_set_size: Count | None = None  # None: P, the number of prompts
    pal: bool = True
    pal_weight: Weight = 0.001  # gamma
    pal_threshold: Literal["dynamic"] | float = "dynamic"
    losses: dict[str, Weight] = {}  # module:name -> weight

    steps: Count = 400
    batch_videos: Count = 32  # b, of each class
    segments: Count = 64  # L
    top_k: Count = 3
    learning_rate: Weight | None = None  # None: the head's own
    weight_decay: Weight | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"

    prompt_weight: Weight | None = 0  # in the blend; None: by how far its source can be trusted
    validation_share: Annotated[float, Field(ge=0, le=0.5)] = 0  # held out, only to be watched
    false_alarms_per_hour: Weight = 1.0

    @property
    def is_paper(self) -> bool:
        return self.base == "paper"

    @property
    def plugins(self) -> list[str]:
        return [name for name in (self.head, *self.losses) if ":" in name]

    def with_settings(self, /, **settings: object) -> Recipe:
        try:
            return Recipe.model_validate(self.model_dump() | settings)
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0]
            if first["type"] == "extra_forbidden":
                known = ", ".join(Recipe.model_fields)
                raise LapError(f"A recipe has no setting '{name}'. It has: {known}.") from error
            raise LapError(f"The setting {name} is {first['input']!r}. {first['msg']}.") from error


BUILT_IN = {
    "paper": Recipe(),
    "default": Recipe(
        base="default",
        head="temporal",
        synthesis=False,
        mpl=False,
        mpl_set_size=30,
        pal=False,
        steps=500,
        segments=32,
        prompt_weight=None,
    ),
}


def load_recipe(
    source: str | Path | Recipe, settings: Mapping[str, object] | None = None
) -> Recipe:
    """A file starts from the recipe that its `base` names, or from `default`."""
    if isinstance(source, Recipe):
        return source.with_settings(**settings or {})
    stated: dict[str, object] = {"base": source} if source in BUILT_IN else _read(Path(source))
    stated.update(settings or {})
    if (base := str(stated.get("base", "default"))) not in BUILT_IN:
        raise LapError(f"The setting base is '{base}', and must be default or paper.")
    return BUILT_IN[base].with_settings(**stated)


def parse_settings(assignments: Sequence[str]) -> dict[str, object]:
    """From `KEY=VALUE`, where a value is YAML and `streams` may be `rgb,flow`."""
    settings: dict[str, object] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        try:
            if not equals:
                raise ValueError
            is_list = key == "streams" and not text.startswith("[")
            settings[key] = text.replace(",", " ").split() if is_list else yaml.safe_load(text)
        except (ValueError, yaml.YAMLError):
            raise LapError(f"'{assignment}' is not KEY=VALUE, as in steps=300.") from None
    return settings


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise LapError(f"There is no recipe '{path}'. Use {', '.join(BUILT_IN)} or a YAML file.")
    try:
        document = yaml.safe_load(decode_text(path.read_bytes(), str(path)))
    except yaml.YAMLError as error:
        raise LapError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(document, dict):
        raise LapError(f"{path} must hold one setting per line, as in 'steps: 300'.")
    return {str(key): value for key, value in document.items()}
