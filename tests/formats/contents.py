"""All that a user would miss from the sample workspace, as plain data."""

from lap_core import list_videos
from lap_core.jobs.queue import visible_jobs
from lap_core.learning.evaluations import figures_of, kept_results
from lap_core.workspace.dictionaries import dictionary_history
from lap_core.workspace.models import list_models
from lap_core.workspace.timelines import Timelines
from lap_core.workspace.videos import history
from tests.generated import model_scores

MODELS = {"weak": "features", "normal-only": "yard"}
_FIELDS = "name path label split scene start_time events marks reviewed frames duration_s"


def contents(workspace):
    return {
        "records": {
            "videos": [_video(workspace, video) for video in list_videos(workspace)],
            "dictionaries": [
                [[each.text, each.category] for each in dictionary.prompts]
                for _, dictionary in dictionary_history(workspace)
            ],
            "models": [[model.name, model.card["threshold"]] for model in list_models(workspace)],
            "evaluations": [
                [each.arguments, figures_of(workspace, each)["auc"]]
                for each in kept_results(workspace, "evaluate")
            ],
            "jobs": [[job.title, job.state] for job in visible_jobs(workspace)],
        },
        "scores": {model: scores(workspace, model, model) for model in MODELS},
    }


def scores(workspace, model, stored_as):
    found = model_scores(workspace, MODELS[model], stored_as)
    return [float(score) for name in sorted(found) for score in found[name]]


def _video(workspace, video):
    timelines, dataset = Timelines(workspace.root, video), video.dataset
    return {
        **{field: getattr(video, field) for field in _FIELDS.split()},
        "dataset": [dataset.name, dataset.model_id, dataset.calibration],
        "history": [[each.field, each.before, each.after] for each in history(workspace, video.id)],
        "streams": {name: timelines.stream(name).values[-1].tolist() for name in video.streams},
        "captions": timelines.captions and timelines.captions.values.tolist(),
    }
