"""The size of the networks, and how long they train."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """The defaults are for a GPU."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    crop_size: Annotated[int, Field(ge=16, le=512, multiple_of=8)] = 256  # pixels
    # A window's side, over the picture's shorter side. It grows to hold a larger object.
    window_share: Annotated[float, Field(ge=0.05, le=1)] = 0.3
    patch_share: Annotated[float, Field(ge=0.05, le=1)] = 0.25  # a patch's side, over the crop's
    width: Annotated[int, Field(ge=4, le=128, multiple_of=4)] = 32  # channels of the first level

    steps: Annotated[int, Field(ge=1, le=1_000_000)] = 20_000
    batch_size: Annotated[int, Field(ge=1, le=1024)] = 8
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 1e-3
    memory_mb: Annotated[int, Field(ge=1, le=1_000_000)] = 4096  # for the crops held at one time
    passes: Annotated[int, Field(ge=1, le=1000)] = 10  # over footage whose crops do not all fit


# About ten minutes of training on two CPU cores.
SMALL_SETTINGS: dict[str, Any] = {
    "crop_size": 32,
    "window_share": 0.5,
    "width": 16,
    "steps": 12_000,
    "batch_size": 16,
    "learning_rate": 2e-3,
    "memory_mb": 1024,
    "passes": 2,
}
