"""Trains a model of any kind on a dataset's training videos."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from lap_core.detection.plugins import look_for_plugins_in
from lap_core.detection.recipe import BaseRecipe, Recipe
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.ingest.completion import in_full
from lap_core.learning.recipes import AnyRecipe, RecipeSource, load_recipe
from lap_core.learning.teaching import training_videos
from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.scoring.model_files import Trained
from lap_core.semantics.dictionary import Dictionary
from lap_core.workspace import Workspace
from lap_core.workspace.lookup import check_name
from lap_core.workspace.models import record_model
from lap_core.workspace.records import Model, Video
from lap_core.workspace.videos import list_datasets, list_videos


def train(
    workspace: Workspace,
    dataset: str,
    name: str,
    *,
    recipe: RecipeSource = "default",
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    prompts: Prompts | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> Model:
    """Train on the train split and save the model. The test split is never read."""
    check_name(name, "model")
    if not 0 <= seed < 2**63:
        raise LapError(f"The seed must be a whole number from 0 up, not {seed}.")
    began = time.perf_counter()
    chosen, folders = open_recipe(recipe, settings)
    videos = training_videos(list_videos(workspace, dataset))
    dictionary = choose_dictionary(workspace, prompts)
    videos = in_full(workspace, videos, progress)
    model = _fit(workspace.root, dataset, videos, chosen, dictionary, seed, compute, progress)
    card = model.card.model_dump(mode="json")
    renamed = (each.name for each in list_datasets(workspace) if each.id == videos[0].dataset_id)
    card["dataset"] = next(renamed, dataset)
    trusted = folders if ":" in chosen.head else None
    seconds = time.perf_counter() - began
    return record_model(workspace, name, model.to_bytes(), card, trusted, seconds)


def open_recipe(
    source: RecipeSource, settings: Mapping[str, object] | None
) -> tuple[AnyRecipe, list[str]]:
    """The recipe, and the folders in which its plug-ins are looked for."""
    recipe = load_recipe(source, settings)
    is_file = not isinstance(source, BaseRecipe) and Path(source).is_file()
    folders = [*([Path(str(source)).resolve().parent] if is_file else []), Path.cwd()]
    if isinstance(recipe, Recipe):
        from lap_core.detection.network import head_class

        for folder in folders if recipe.plugins else []:
            look_for_plugins_in(folder)
        head_class(recipe.head)
    return recipe, [str(folder) for folder in folders]


def _fit(
    root: Path,
    dataset: str,
    videos: Sequence[Video],
    recipe: AnyRecipe,
    dictionary: Dictionary,
    seed: int,
    compute: Compute | None,
    progress: Progress,
) -> Trained:
    """Each kind imports only what it needs: PyTorch for one, a video decoder for the other."""
    if isinstance(recipe, Recipe):
        from lap_core.learning.weak import fit_detector, with_forecast

        detector = fit_detector(root, dataset, videos, recipe, dictionary, seed, compute, progress)
        return with_forecast(root, detector, videos)
    from lap_core.learning.one_class import fit_one_class

    return fit_one_class(root, dataset, videos, recipe, seed, compute, progress)
