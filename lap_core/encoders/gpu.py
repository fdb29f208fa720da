"""Keeps a GPU busy and within its memory. On a CPU, none of this has any effect."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor

from lap_core.errors import LapError

_of_thread = threading.local()


def upload(values: Tensor, device: torch.device) -> Tensor:
    """From pinned memory, the copy takes its place in the GPU's queue and the caller goes on."""
    if values.is_cpu and device.type == "cuda":
        return values.pin_memory().to(device, non_blocking=True)
    return values.to(device)


def own_stream(device: torch.device) -> AbstractContextManager[object]:
    """A queue on the GPU for this thread, so that it waits for no other thread's work.

    A thread keeps its stream, because PyTorch reuses freed memory only within one.
    """
    if device.type != "cuda":
        return nullcontext()
    streams, name = vars(_of_thread), str(device)
    if name not in streams:
        streams[name] = torch.cuda.Stream(device)
    return torch.cuda.stream(streams[name])


@contextmanager
def enough_memory(purpose: str, remedy: str = "Close other programs that use it") -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise LapError(
            f"The GPU has too little free memory {purpose}. {remedy}, or use `--device cpu`."
        ) from error


class ShrinkingBatches[T]:
    """Gives `run` all the items at once. If memory runs out, it gets half as many from then on."""

    def __init__(self, run: Callable[[Any], Iterable[T]], purpose: str) -> None:
        self._run, self._purpose = run, purpose
        self._limit: int | None = None

    def __call__(self, items: Any) -> list[T]:
        """One result for each item of a list or an array."""
        results: list[T] = []
        while len(results) < len(items):
            batch = items[len(results) :][: self._limit]
            with enough_memory(self._purpose):
                try:
                    results += list(self._run(batch))
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    # Tried again outside this block, where the error no longer holds its tensors.
                    self._limit = len(batch) // 2
        return results
