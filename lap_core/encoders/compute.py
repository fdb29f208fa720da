"""Where models run, and in which number format."""

import os
import platform
import re
import shutil
from dataclasses import dataclass, field

from lap_core.errors import LapError

PRECISIONS = ("auto", "int8", "bf16", "fp16", "fp32")

_MOST_TASKS = 16


@dataclass(frozen=True)
class Compute:
    """`auto` takes the fastest choice that the machine runs correctly."""

    device: str = field(default_factory=lambda: os.environ.get("LAP_DEVICE") or "auto")
    precision: str = field(default_factory=lambda: os.environ.get("LAP_PRECISION") or "auto")

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]+)?", self.device):
            raise LapError(f"Unknown device '{self.device}'. Use auto, cpu, cuda, cuda:N or mps.")
        if self.precision not in PRECISIONS:
            raise LapError(f"Unknown precision '{self.precision}'. Use {', '.join(PRECISIONS)}.")

    def resolve_device(self) -> str:
        if self.device == "auto":
            on_gpu = self.precision != "int8" and _may_have_gpu()
            return next(iter(_gpus()), "cpu") if on_gpu else "cpu"
        if self.device == "cpu":
            return "cpu"
        if self.precision == "int8":
            raise LapError(f"int8 runs on the CPU only. On {self.device}, use fp16 or auto.")
        if self.device not in _gpus():
            found = ", ".join(["cpu", *_gpus()])
            raise LapError(f"PyTorch finds no device '{self.device}'. It finds: {found}.")
        return self.device

    def tasks_at_once(self) -> int:
        """One thread that decodes or prepares leaves a GPU mostly idle; a CPU is busy with one."""
        if not self.resolve_device().startswith("cuda"):
            return 1
        import torch

        return min(max(2, torch.get_num_threads()), _MOST_TASKS)  # a cluster's worker has a share


def _may_have_gpu() -> bool:
    """Asking PyTorch takes seconds, and a CPU with converted models never needs to import it."""
    is_apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return is_apple_silicon or any(map(shutil.which, ("nvidia-smi", "rocm-smi", "tegrastats")))


def _gpus() -> list[str]:
    import torch

    if torch.cuda.is_available():
        return ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    return ["mps"] if torch.backends.mps.is_available() else []
