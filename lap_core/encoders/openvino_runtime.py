"""Runs an image tower on the CPU with OpenVINO. Other modules import OpenVINO from here."""

import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np

from lap_core.timeline import Array

# OpenVINO reports its use when it is imported, unless its telemetry package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["CompiledTower", "ops", "ov"]

_NAMES = {"bf16": "bf16", "f16": "fp16", "f32": "fp32"}
# Two threads that make a process's first inference together can deadlock, holding the GIL.
_first_inference, _has_inferred = threading.Lock(), threading.Event()


class CompiledTower:
    """One picture per request and one request per group of cores, which beats batching."""

    batch_size = 1

    def __init__(self, model: Any, *, is_int8: bool = False) -> None:
        """`model` is an OpenVINO model, or the path of a saved one."""
        options = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
        if isinstance(model, Path):
            options["CACHE_DIR"] = str(model.parent / "compiled")
        self._compiled = ov.Core().compile_model(model, "CPU", options)
        self._local = threading.local()
        _, height, width, _ = self._compiled.input().shape
        self.size: tuple[int, int] = (width, height)
        self.workers: int = self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
        float_type = self._compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.precision = "int8" if is_int8 else _NAMES[float_type]

    def __call__(self, pictures: Array) -> Array:
        if not _has_inferred.is_set():
            with _first_inference:
                embeddings = self._infer(pictures)
                _has_inferred.set()
                return embeddings
        return self._infer(pictures)

    def _infer(self, pictures: Array) -> Array:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return np.concatenate([self._local.request.infer(each[None])[0] for each in pictures])
