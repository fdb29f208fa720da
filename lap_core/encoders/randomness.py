"""PyTorch's generators belong to the whole process, so threads that draw from them take turns."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

seeding = threading.RLock()  # also held to build a model, which draws its first weights


class SeededRandomness:
    """What is drawn in its turns is what the seed gives, whatever happens between them.

    Unlike a generator that is handed around, it reaches dropout and the code of plug-ins.
    """

    def __init__(self, seed: int, device: str = "cpu") -> None:
        self._states = {
            each: torch.Generator(each).manual_seed(seed).get_state() for each in {"cpu", device}
        }

    @contextmanager
    def turn(self) -> Iterator[None]:
        with seeding:
            self._swap()
            try:
                yield
            finally:
                self._swap()

    def _swap(self) -> None:
        self._states = {device: _exchange(device, state) for device, state in self._states.items()}


def _exchange(device: str, state: Tensor) -> Tensor:
    """A GPU's state is a seed and a count that the host keeps, so this does not wait for it."""
    module, where = (torch, ()) if device == "cpu" else (torch.get_device_module(device), (device,))
    previous: Tensor = module.get_rng_state(*where)
    module.set_rng_state(state, *where)
    return previous
