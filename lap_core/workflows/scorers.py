"""Opens the scorer that fits a dataset and a model of any kind."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lap_core.encoders.compute import Compute
from lap_core.progress import SILENT, Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.scoring import METHOD_VERSION
from lap_core.workflows.scorer import Scorer
from lap_core.workspace import Workspace
from lap_core.workspace.arrays import map_rows
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.tables import Dataset, Model
from lap_core.workspace.videos import list_videos

if TYPE_CHECKING:
    from lap_core.anticipation.model import OneClassModel
    from lap_core.detection.model import Detector

type Trained = Detector | OneClassModel


def open_scorer(
    workspace: Workspace,
    dataset: Dataset,
    dictionary: Dictionary,
    model: Model | None = None,
    *,
    psi_stream: str | None = None,
    progress: Progress = SILENT,
) -> Scorer:
    """With a model, its calibration applies; without, the dataset's own if it has one."""
    root, encoder = workspace.root, dataset.sentence_encoder
    if model:
        return model_scorer(
            root,
            dictionary,
            load_model(root, model),
            model.name,
            sentence_encoder=encoder,
            psi_stream=psi_stream,
            progress=progress,
        )
    own = dataset.calibration
    scorer = Scorer(
        root,
        dictionary,
        normal={k: map_rows(root / v) for k, v in own["samples"].items()} if own else None,
        sentence_encoder=encoder,
        psi_stream=psi_stream,
        progress=progress,
    )
    if own:  # the threshold is found anew for each dictionary, which keeps prompts live
        subject = f"threshold/{dataset.id}/{psi_stream}"
        inputs = scoring_inputs(dataset, dictionary)
        if not (found := recall(workspace, {subject: inputs}).get(subject)):
            chosen = set(own["videos"])
            videos = [v for v in list_videos(workspace, dataset.name) if v.id in chosen]
            videos = [video for video in videos if scorer.can_score(video)]
            scorer.prepare(videos)
            found = {"threshold": scorer.threshold_on(videos, own["false_alarms_per_hour"])}
            remember(workspace, {subject: (inputs, found)})
        scorer.calibration = f"{dataset.name}-{fingerprint(own)[:6]}"
        scorer.threshold = found["threshold"]
    return scorer


def scoring_inputs(dataset: Dataset, dictionary: Dictionary) -> str:
    """Changes whenever the scores of unchanged videos would."""
    settings = dataset.calibration, dataset.model_id, dataset.sentence_encoder
    return fingerprint(METHOD_VERSION, dictionary.version, settings)


def model_scorer(
    root: Path,
    dictionary: Dictionary,
    model: Trained,
    name: str | None = None,
    *,
    sentence_encoder: str | None = None,
    psi_stream: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Scorer:
    from lap_core.anticipation.model import OneClassModel

    if isinstance(model, OneClassModel):
        from lap_core.workflows.one_class.scorer import OneClassScorer

        return OneClassScorer(
            root,
            dictionary,
            model,
            model_name=name,
            sentence_encoder=sentence_encoder,
            compute=compute,
            progress=progress,
        )
    return Scorer(
        root,
        dictionary,
        model,
        model_name=name,
        sentence_encoder=sentence_encoder,
        psi_stream=psi_stream,
        progress=progress,
    )


def load_model(root: Path, model: Model) -> Trained:
    from lap_core.detection.plugins import look_for_plugins_in

    for folder in model.plugin_folders or []:
        look_for_plugins_in(Path(folder))
    return _read_once(root / model.file, trust_plugins=model.plugin_folders is not None)


def read_model(path: Path, *, trust_plugins: bool = False) -> Trained:
    """Only the kind that the file holds is imported, so a one-class model needs no PyTorch."""
    from lap_core.anticipation.model import OneClassModel
    from lap_core.anticipation.recipe import ONE_CLASS
    from lap_core.detection.model_file import stated_recipe

    if stated_recipe(path).get("base") == ONE_CLASS:
        return OneClassModel.load(path)
    from lap_core.detection.model import Detector

    return Detector.load(path, trust_plugins=trust_plugins)


_read_once = lru_cache(maxsize=4)(read_model)
