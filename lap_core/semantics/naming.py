"""Names rows and events: first the category, by the summed odds of its prompts, then the prompt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lap_core.semantics.dictionary import Prompt
from lap_core.timeline import Array

_CLOSE = 0.7  # a second category with this much of the first's evidence is named too


class Names(NamedTuple):
    """For each row, the best prompts of its two likeliest categories. Shapes: (N,) each."""

    reason: Array
    rival: Array
    rival_share: Array  # of the two categories' odds, from 0 to a half

    @classmethod
    def among(cls, columns: Mapping[str, Array]) -> Names:
        """From a scorer's columns. One that gives no rival is sure of its reason."""
        reason = columns["reason"]
        return cls(reason, columns.get("rival", reason), columns.get("rival_share", 0 * reason))


class Categories:
    """Which of some prompts belong together."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        names, self.of_prompt = np.unique([each.category for each in prompts], return_inverse=True)
        self._members = np.equal.outer(self.of_prompt, np.arange(len(names))).astype(np.float32)

    def name_rows(self, odds: Array) -> Names:
        """Shapes: (N, P), odds on any scale that is common to a row."""
        sums, rows = odds @ self._members, np.arange(len(odds))
        first = sums.argmax(axis=1)
        first_sum, sums[rows, first] = sums[rows, first], 0
        second = sums.argmax(axis=1)
        reason, rival = ((odds * self._members.T[each]).argmax(axis=1) for each in (first, second))
        return Names(reason, rival, sums[rows, second] / (first_sum + sums[rows, second]))


def name_event(
    names: Names, weights: Array, prompts: Sequence[Prompt]
) -> tuple[Prompt, str | None]:
    """The prompt for these rows together, and a second category if that comes close."""
    votes = np.bincount(names.reason, weights * (1 - names.rival_share), len(prompts))
    votes += np.bincount(names.rival, weights * names.rival_share, len(prompts))
    by_prompt = {prompts[number]: votes[number] for number in votes.nonzero()[0].tolist()}
    by_category: dict[str, float] = {}
    for prompt, count in by_prompt.items():
        by_category[prompt.category] = by_category.get(prompt.category, 0) + count
    first, *others = sorted(by_category, key=by_category.__getitem__, reverse=True)
    is_close = others and by_category[others[0]] > _CLOSE * by_category[first]
    best = max((each for each in by_prompt if each.category == first), key=by_prompt.__getitem__)
    return best, others[0] if is_close else None
