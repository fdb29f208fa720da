"""A generated library of UCF-Crime's size: random embeddings in the default encoder's space."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from sqlalchemy import select

import lap_core
from lap_core.encoders.image_text import DEFAULT_ENCODER, open_encoder
from lap_core.encoders.vectors import unit
from lap_core.timeline import Array
from lap_core.workspace.summaries import outdate
from lap_core.workspace.tables import VideoRow

VIDEOS, SNIPPETS, WIDTH = 1_900, 860_000, 768
_NINE_HOURS = 9 * 3600 * 30 // 16
_TEST_VIDEOS, _EVENT_EVERY, _EVENT_SNIPPETS = 290, 400, 8


def fill(
    workspace: lap_core.Workspace,
    folder: Path,
    *,
    with_events: bool = False,
    videos: int = VIDEOS,
    snippets: int = SNIPPETS,
) -> None:
    """`video-0` lasts nine hours, or less in proportion, and the others share what remains."""
    longest, first_test = (
        _NINE_HOURS * snippets // SNIPPETS,
        videos - videos * _TEST_VIDEOS // VIDEOS,
    )
    rng = np.random.default_rng(0)
    counts = 1 + rng.multinomial(snippets - longest - videos + 1, rng.dirichlet([2] * (videos - 1)))
    rows = unit(rng.standard_normal((2 * _NINE_HOURS, WIDTH), np.float32)).astype(np.float16)
    if with_events:
        _plant_events(rows, rng)
    features = folder / "features" / "visual"
    features.mkdir(parents=True)
    (features / "stream.json").write_text(f'{{"encoder": "{DEFAULT_ENCODER}", "rows": "snippets"}}')
    labels = ["video,label,split,start_frame,end_frame"]
    for number, count in enumerate([longest, *counts]):
        start = rng.integers(_NINE_HOURS)
        np.save(features / f"video-{number}.npy", rows[start : start + count])
        is_normal, is_test = number % 2, number >= first_test
        label, split = "normal" if is_normal else "Fire", "test" if is_test else "train"
        truth = f"0,{count * 4}" if is_test and not is_normal else ","
        labels.append(f"video-{number},{label},{split},{truth}")
    (folder / "labels.csv").write_text("\n".join(labels))
    lap_core.add(workspace, [folder], "large")


def _plant_events(rows: Array, rng: np.random.Generator) -> None:
    """Noise matches no prompt, so short stretches are turned towards one each."""
    prompts = open_encoder(DEFAULT_ENCODER).embed_sentences(
        lap_core.load_dictionary("default").texts
    )
    for start in range(0, len(rows), _EVENT_EVERY):
        stretch = rows[start : start + _EVENT_SNIPPETS]
        stretch[:] = unit(stretch + rng.uniform(0.3, 0.6) * rng.choice(prompts))


def grow(workspace: lap_core.Workspace, originals: int, count: int, *, own_files: bool) -> None:
    """Repeat the first videos until there are `count`. Shared files share their pages in memory."""
    with workspace.write() as session:
        rows = session.execute(select(VideoRow.__table__).order_by(VideoRow.id)).mappings().all()
        for number in range(len(rows), count):
            row, name = rows[number % originals], f"video-{number}"
            visual = original = row["streams"]["visual"]
            if own_files:
                visual = replace(original, file=f"features/{name}.npy")
                shutil.copyfile(workspace.root / original.file, workspace.root / visual.file)
            own = {"id": None, "path": name, "name": name, "stem": name, "content_key": name}
            session.add(copy := VideoRow(**{**row, **own, "streams": {"visual": visual}}))
            outdate(session, copy)
    os.sync()  # or writing them out would slow what is timed
