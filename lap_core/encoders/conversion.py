"""Converts an image tower for the CPU once, and keeps a result only if it agrees with PyTorch."""

import json
import platform
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.openvino_runtime import CompiledTower, ov
from lap_core.encoders.quantise import generated_pictures, quantise
from lap_core.encoders.vectors import unit
from lap_core.files import atomic, cache_dir
from lap_core.progress import Progress

if TYPE_CHECKING:
    from lap_core.encoders.towers import Towers

_RECIPE = 3  # raise when the converted graph changes
_MIN_COSINE = 0.99
_CALIBRATION_PICTURES, _CHECK_PICTURES = 16, 6


def converted_tower(
    checkpoint: Checkpoint, towers: Callable[[], Towers], *, int8: bool, progress: Progress
) -> CompiledTower | None:
    """The converted tower, or None if this model does not convert faithfully on this processor."""
    # The verdict holds for one processor: each adds up its products in its own way.
    processor = ov.Core().get_property("CPU", "FULL_DEVICE_NAME") or platform.machine()
    machine = "".join(filter(str.isalnum, processor))
    kind = "int8" if int8 else "float"
    folder = cache_dir() / "converted" / f"{checkpoint.revision}-{kind}-{_RECIPE}-{machine}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not folder.exists():
            with atomic(folder) as partial:
                partial.mkdir()
                loaded = towers()
                progress.begin(f"Converting {checkpoint.name} for this processor (once)", 4)
                if refusal := _convert(loaded, partial, int8, progress):
                    progress.log(f"{checkpoint.name} will not run converted to {kind}: {refusal}.")
                (partial / "verdict.json").write_text(json.dumps({"refusal": refusal}))
        model = folder / "model.xml"
        return CompiledTower(model, is_int8=int8) if model.exists() else None


def _convert(towers: Towers, folder: Path, int8: bool, progress: Progress) -> str | None:
    """Save the model in `folder`, or return the reason why it must not be used."""
    size = towers.image.size
    try:
        model = _trace(towers)
    except OSError, MemoryError:  # they say nothing of the model, so they must not be its verdict
        raise
    except Exception as error:  # tracing runs the model's own code, which may raise anything
        return f"OpenVINO cannot trace it ({type(error).__name__})"
    progress.advance()
    if int8:
        model = quantise(model, np.stack(list(generated_pictures(size, _CALIBRATION_PICTURES, 0))))
    progress.advance()
    pictures = np.stack(list(generated_pictures(size, _CHECK_PICTURES, seed=1)))
    expected = unit(towers.embed_pictures(pictures, "fp32"))
    cosine = np.median((unit(CompiledTower(model)(pictures)) * expected).sum(axis=1))
    progress.advance()
    if not cosine >= _MIN_COSINE:
        return f"its embeddings would agree with fp32 to a cosine of only {cosine:.3f}"
    ov.save_model(model, folder / "model.xml", compress_to_fp16=False)
    progress.advance()
    return None


def _trace(towers: Towers) -> Any:
    import torch

    width, height = towers.image.size
    example = torch.zeros(1, height, width, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.export.export(towers.image, (example,))
        return ov.convert_model(program, input=list(example.shape))
