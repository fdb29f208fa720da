"""A recipe says how to train. These are the weakly supervised ones."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lap_core.errors import LapError

Count = Annotated[int, Field(ge=1, le=100_000)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class SettingError(LapError):
    def __init__(self, message: str, setting: str) -> None:
        super().__init__(message)
        self.setting = setting


class BaseRecipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    false_alarms_per_hour: Weight = 1.0

    def with_settings(self, /, **settings: object) -> Self:
        try:
            return self.model_validate(self.model_dump(exclude_unset=True) | settings)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            message = f"The setting {name} is {first['input']!r}. {first['msg']}."
            if first["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields)
                message = f"This recipe has no setting '{name}'. It has: {known}."
            raise SettingError(message, name) from error


class Recipe(BaseRecipe):
    """The defaults are those of the paper. docs/training.md explains each setting."""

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

    @property
    def is_paper(self) -> bool:
        return self.base == "paper"

    @property
    def plugins(self) -> list[str]:
        return [name for name in (self.head, *self.losses) if ":" in name]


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
