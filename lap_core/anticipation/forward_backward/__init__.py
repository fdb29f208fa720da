"""The forward-backward scene-conditioned auto-encoder of Cao et al. (2023), arXiv:2305.13611.

PyTorch is imported when `Networks`, `fit` or `examine` is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lap_core.anticipation.forward_backward.clip import REASONS, Clip
from lap_core.anticipation.forward_backward.settings import SMALL_SETTINGS, Settings

if TYPE_CHECKING:
    from lap_core.anticipation.forward_backward.networks import Networks
    from lap_core.anticipation.forward_backward.scoring import examine
    from lap_core.anticipation.forward_backward.training import fit

__all__ = ["REASONS", "SMALL_SETTINGS", "Clip", "Networks", "Settings", "examine", "fit"]

_HOMES = {"Networks": "networks", "examine": "scoring", "fit": "training"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
