"""Which number format PyTorch computes in, on each kind of device."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def has_fast_bf16(device: str) -> bool:
    if device.startswith("cuda"):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def inference_precision(device: str, wanted: str = "auto") -> str:
    """`wanted` if PyTorch has it, and else the fastest."""
    if wanted in DTYPES:
        return wanted
    return training_precision(device) if device == "cpu" else "fp16"


def training_precision(device: str, wanted: str = "auto") -> str:
    """Never fp16 by itself: bf16 has fp32's range, so it trains without loss scaling."""
    if wanted in DTYPES:
        return wanted
    return "bf16" if has_fast_bf16(device) else "fp32"


def autocast(device_type: str, precision: str) -> AbstractContextManager[object]:
    return nullcontext() if precision == "fp32" else torch.autocast(device_type, DTYPES[precision])


@contextmanager
def inference(device_type: str, precision: str) -> Iterator[None]:
    with torch.inference_mode(), autocast(device_type, precision):
        yield
