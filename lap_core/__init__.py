"""LAP Studio's engine: find anomalies in video from sentences that describe them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# The hub's client reads this once, when it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from lap_core.encoders.compute import Compute as Compute
    from lap_core.errors import LapError as LapError
    from lap_core.ingest.captions import CaptionPass as CaptionPass
    from lap_core.ingest.captions import caption as caption
    from lap_core.learning.evaluating import evaluate as evaluate
    from lap_core.learning.experiments import experiment as experiment
    from lap_core.learning.models import export_model as export_model
    from lap_core.learning.models import import_model as import_model
    from lap_core.learning.training import train as train
    from lap_core.library.adding import FastPass as FastPass
    from lap_core.library.adding import add as add
    from lap_core.library.adding import import_benchmark as import_benchmark
    from lap_core.library.doctor import doctor as doctor
    from lap_core.library.search import search as search
    from lap_core.progress import Progress as Progress
    from lap_core.scoring.calibration import calibrate as calibrate
    from lap_core.scoring.loose_files import score as score
    from lap_core.semantics.dictionary import Dictionary as Dictionary
    from lap_core.semantics.dictionary import Prompt as Prompt
    from lap_core.semantics.dictionary import load_dictionary as load_dictionary
    from lap_core.timeline import Spans as Spans
    from lap_core.timeline import Timeline as Timeline
    from lap_core.workspace import Workspace as Workspace
    from lap_core.workspace.videos import list_videos as list_videos

# Names are imported when first used, so that `lap --help` is instant.
_MODULES = {
    "CaptionPass": "ingest.captions",
    "Compute": "encoders.compute",
    "Dictionary": "semantics.dictionary",
    "FastPass": "library.adding",
    "LapError": "errors",
    "Progress": "progress",
    "Prompt": "semantics.dictionary",
    "Spans": "timeline",
    "Timeline": "timeline",
    "Workspace": "workspace",
    "add": "library.adding",
    "calibrate": "scoring.calibration",
    "caption": "ingest.captions",
    "doctor": "library.doctor",
    "evaluate": "learning.evaluating",
    "experiment": "learning.experiments",
    "export_model": "learning.models",
    "import_benchmark": "library.adding",
    "import_model": "learning.models",
    "list_videos": "workspace.videos",
    "load_dictionary": "semantics.dictionary",
    "score": "scoring.loose_files",
    "search": "library.search",
    "train": "learning.training",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lap_core' has no attribute '{name}'")
    return getattr(import_module(f"lap_core.{_MODULES[name]}"), name)
