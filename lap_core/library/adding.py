"""Adds footage to a dataset."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

from lap_core.datasets.benchmarks import read_benchmark
from lap_core.datasets.entries import Entry
from lap_core.datasets.folder import Paths, find_videos
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.errors import LapError
from lap_core.executors import LOCAL, Executor, open_executor
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.batch import analyse_all
from lap_core.ingest.estimate import announce_cost
from lap_core.ingest.intake import Intake
from lap_core.ingest.readings import FULL_PASS
from lap_core.ingest.skim import skim_all
from lap_core.ingest.skim.passes import Skim
from lap_core.ingest.streams import encoder_of
from lap_core.library.closer_look import refine
from lap_core.progress import SILENT, Progress
from lap_core.scoring.matching import picture_matcher
from lap_core.wording import counted
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.records import Video
from lap_core.workspace.videos import embedded_video, id_of_dataset

_ENTRIES_PER_COMMIT = 100


@dataclass(frozen=True)
class FastPass:
    encoder: str | None = None
    compute: Compute | None = None
    every_snippet: bool = False
    skim: bool = False


@dataclass
class AddReport:
    videos: list[Video] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # files and rows that were left out
    notes: list[str] = field(default_factory=list)


def add(
    workspace: Workspace,
    paths: Paths,
    dataset: str,
    *,
    pattern: str | None = None,
    encoder: str | None = None,
    compute: Compute | None = None,
    every_snippet: bool = False,
    skim: bool = False,
    assign_splits: bool = True,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> AddReport:
    """Add videos or dataset folders and run the fast pass. Each video is saved as it finishes.

    `pattern` reads camera and start from file names, as in `{camera}_%Y-%m-%d_%H-%M-%S`.
    `skim` reads a few keyframes, and only the most suspect moments in full.
    `cluster` is the address of a Ray cluster to run it on.
    """
    dataset_id = id_of_dataset(workspace, dataset)
    intake = Intake(workspace, dataset, dataset_id, find_videos(paths, pattern))
    options = FastPass(encoder, compute, every_snippet, skim)
    with open_executor(cluster, compute) as executor:
        return _add_listing(intake, options, assign_splits, executor, progress)


def import_benchmark(
    workspace: Workspace,
    benchmark: str,
    root: Path | str,
    dataset: str,
    *,
    features: Path | str | None = None,
    stream: str | None = None,
    features_encoder: str | None = None,
    fast_pass: FastPass | None = None,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> AddReport:
    """Add a benchmark in its own layout. Features also join videos that were added earlier."""
    dataset_id = id_of_dataset(workspace, dataset)
    listing = read_benchmark(
        benchmark, Path(root), Path(features) if features else None, stream, features_encoder
    )
    intake = Intake(workspace, dataset, dataset_id, listing)
    options = fast_pass or FastPass()
    with open_executor(cluster, options.compute) as executor:
        return _add_listing(intake, options, True, executor, progress)


def _add_listing(
    intake: Intake,
    fast_pass: FastPass,
    assign_splits: bool,
    executor: Executor,
    progress: Progress,
) -> AddReport:
    listing = intake.listing
    with closing(intake):
        if with_footage := intake.with_footage():
            _add_footage(intake, with_footage, fast_pass, executor, progress)
        if without := [entry for entry in listing.entries if not entry.source]:
            progress.begin(f"Importing {counted(len(without), 'video')}", len(without))
            for chunk in batched(without, _ENTRIES_PER_COMMIT, strict=False):
                intake.take([(entry, intake.earlier_footage(entry)) for entry in chunk])
                progress.advance(len(chunk))
    if assign_splits and (count := intake.fill_splits()):
        listing.notes.append(f"A split was chosen for {counted(count, 'labelled video')}.")
    videos = intake.videos()
    if skimmed := sum(bool(video.skimmed) for video in videos):
        listing.notes.append(
            f"Brief events can be missing from {counted(skimmed, 'skimmed video')}. To analyse "
            "one in full, add it again without skimming."
        )
    return AddReport(videos, listing.problems, listing.notes)


def _add_footage(
    intake: Intake, entries: list[Entry], options: FastPass, executor: Executor, progress: Progress
) -> None:
    if options.skim and options.every_snippet:
        raise LapError("A skim cannot embed every snippet. Choose one of the two.")
    workspace, problems = intake.workspace, intake.listing.problems
    encoder = prepare_encoder(
        workspace, intake.dataset_name(), options.encoder, options.compute, progress
    )
    analyse = skim_all if options.skim else analyse_all
    reading = Skim() if options.skim else FULL_PASS
    analyser = Analyser(
        workspace.root, encoder, Sampling.chosen(every_snippet=options.every_snippet), reading
    )
    announce_cost(analyser, entries, progress, skim=options.skim, is_local=executor is LOCAL)
    with closing(analyse(analyser, entries, progress, executor)) as outcomes:
        for entry, content in outcomes:
            if isinstance(content, LapError):
                problems.append(str(content))
            else:
                intake.take([(entry, content)])
    if options.skim:
        problems += refine(workspace, analyser, intake.videos(), progress, executor)


def prepare_encoder(
    workspace: Workspace,
    dataset: str,
    name: str | None = None,
    compute: Compute | None = None,
    progress: Progress = SILENT,
) -> ImageTextEncoder:
    """The dataset's encoder, with the prompts embedded so that each video is scored at once."""
    earlier = embedded_video(workspace, dataset)
    if earlier:
        encoder = encoder_of(earlier.streams["visual"], name, compute, progress)
    else:
        encoder = open_encoder(name, compute, progress)
    picture_matcher(encoder, current_dictionary(workspace), progress)
    return encoder
