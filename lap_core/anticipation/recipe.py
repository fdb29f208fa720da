"""The recipe `one-class`, for each of its heads. docs/anticipation.md explains the settings."""

from typing import Literal

from lap_core.anticipation.forward_backward import SMALL_SETTINGS, Settings
from lap_core.detection.recipe import BaseRecipe

ONE_CLASS = "one-class"
FORWARD_BACKWARD = "forward-backward"


class _OneClass(BaseRecipe):
    base: Literal["one-class"] = "one-class"
    scenes: bool = True  # false: all footage counts as one camera's


class LocalRecipe(_OneClass):
    head: Literal["local"] = "local"
    appearance: bool = True  # also judge what the picture shows


class ForwardBackwardRecipe(_OneClass, Settings):
    head: Literal["forward-backward"] = "forward-backward"
    proposals: Literal["detector", "motion"] = "detector"
    detector: str = "facebook/detr-resnet-50"
    size: Literal["auto", "full", "small"] = "auto"

    def sized_for(self, device: str) -> ForwardBackwardRecipe:
        """Settings that were given stay as they are."""
        if self.size == "full" or (self.size == "auto" and device != "cpu"):
            return self.with_settings(size="full")
        return self.with_settings(
            **SMALL_SETTINGS | self.model_dump(exclude_unset=True) | {"size": "small"}
        )


OneClassRecipe = LocalRecipe | ForwardBackwardRecipe
