"""LAP Studio's engine: find anomalies in video from sentences that describe them."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# The hub's client reads this once, when it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from lap_core.encoders.compute import Compute as Compute
    from lap_core.errors import LapError as LapError
    from lap_core.progress import Progress as Progress
    from lap_core.semantics.dictionary import Dictionary as Dictionary
    from lap_core.semantics.dictionary import Prompt as Prompt
    from lap_core.semantics.dictionary import load_dictionary as load_dictionary
    from lap_core.timeline import Spans as Spans
    from lap_core.timeline import Timeline as Timeline
    from lap_core.workflows.add import FastPass as FastPass
    from lap_core.workflows.add import add as add
    from lap_core.workflows.add import import_benchmark as import_benchmark
    from lap_core.workflows.calibrate import calibrate as calibrate
    from lap_core.workflows.caption import CaptionPass as CaptionPass
    from lap_core.workflows.caption import caption as caption
    from lap_core.workflows.doctor import doctor as doctor
    from lap_core.workflows.evaluate import evaluate as evaluate
    from lap_core.workflows.experiments import experiment as experiment
    from lap_core.workflows.models import export_model as export_model
    from lap_core.workflows.models import import_model as import_model
    from lap_core.workflows.score import score as score
    from lap_core.workflows.search import search as search
    from lap_core.workflows.train import train as train
    from lap_core.workspace import Workspace as Workspace
    from lap_core.workspace.videos import list_videos as list_videos

# Names are imported when first used, so that `lap --help` is instant.
_MODULES = {
    "CaptionPass": "workflows.caption",
    "Compute": "encoders.compute",
    "Dictionary": "semantics.dictionary",
    "FastPass": "workflows.add",
    "LapError": "errors",
    "Progress": "progress",
    "Prompt": "semantics.dictionary",
    "Spans": "timeline",
    "Timeline": "timeline",
    "Workspace": "workspace",
    "add": "workflows.add",
    "calibrate": "workflows.calibrate",
    "caption": "workflows.caption",
    "doctor": "workflows.doctor",
    "evaluate": "workflows.evaluate",
    "experiment": "workflows.experiments",
    "export_model": "workflows.models",
    "import_benchmark": "workflows.add",
    "import_model": "workflows.models",
    "list_videos": "workspace.videos",
    "load_dictionary": "semantics.dictionary",
    "score": "workflows.score",
    "search": "workflows.search",
    "train": "workflows.train",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lap_core' has no attribute '{name}'")
    return getattr(import_module(f"lap_core.{_MODULES[name]}"), name)
