"""Loads a trained model of either kind from its file."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lap_core.workspace.records import Model

if TYPE_CHECKING:
    from lap_core.anticipation.model import OneClassModel
    from lap_core.detection.model import Detector

type Trained = Detector | OneClassModel


def load_model(root: Path, model: Model) -> Trained:
    from lap_core.detection.plugins import look_for_plugins_in

    for folder in model.plugin_folders or []:
        look_for_plugins_in(Path(folder))
    return _read_once(root / model.file, trust_plugins=model.plugin_folders is not None)


def read_model(path: Path, *, trust_plugins: bool = False) -> Trained:
    """Read a model file. Only its own kind is imported, so a one-class model needs no PyTorch."""
    from lap_core.anticipation.model import OneClassModel
    from lap_core.anticipation.recipe import ONE_CLASS
    from lap_core.detection.model_file import stated_recipe

    if stated_recipe(path).get("base") == ONE_CLASS:
        return OneClassModel.load(path)
    from lap_core.detection.model import Detector

    return Detector.load(path, trust_plugins=trust_plugins)


_read_once = lru_cache(maxsize=4)(read_model)
