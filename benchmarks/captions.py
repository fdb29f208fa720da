"""The caption pass on `ucf-20`, against fp32 `generate` on every snippet, and what it costs.

Both baselines are timed on a sample of frames, with the same instruction and token limit, and with
the key-value cache on, which the model's own settings turn off. `stock` tiles each frame as the
model's processor does; `untiled` does not. The AUC is that of the caption score on every fourth
video by name.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lap_core
from benchmarks.common import FOOTAGE, Figures, figure, scratch_workspace, timed, workspace_with
from lap_core.encoders.captioner import MAX_NEW_TOKENS, instruction_for, open_captioner
from lap_core.encoders.checkpoints import locate
from lap_core.ingest.captions import DEFAULT_CAPTIONER
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Scaler
from lap_core.timeline import Array


def measure() -> Figures:
    files = sorted((FOOTAGE / "ucf-20").glob("*.mp4"))
    with scratch_workspace() as workspace:
        videos = lap_core.add(workspace, files, "all").videos
        open_captioner(locate(DEFAULT_CAPTIONER), lap_core.Compute())
        report, ours_s = timed(lambda: lap_core.caption(workspace, "all"))
        pictures = [_first_picture(file) for file in files[:4]]
        stock_s, untiled_s = _baseline_s(pictures[:1], True), _baseline_s(pictures, False)
    workspace, aucs = workspace_with(), []
    lap_core.add(workspace, files[::4], "five")
    for every_snippet in (False, True):
        lap_core.caption(workspace, "five", lap_core.CaptionPass(every_snippet=every_snippet))
        aucs.append(figure(lap_core.evaluate(workspace, "five", psi="captions").metrics, "auc"))
    snippets = sum(-(-video.frames // 16) for video in videos)
    return {
        "snippets": snippets,
        "captions": report.captions,
        "pass_s": ours_s,
        "stock_s_per_caption": stock_s,
        "untiled_s_per_caption": untiled_s,
        "speed_up_over_stock": snippets * stock_s / ours_s,
        "speed_up_over_untiled": snippets * untiled_s / ours_s,
        "auc": aucs[0],
        "auc_with_every_snippet": aucs[1],
    }


def _first_picture(file: Path) -> Array:
    footage = open_footage(file)
    size = footage.geometry.width, footage.geometry.height
    return Scaler(footage.geometry, size)(next(footage.scan()))


def _baseline_s(pictures: list[Array], tiled: bool) -> float:
    from transformers import AutoModelForImageTextToText, AutoProcessor

    processor = AutoProcessor.from_pretrained(DEFAULT_CAPTIONER)
    model: Any = AutoModelForImageTextToText.from_pretrained(DEFAULT_CAPTIONER, dtype="float32")
    processor.image_processor.do_image_splitting = tiled

    def describe(picture: Array) -> object:
        inputs = processor(images=[picture], text=instruction_for(processor), return_tensors="pt")
        return model.generate(**inputs, max_new_tokens=MAX_NEW_TOKENS, use_cache=True)

    return float(np.mean([timed(partial(describe, picture))[1] for picture in pictures]))
