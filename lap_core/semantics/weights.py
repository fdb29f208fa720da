"""The constants of the score from pictures. `python -m benchmarks score_fit` fits them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    """All but the first are in log-odds."""

    sharpness: float = 35  # log-odds per unit of cosine
    suddenness: float = 1.6  # of motion, for any prompt, at the most
    struggle: float = 4  # for the prompts that describe one, at the most
    rise: float = 0.2  # per unit of evidence above the camera's usual
    rush: float = 8  # for the prompts that describe running, at the most
    midpoint: float = 0.44  # the evidence that scores a half
