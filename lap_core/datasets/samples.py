"""Openly licensed real clips, downloaded from their authors when the user asks for them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lap_core.errors import LapError

CREDITS = (
    "Falls and daily activities: the GMDCSA24 dataset by Ekram Alam and others (MIT licence). "
    "Burning house: the FURG fire dataset (CC0). "
    "Cars and people: Intel's sample videos (CC BY 4.0)."
)


@dataclass(frozen=True)
class Sample:
    video: str
    label: str
    licence: str
    size_bytes: int
    sha256: str
    url: str


def sample_clips() -> list[Sample]:
    with Path(__file__).with_name("sample-clips.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [
        Sample(name, label, terms, int(size), *rest) for name, label, terms, size, *rest in rows
    ]


def download_megabytes() -> int:
    return round(sum(sample.size_bytes for sample in sample_clips()) / 1e6)


def write_sample_notes(samples: Sequence[Sample], folder: Path) -> None:
    """Write `labels.csv`, and the credits that the licences ask for."""
    folder.mkdir(parents=True, exist_ok=True)
    labels = "".join(f"{sample.video},{sample.label}\n" for sample in samples)
    (folder / "labels.csv").write_text(f"video,label\n{labels}", "utf-8")
    sources = "".join(f"{each.video}.mp4  {each.licence}  {each.url}\n" for each in samples)
    (folder / "CREDITS.txt").write_text(f"{CREDITS}\n\n{sources}", "utf-8")


def download_sample(sample: Sample, folder: Path) -> Path:
    """Fetch a clip unless it is there already. One with a wrong checksum is never kept."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(sample.url, sample.sha256, f"{sample.video}.mp4", folder))
    except ValueError as error:
        raise LapError(f"{sample.url} does not match its checksum, so it was discarded.") from error
    except OSError as error:
        raise LapError(
            f"Cannot download {sample.url} ({type(error).__name__}). Check the connection and try "
            "again; the clips already fetched are kept."
        ) from error
