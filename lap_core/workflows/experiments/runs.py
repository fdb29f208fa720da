"""Trains and evaluates over several seeds, and remembers each run by all that went into it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from lap_core.detection.plugins import plugin_versions
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import TRAINING_VERSION
from lap_core.encoders.sentences import sentence_encoder_name
from lap_core.evaluation.metrics import compute_metrics
from lap_core.evaluation.tables import Figure
from lap_core.progress import Progress
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.scoring import METHOD_VERSION
from lap_core.workflows.evaluate import against_truth, videos_to_test
from lap_core.workflows.scorer import Scorer
from lap_core.workflows.teaching import data_version, training_videos
from lap_core.workflows.weak import fit_detector
from lap_core.workspace import Workspace
from lap_core.workspace.derived import fingerprint, recall, remember
from lap_core.workspace.tables import Json, Video


@dataclass(frozen=True)
class Subject:
    name: str
    videos: Sequence[Video]

    @cached_property
    def training(self) -> list[Video]:
        return training_videos(self.videos)

    @cached_property
    def test(self) -> list[Video]:
        return videos_to_test(self.name, self.videos)


@dataclass(frozen=True)
class Results:
    """The metrics of one set-up, per seed."""

    seeds: list[Json]

    def figure(
        self, metric: str, paper: float | None = None, category: str | None = None
    ) -> Figure:
        values = [each[metric].get(category) if category else each[metric] for each in self.seeds]
        return Figure.over_seeds(values, paper)


@dataclass(frozen=True)
class Lab:
    workspace: Workspace
    recipe: Recipe
    dictionary: Dictionary
    seeds: int
    categories: tuple[str, ...]
    progress: Progress

    def run(
        self,
        source: Subject,
        trials: Sequence[tuple[Subject, Dictionary]],
        recipe: Recipe,
        dictionary: Dictionary,
        title: str,
    ) -> list[Results]:
        """Train once per seed, and evaluate on each trial's test split with its dictionary."""
        training = fingerprint(
            (TRAINING_VERSION, METHOD_VERSION),
            recipe.model_dump(),
            plugin_versions(recipe.plugins),
            dictionary.version,
            data_version(source.training),
            sentence_encoder_name(source.videos[0].dataset.sentence_encoder),
        )
        tests = [(data_version(t.test), [v.events for v in t.test], d.version) for t, d in trials]
        by_seed = []
        for seed in range(self.seeds):
            keys = [f"run/{fingerprint(training, seed, test)}" for test in tests]
            found = recall(self.workspace, dict.fromkeys(keys, ""))
            if len(found) < len(set(keys)):
                stage = _Prefixed(self.progress, f"{title}, seed {seed + 1} of {self.seeds}")
                measured = self._measure(source, trials, recipe, dictionary, seed, stage)
                found = dict(zip(keys, measured, strict=True))
                remember(self.workspace, {key: ("", value) for key, value in found.items()})
            by_seed.append([found[key] for key in keys])
        return [Results(list(column)) for column in zip(*by_seed, strict=True)]

    def run_within(
        self, subject: Subject, title: str, dictionary: Dictionary | None = None, **settings: object
    ) -> Results:
        """Train and evaluate on one dataset, with changes to the recipe."""
        dictionary, recipe = dictionary or self.dictionary, self.recipe.with_settings(**settings)
        title = f"{subject.name}, {title}"
        return self.run(subject, [(subject, dictionary)], recipe, dictionary, title)[0]

    def _measure(
        self,
        source: Subject,
        trials: Sequence[tuple[Subject, Dictionary]],
        recipe: Recipe,
        dictionary: Dictionary,
        seed: int,
        progress: Progress,
    ) -> list[Json]:
        root = self.workspace.root
        detector = fit_detector(
            root, source.name, source.training, recipe, dictionary, seed, progress=progress
        )
        measured = []
        for target, prompts in trials:
            scorer = Scorer(root, prompts, detector, progress=progress)
            scorer.prepare(target.test)
            scored = against_truth(root, target.test, scorer.timeline, progress)
            measured.append(asdict(compute_metrics(scored, resamples=0)))
        return measured


class _Prefixed(Progress):
    def __init__(self, whole: Progress, prefix: str) -> None:
        self._whole, self._prefix = whole, prefix

    def begin(self, stage: str, total: float | None = None) -> None:
        self._whole.begin(f"{self._prefix}: {stage}", total)

    def advance(self, amount: float = 1) -> None:
        self._whole.advance(amount)

    def log(self, message: str) -> None:
        self._whole.log(message)
