"""What a front end may read of a workspace: frozen records, and never a table or a transaction."""

from lap_core.workspace import Workspace
from lap_core.workspace.calibrations import calibration_of
from lap_core.workspace.dictionaries import current_dictionary, dictionary_history
from lap_core.workspace.events import State
from lap_core.workspace.lookup import check_name
from lap_core.workspace.models import find_model, list_models
from lap_core.workspace.records import Dataset, Job, Json, Model, Video
from lap_core.workspace.sources import source_of
from lap_core.workspace.videos import count_videos, get_video, get_videos, list_datasets

__all__ = [
    "Dataset",
    "Job",
    "Json",
    "Model",
    "State",
    "Video",
    "Workspace",
    "calibration_of",
    "check_name",
    "count_videos",
    "current_dictionary",
    "dictionary_history",
    "find_model",
    "get_video",
    "get_videos",
    "list_datasets",
    "list_models",
    "source_of",
]
