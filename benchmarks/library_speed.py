"""A prompt edit and a search over 860,000 generated snippets in 1,900 videos, as the app runs them.

Sentences are embedded beforehand, and the library has been scored once. The baseline is one fp32
NumPy product of an 860,000 × 768 matrix with the sentences. For a search that is one sentence. A
score involves every prompt and normal sentence; the ratio to the prompts alone is given too. An
edit includes saving it, and every video's new scores, events and place in the ranking.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lap_core
from benchmarks.common import Figures, scratch_workspace, timed
from benchmarks.large_library import SNIPPETS, WIDTH, fill
from lap_core.semantics.dictionary import normal_reference
from lap_core.timeline import Array
from lap_core.workflows.library import ranked_library
from lap_core.workflows.search import search
from lap_core.workspace import memory
from lap_core.workspace.dictionaries import save_dictionary

_SENTENCES = ["A dog runs loose", "A ladder falls over", "Water floods the floor"]


def measure() -> Figures:
    memory.allow(2_000_000_000)
    default = lap_core.load_dictionary("default")
    with scratch_workspace() as workspace, TemporaryDirectory() as folder:
        fill(workspace, Path(folder))
        videos = [summary.video for summary in ranked_library(workspace)]
        for text in _SENTENCES:
            search(workspace, text, videos[:1])

        def edit(text: str) -> object:
            prompts = (*default.prompts, lap_core.Prompt(text))
            save_dictionary(workspace, replace(default, prompts=prompts))
            return ranked_library(workspace)

        edit_s = _median_s(edit)
        search_s = _median_s(lambda text: search(workspace, text, videos))
    matrix = np.ones((SNIPPETS, WIDTH), np.float32)
    prompts = len(default.prompts) + 1
    one_s, prompts_s, all_s = (
        _median_s(partial(_product, matrix, count))
        for count in (1, prompts, prompts + len(default.normal) + len(normal_reference()))
    )
    return {
        "search_s": search_s,
        "search_to_product": search_s / one_s,
        "edit_s": edit_s,
        "edit_to_product_with_all_sentences": edit_s / all_s,
        "edit_to_product_with_prompts_alone": edit_s / prompts_s,
    }


def _product(matrix: Array, sentences: int, _text: str) -> object:
    return matrix @ np.ones((WIDTH, sentences), np.float32)


def _median_s(work: Callable[[str], object]) -> float:
    return float(np.median([timed(partial(work, text))[1] for text in _SENTENCES]))
