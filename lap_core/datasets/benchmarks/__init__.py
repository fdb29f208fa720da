"""Reads published benchmarks in their own layouts, with videos, published features or both."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.benchmarks import (
    avenue,
    iitb_corridor,
    nwpu_campus,
    shanghaitech,
    tad,
    ucf_crime,
    xd_violence,
)
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.entries import Entry, Listing
from lap_core.datasets.features import FeatureFiles
from lap_core.errors import LapError
from lap_core.wording import counted


@dataclass(frozen=True)
class Format:
    read: Callable[[Download], dict[str, Annotation]]  # what the lists say, by video name
    fps: float  # for images and features; a video file has its own timestamps
    scene_of: Callable[[str], str | None] = lambda _: None
    places: Mapping[str, str] = field(default_factory=dict)  # see Download


def _before_underscore(name: str) -> str:
    return PurePosixPath(name).name.partition("_")[0]


FORMATS = {
    "ucf-crime": Format(ucf_crime.read, 30),
    "xd-violence": Format(xd_violence.read, 24),
    "tad": Format(tad.read, 25),
    "shanghaitech": Format(shanghaitech.read_weakly_supervised, 24, _before_underscore),
    "shanghaitech-one-class": Format(shanghaitech.read_one_class, 24, _before_underscore),
    "shanghaitech-sd": Format(shanghaitech.read_scene_dependent, 24, _before_underscore),
    "avenue": Format(avenue.read, 25, lambda _: "avenue", avenue.PLACES),
    "iitb-corridor": Format(iitb_corridor.read, 25, lambda _: "corridor", iitb_corridor.PLACES),
    "nwpu-campus": Format(nwpu_campus.read_one_class, 25, _before_underscore, nwpu_campus.PLACES),
    "nwpu-campus-weak": Format(
        nwpu_campus.read_weakly_supervised, 25, _before_underscore, nwpu_campus.PLACES
    ),
}


def read_benchmark(
    name: str,
    root: Path,
    features: Path | None = None,
    stream: str | None = None,
    encoder: str | None = None,
) -> Listing:
    """`features` is a folder outside `root`. `stream` and `encoder` name its visual features.

    If it holds only caption embeddings, `encoder` names theirs, which lets them feed Ψ.
    """
    if name.casefold() not in FORMATS:
        raise LapError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    layout, listing = FORMATS[name.casefold()], Listing()
    download = Download(root, features, listing, layout.places)
    annotations = layout.read(download)
    only_text = all(kinds.keys() == {"text"} for kinds in download.features.values())
    for video, annotation in annotations.items():
        streams = {
            kind if kind == "text" else stream or kind: FeatureFiles(
                files, encoder=None if kind == "text" and not only_text else encoder
            )
            for kind, files in download.features.get(video, {}).items()
        }
        source = download.footage.get(video)
        fps = None if source and source.is_file() else layout.fps
        annotation = replace(annotation, scene=layout.scene_of(video), fps=fps)
        if source or streams:
            path = source.relative_to(download.root).as_posix() if source else video
            listing.entries.append(Entry(path, source, annotation, streams))
    if not listing.entries:
        raise LapError(
            f"{root} holds neither videos nor .npy features of the {len(annotations):,} videos in "
            f"the {name} lists, such as '{next(iter(annotations), '')}'."
        )
    if missing := [video for video in annotations if video not in download.names]:
        listing.notes.append(
            f"No files were found for {counted(len(missing), 'listed video')}, such as "
            f"{missing[0]}."
        )
    if unlisted := sorted(download.names - annotations.keys()):
        listing.notes.append(
            f"Left out, since no list has them: {counted(len(unlisted), 'video')}, such as "
            f"{unlisted[0]}."
        )
    return listing
