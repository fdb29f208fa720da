"""Adds footage to a dataset."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from lap_core.datasets.benchmarks import read_benchmark
from lap_core.datasets.entries import Entry, Listing
from lap_core.datasets.folder import find_videos
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder, open_encoder
from lap_core.errors import LapError
from lap_core.progress import SILENT, Progress
from lap_core.timeline import SNIPPET_FRAMES
from lap_core.wording import counted
from lap_core.workflows.analyse import Analyser
from lap_core.workflows.batch import analyse_all
from lap_core.workflows.estimate import announce_cost
from lap_core.workflows.executors import LOCAL, Executor, open_executor
from lap_core.workflows.imported import Importer
from lap_core.workflows.matching import encoder_of, picture_scorer
from lap_core.workflows.skim import refine, skim_all
from lap_core.workflows.skim.passes import Skimmer
from lap_core.workspace import Workspace
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.tables import Video
from lap_core.workspace.videos import (
    Content,
    dataset_videos,
    embedded_video,
    fill_splits,
    joined_video,
    list_videos,
    record_videos,
)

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
    paths: Iterable[Path | str],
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
    listing = find_videos(paths, pattern)
    options = FastPass(encoder, compute, every_snippet, skim)
    with open_executor(cluster, compute) as executor:
        return add_listing(workspace, listing, dataset, options, assign_splits, executor, progress)


def import_benchmark(
    workspace: Workspace,
    benchmark: str,
    root: Path | str,
    dataset: str,
    *,
    features: Path | None = None,
    stream: str | None = None,
    features_encoder: str | None = None,
    fast_pass: FastPass | None = None,
    cluster: str | None = None,
    progress: Progress = SILENT,
) -> AddReport:
    """Add a benchmark in its own layout. Features also join videos that were added earlier."""
    listing = read_benchmark(benchmark, Path(root), features, stream, features_encoder)
    options = fast_pass or FastPass()
    with open_executor(cluster, options.compute) as executor:
        return add_listing(workspace, listing, dataset, options, True, executor, progress)


def add_listing(
    workspace: Workspace,
    listing: Listing,
    dataset: str,
    fast_pass: FastPass,
    assign_splits: bool,
    executor: Executor,
    progress: Progress,
) -> AddReport:
    check_name(dataset, "dataset")
    intake = _Intake(workspace, dataset, listing)
    if with_footage := [entry for entry in listing.entries if entry.source]:
        analyser, skim = _analyser(workspace, dataset, fast_pass, progress), fast_pass.skim
        announce_cost(analyser, with_footage, progress, skim=skim, is_local=executor is LOCAL)
        analyse = skim_all if skim else analyse_all
        with closing(analyse(analyser, with_footage, progress, executor)) as outcomes:
            for entry, content in outcomes:
                if isinstance(content, LapError):
                    listing.problems.append(str(content))
                else:
                    intake.take([(entry, content)])
        if skim:
            listing.problems += refine(workspace, analyser, intake.videos(), progress, executor)
    if without := [entry for entry in listing.entries if not entry.source]:
        progress.begin(f"Importing {counted(len(without), 'video')}", len(without))
        for start in range(0, len(without), _ENTRIES_PER_COMMIT):
            chunk = without[start : start + _ENTRIES_PER_COMMIT]
            intake.take([(entry, intake.earlier_footage(entry)) for entry in chunk])
            progress.advance(len(chunk))
    if intake.added and assign_splits and (count := fill_splits(workspace, dataset)):
        listing.notes.append(f"A split was chosen for {counted(count, 'labelled video')}.")
    videos = intake.videos()
    if skimmed := sum(bool(video.skimmed) for video in videos):
        listing.notes.append(
            f"Brief events can be missing from {counted(skimmed, 'skimmed video')}. To analyse "
            "one in full, add it again without skimming."
        )
    return AddReport(videos, listing.problems, listing.notes)


def _analyser(
    workspace: Workspace, dataset: str, options: FastPass, progress: Progress
) -> Analyser:
    if options.skim and options.every_snippet:
        raise LapError("A skim cannot embed every snippet. Choose one of the two.")
    encoder = prepare_encoder(workspace, dataset, options.encoder, options.compute, progress)
    return (Skimmer if options.skim else Analyser)(workspace.root, encoder, options.every_snippet)


class _Intake:
    """Checks each video against its truth and side files, and records those that pass."""

    def __init__(self, workspace: Workspace, dataset: str, listing: Listing) -> None:
        self._workspace, self._dataset, self._listing = workspace, dataset, listing
        has_side_files = any(entry.features or not entry.source for entry in listing.entries)
        earlier = dataset_videos(workspace, dataset) if has_side_files else []
        self._importer = Importer(workspace.root, earlier, listing.entries)
        self._earlier: dict[str, list[Video]] = defaultdict(list)
        for video in earlier:
            self._earlier[video.stem].append(video)
        self.added: set[int] = set()

    def videos(self) -> list[Video]:
        """Read anew, since names and splits may change as later videos arrive."""
        videos = list_videos(self._workspace, self._dataset) if self.added else []
        return [video for video in videos if video.id in self.added]

    def earlier_footage(self, entry: Entry) -> Content | None:
        """What is known of the video that this entry only adds features, captions or labels to."""
        video = joined_video(self._earlier[entry.stem], entry)
        if video is None or (not video.source and entry.annotation.frames):
            return None
        computed = {name: each for name, each in video.streams.items() if "rows" not in each}
        return Content(
            video.content_key, video.frames, video.duration_s, None, computed, fps=video.fps
        )

    def take(self, found: list[tuple[Entry, Content | None]]) -> None:
        passed = []
        for entry, footage in found:
            try:
                content = self._importer.content(entry, footage)
                self._check_truth(entry, content)
            except LapError as error:
                self._listing.problems.append(str(error))
                continue
            passed.append((entry, content))
            if content.damage:
                self._listing.notes.append(f"{entry.path} is {content.damage}.")
        if passed:
            self.added |= {v.id for v in record_videos(self._workspace, self._dataset, passed)}

    def _check_truth(self, entry: Entry, content: Content) -> None:
        """An event may run past the end, but one that starts there belongs to another video."""
        if content.damage:
            return
        length = f"{content.frames} frames ({content.duration_s:.1f} s)"
        has = f"{entry.path} was left out: it has {length}"
        stated = entry.annotation.frames
        if stated and abs(stated - content.frames) > SNIPPET_FRAMES:
            raise LapError(
                f"{has}, but its truth is for {stated}. Check that they belong together."
            )
        if any(mark["start_frame"] >= content.frames for mark in entry.annotation.marks or []):
            raise LapError(f"{has}, but a mark starts after that. Correct its row.")
        for event in entry.annotation.events or []:
            if event["start"] >= (content.duration_s if event["unit"] == "s" else content.frames):
                raise LapError(
                    f"{has}, but an event starts at {event['start']:g} ({event['unit']}). "
                    "Correct its truth."
                )


def check_name(name: str, kind: str) -> None:
    if not (0 < len(name) <= 100 and name.isprintable() and name == name.strip()):
        raise LapError(
            f"'{name}' cannot name a {kind}. Use 1 to 100 characters, with no space at either end."
        )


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
    picture_scorer(encoder, current_dictionary(workspace), progress)
    return encoder
