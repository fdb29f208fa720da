"""`lap add` on ucf-20 against the plain pipeline, and what the speed costs.

The plain pipeline is decord with transformers in fp32, on the middle frame of every snippet, in
batches of 16. Both sides have their model loaded. Ours also computes motion and thumbnails.
What int8 costs is measured on those same middle frames.
"""

from pathlib import Path
from typing import Any

import numpy as np

import lap_core
from benchmarks.common import FOOTAGE, Figures, scratch_workspace, timed
from lap_core.encoders.image_text import DEFAULT_ENCODER
from lap_core.encoders.vectors import unit
from lap_core.library.adding import prepare_encoder
from lap_core.timeline import Array

SPEED_UPS = {"speed_up": "Fast pass, against the plain pipeline"}


def measure() -> Figures:
    from transformers import AutoImageProcessor, AutoModel

    model = AutoModel.from_pretrained(DEFAULT_ENCODER).eval()
    processor = AutoImageProcessor.from_pretrained(DEFAULT_ENCODER)
    with scratch_workspace() as workspace:
        prepare_encoder(workspace, "ucf-20").pictures()
        _, ours_s = timed(lambda: lap_core.add(workspace, [FOOTAGE / "ucf-20"], "ucf-20"))
        _, again_s = timed(lambda: lap_core.add(workspace, [FOOTAGE / "ucf-20"], "ucf-20"))
        report = lap_core.add(workspace, [FOOTAGE / "ucf-20"], "ucf-20", every_snippet=True)
        sources = [Path(str(video.source)) for video in report.videos]
        plain, plain_s = timed(lambda: [_plain(source, model, processor) for source in sources])
        files = [workspace.root / video.streams["visual"].file for video in report.videos]
        cosines = (unit(np.concatenate([np.load(f) for f in files])) * np.concatenate(plain)).sum(1)
        ours = lap_core.evaluate(workspace, "ucf-20").metrics
        for file, embeddings in zip(files, plain, strict=True):
            np.save(file, embeddings)
        exact = lap_core.evaluate(workspace, "ucf-20").metrics
    return {
        "snippets_per_s": len(cosines) / ours_s,
        "plain_snippets_per_s": len(cosines) / plain_s,
        "speed_up": plain_s / ours_s,
        "adding_again_s": again_s,
        "median_cosine": float(np.median(cosines)),
        "first_percentile_cosine": float(np.percentile(cosines, 1)),
        "auc": ours.auc or 0,
        "plain_auc": exact.auc or 0,
        "auc_per_video": ours.auc_per_video or 0,
        "plain_auc_per_video": exact.auc_per_video or 0,
    }


def _plain(source: Path, model: Any, processor: Any) -> Array:
    import decord
    import torch

    reader = decord.VideoReader(str(source))
    middles = [min(start + 8, len(reader) - 1) for start in range(0, len(reader), 16)]
    rows = []
    for first in range(0, len(middles), 16):
        frames = list(reader.get_batch(middles[first : first + 16]).asnumpy())
        with torch.inference_mode():
            inputs = processor(images=frames, return_tensors="pt")
            rows.append(model.get_image_features(**inputs).pooler_output.numpy())
    return unit(np.concatenate(rows))
