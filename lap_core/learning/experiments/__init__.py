"""The experiments of the LAP paper, on any dataset. Finished runs are never repeated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lap_core.datasets.annotation import TEST
from lap_core.detection.recipe import Recipe
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.evaluation.tables import Table
from lap_core.executors import open_executor
from lap_core.files import atomic
from lap_core.fingerprints import fingerprint
from lap_core.ingest.completion import in_full
from lap_core.learning.experiments import designs
from lap_core.learning.experiments.paper import set_up_differences, with_paper_encoders
from lap_core.learning.experiments.runs import Lab, Subject
from lap_core.learning.leaks import leaked_videos
from lap_core.learning.recipes import RecipeSource
from lap_core.learning.teaching import training_videos
from lap_core.learning.training import open_recipe
from lap_core.progress import SILENT, Progress
from lap_core.scoring.dictionaries import Prompts, choose_dictionary
from lap_core.workspace import Workspace
from lap_core.workspace.videos import list_videos

# Each with the recipe that it runs unless told otherwise.
EXPERIMENTS = {
    "main": (designs.main, "default"),
    "ablation": (designs.ablation, "paper"),
    "open-set": (designs.open_set, "default"),
    "cross-dataset": (designs.cross_dataset, "default"),
    "hosts": (designs.hosts, "paper"),
}


@dataclass(frozen=True)
class ExperimentReport:
    tables: dict[str, Table]  # by the stem of their files
    folder: Path


def experiment(
    workspace: Workspace,
    kind: str,
    datasets: str | Sequence[str],
    *,
    recipe: RecipeSource | None = None,
    settings: Mapping[str, object] | None = None,
    seeds: int = 5,
    prompts: Prompts | None = None,
    categories: str | Sequence[str] = (),
    paper_encoders: bool = False,
    output: Path | str | None = None,
    compute: Compute | None = None,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> ExperimentReport:
    """Run one experiment, and write its tables as JSON, CSV, Markdown and LaTeX."""
    if kind not in EXPERIMENTS:
        raise LapError(f"There is no experiment '{kind}'. Choose from {', '.join(EXPERIMENTS)}.")
    if not 1 <= seeds <= 100:
        raise LapError(f"The number of seeds must be 1 to 100, not {seeds}.")
    datasets, categories = (
        [one] if isinstance(one, str) else one for one in (datasets, categories)
    )
    design, usual_recipe = EXPERIMENTS[kind]
    chosen, _ = open_recipe(recipe or usual_recipe, settings)
    if not isinstance(chosen, Recipe):
        raise LapError(
            "The paper's tables are for weakly supervised recipes. For 'one-class', use "
            "`lap train` and then `lap evaluate --anticipation`."
        )
    dictionary = choose_dictionary(workspace, prompts)
    subjects = [_subject(workspace, name, progress) for name in dict.fromkeys(datasets)]
    compute = compute or Compute()
    with open_executor(cluster, compute) as executor:
        if paper_encoders:
            subjects = [
                with_paper_encoders(workspace, each, compute, progress, executor)
                for each in subjects
            ]
        lab = Lab(
            workspace, chosen, dictionary, seeds, tuple(categories), progress, executor, compute
        )
        tables = design(lab, subjects)
    set_up = [
        f"In percent: mean ± standard deviation over {seeds} seeds. Recipe '{chosen.base}', head "
        f"'{chosen.head}', dictionary '{dictionary.name}' (version {dictionary.version})."
    ]
    set_up += filter(None, (set_up_differences(subject, chosen) for subject in subjects))
    for subject in subjects:
        if leaked := ", ".join(
            each.name for each in leaked_videos(workspace, subject.videos, None)
        ):
            set_up.append(f"Training sees these test videos of '{subject.name}' too: {leaked}.")
    tables = {stem: replace(t, notes=[*set_up, *t.notes]) for stem, t in tables.items()}
    identity = fingerprint(list(datasets), set_up, chosen.model_dump(), list(categories))[:8]
    folder = Path(output or workspace.root / "experiments" / f"{kind}-{identity}")
    for stem, table in tables.items():
        forms = table.to_json(), table.to_csv(), table.to_markdown(), table.to_latex()
        for suffix, text in zip(("json", "csv", "md", "tex"), forms, strict=True):
            with atomic(folder / f"{stem}.{suffix}") as partial:
                partial.write_text(text, "utf-8")
    return ExperimentReport(tables, folder)


def _subject(workspace: Workspace, dataset: str, progress: Progress) -> Subject:
    videos = list_videos(workspace, dataset)
    in_full(
        workspace, [*training_videos(videos), *(v for v in videos if v.split == TEST)], progress
    )
    return Subject(dataset, list_videos(workspace, dataset))
