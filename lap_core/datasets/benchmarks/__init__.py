"""Reads published benchmarks in their own layouts, with videos, published features or both."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.benchmarks import shanghaitech, tad, ucf_crime, xd_violence
from lap_core.datasets.benchmarks.download import Download
from lap_core.datasets.entries import Entry, Listing
from lap_core.datasets.features import FeatureFiles
from lap_core.errors import LapError
from lap_core.wording import counted

# Each reader says what the benchmark's lists say, by video name.
FORMATS: dict[str, Callable[[Download], dict[str, Annotation]]] = {
    "ucf-crime": ucf_crime.read,
    "xd-violence": xd_violence.read,
    "tad": tad.read,
    "shanghaitech": shanghaitech.read,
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
    listing = Listing()
    download = Download(root, features, listing)
    annotations = FORMATS[name.casefold()](download)
    only_text = all(kinds.keys() == {"text"} for kinds in download.features.values())
    for video, annotation in annotations.items():
        streams = {
            kind if kind == "text" else stream or kind: FeatureFiles(
                files, encoder=None if kind == "text" and not only_text else encoder
            )
            for kind, files in download.features.get(video, {}).items()
        }
        source = download.footage.get(video)
        if source and source.is_file():
            annotation = replace(annotation, fps=None)  # a file has its own timestamps
        if source or streams:
            path = source.relative_to(download.root).as_posix() if source else video
            listing.entries.append(Entry(path, source, annotation, streams))
    if not listing.entries:
        raise LapError(
            f"{root} holds neither videos nor .npy features of the {len(annotations):,} videos in "
            f"the {name} lists, such as '{next(iter(annotations), '')}'."
        )
    if missing := len(annotations) - len(listing.entries):
        listing.notes.append(f"No files were found for {counted(missing, 'listed video')}.")
    if unlisted := sorted(download.names - annotations.keys()):
        listing.notes.append(
            f"Left out, since no list has them: {counted(len(unlisted), 'video')}, such as "
            f"{unlisted[0]}."
        )
    return listing
