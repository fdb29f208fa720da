"""Trains and evaluates over several seeds, and remembers each run by all that went into it."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from lap_core.detection.plugins import plugin_versions
from lap_core.detection.recipe import Recipe
from lap_core.detection.training import TRAINING_STAGE, TRAINING_VERSION
from lap_core.encoders.compute import Compute
from lap_core.encoders.sentences import sentence_encoder_name
from lap_core.errors import LapError
from lap_core.evaluation.metrics import compute_metrics
from lap_core.evaluation.tables import Figure
from lap_core.executors import Executor, Task
from lap_core.fingerprints import fingerprint
from lap_core.ingest.resampling import resampled
from lap_core.learning.evaluating import videos_to_test
from lap_core.learning.teaching import data_version, training_videos
from lap_core.learning.truth import against_truth
from lap_core.learning.weak import fit_detector, sampling_for
from lap_core.progress import Progress
from lap_core.scoring.factory import scorer_of
from lap_core.scoring.live_prompts import LivePrompts
from lap_core.scoring.runs import timelines_of
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.prompt_score import METHOD_VERSION
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.derived import recall, remember
from lap_core.workspace.records import Json, Video
from lap_core.workspace.timelines import INDEX_FILE, content_folder, seconds_file

_MOST_SEEDS_AT_ONCE = 5  # each holds its own table of features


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
    executor: Executor
    compute: Compute

    def run(
        self,
        source: Subject,
        trials: Sequence[tuple[Subject, Dictionary]],
        recipe: Recipe,
        dictionary: Dictionary,
        title: str,
    ) -> list[Results]:
        """Train once per seed, and evaluate on each trial's test split with its dictionary."""
        plugins, dataset = plugin_versions(recipe.plugins), source.videos[0].dataset
        # The encoder is settled here, since a worker has another environment.
        dataset = replace(dataset, sentence_encoder=sentence_encoder_name(dataset.sentence_encoder))
        training = fingerprint(
            (TRAINING_VERSION, METHOD_VERSION),
            recipe.model_dump(),
            plugins,
            dictionary.version,
            data_version(source.training),
            dataset.sentence_encoder,
        )
        tests = [(data_version(t.test), [v.events for v in t.test], d.version) for t, d in trials]
        keys = [
            [f"run/{fingerprint(training, seed, test)}" for test in tests]
            for seed in range(self.seeds)
        ]
        found = recall(self.workspace, {key: "" for each in keys for key in each})
        if missing := [seed for seed, each in enumerate(keys) if not found.keys() >= set(each)]:
            tested = [(target.test, prompts) for target, prompts in trials]
            taught = [replace(video, dataset=dataset) for video in source.training]
            root = self.workspace.root  # a cluster's worker gets streams, and no footage
            if sampling := sampling_for(root, source.name, taught, recipe):
                taught = resampled(root, taught, sampling, self.progress)
                tested = [(resampled(root, v, sampling, self.progress), d) for v, d in tested]
            set_up = _SetUp(source.name, taught, tested, recipe, dictionary, plugins)
            for seed, measured in self._measure(set_up, missing, title):
                new = dict(zip(keys[seed], measured, strict=True))
                remember(self.workspace, {key: ("", value) for key, value in new.items()})
                found |= new
        return [Results([found[key] for key in column]) for column in zip(*keys, strict=True)]

    def run_within(
        self, subject: Subject, title: str, dictionary: Dictionary | None = None, **settings: object
    ) -> Results:
        """Train and evaluate on one dataset, with changes to the recipe."""
        dictionary, recipe = dictionary or self.dictionary, self.recipe.with_settings(**settings)
        title = f"{subject.name}, {title}"
        return self.run(subject, [(subject, dictionary)], recipe, dictionary, title)[0]

    def _measure(
        self, set_up: _SetUp, seeds: list[int], title: str
    ) -> Iterator[tuple[int, list[Json]]]:
        root = self.workspace.root
        files, steps = set_up.files(root), set_up.recipe.steps
        measure, prepare = partial(set_up.measure, self.compute), partial(_at_once, self.compute)
        tasks = {Task(f"{title}, seed {n}", partial(measure, n), steps, files): n for n in seeds}
        stage = f"{title}: {counted(len(seeds), 'seed')}"
        finished = self.executor.run(root, stage, prepare, list(tasks), self.progress)
        with closing(finished):
            for task, measured in finished:
                if isinstance(measured, LapError):
                    raise measured
                yield tasks[task], measured


@dataclass(frozen=True)
class _SetUp:
    """All that a run needs besides its seed."""

    dataset: str
    training: list[Video]
    trials: list[tuple[list[Video], Dictionary]]
    recipe: Recipe
    dictionary: Dictionary
    plugins: dict[str, str]

    def measure(self, compute: Compute, seed: int, root: Path, progress: Progress) -> list[Json]:
        if plugin_versions(self.recipe.plugins) != self.plugins:
            raise LapError(
                f"The code of {', '.join(self.plugins)} is not what this run began with. Run it "
                "again, with the same file on every machine."
            )
        progress = _StepsOnly(progress)
        detector = fit_detector(
            root, self.dataset, self.training, self.recipe, self.dictionary, seed, compute, progress
        )
        measured = []
        for videos, prompts in self.trials:
            scorer = scorer_of(LivePrompts(root, prompts, progress=progress), detector)
            scored = against_truth(root, videos, timelines_of(scorer, videos))
            measured.append(asdict(compute_metrics(scored, resamples=0)))
        return measured

    def files(self, root: Path) -> list[str]:
        """What a run may read. Embedded captions are named after the captions and their encoder."""
        names, folders, captions = set(), set(), set()
        for video in (*self.training, *(each for videos, _ in self.trials for each in videos)):
            names |= {stream.file for stream in video.streams.values()}
            names |= {seconds_file(s) for s in video.streams.values() if s.rows == "seconds"}
            if video.source:
                names.add((content_folder(Path(), video.content_key) / INDEX_FILE).as_posix())
            if video.captions:
                names.add(file := video.captions.file)
                folders.add((root / file).parent)
                captions.add(file.removesuffix(".json"))
        arrays = (path.relative_to(root).as_posix() for f in folders for path in f.glob("*.npy"))
        return sorted(names | {name for name in arrays if name.rpartition("-")[0] in captions})


def _at_once(compute: Compute, _progress: Progress) -> int:
    return min(compute.tasks_at_once(), _MOST_SEEDS_AT_ONCE)


class _StepsOnly(Progress):
    """Seeds share one bar, which counts their training steps. Other stages can still be stopped."""

    def __init__(self, whole: Progress) -> None:
        self._whole, self._is_training = whole, False

    def begin(self, stage: str, total: float | None = None) -> None:
        self._is_training = stage == TRAINING_STAGE

    def advance(self, amount: float = 1) -> None:
        self._whole.advance(amount if self._is_training else 0)

    def log(self, message: str) -> None:
        self._whole.log(message)
