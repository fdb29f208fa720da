"""A generated library of UCF-Crime's size: random embeddings in the default encoder's space."""

from pathlib import Path

import numpy as np

import lap_core
from lap_core.encoders.image_text import DEFAULT_ENCODER
from lap_core.encoders.vectors import unit

VIDEOS, SNIPPETS, WIDTH = 1_900, 860_000, 768
_NINE_HOURS = 9 * 3600 * 30 // 16


def fill(workspace: lap_core.Workspace, folder: Path) -> None:
    """`video-0` lasts nine hours, and the others share the remaining snippets."""
    rng = np.random.default_rng(0)
    counts = 1 + rng.multinomial(
        SNIPPETS - _NINE_HOURS - VIDEOS + 1, rng.dirichlet([2] * (VIDEOS - 1))
    )
    rows = unit(rng.standard_normal((2 * _NINE_HOURS, WIDTH), np.float32)).astype(np.float16)
    features = folder / "features" / "visual"
    features.mkdir(parents=True)
    (features / "stream.json").write_text(f'{{"encoder": "{DEFAULT_ENCODER}", "rows": "snippets"}}')
    labels = ["video,label,split"]
    for number, count in enumerate([_NINE_HOURS, *counts]):
        start = rng.integers(_NINE_HOURS)
        np.save(features / f"video-{number}.npy", rows[start : start + count])
        labels.append(f"video-{number},{'normal' if number % 2 else 'Fire'},train")
    (folder / "labels.csv").write_text("\n".join(labels))
    lap_core.add(workspace, [folder], "large")
