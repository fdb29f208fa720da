"""A prompt edit and a search over 860,000 generated snippets in 1,900 videos, as the app runs them.

Sentences are embedded beforehand, and the library has been scored once. The baseline is one fp32
NumPy product of an 860,000 × 768 matrix with the sentences. For a search that is one sentence. A
score involves every prompt and normal sentence; the ratio to the prompts alone is given too. An
edit includes saving it, and writing every video's new scores, events and place in the ranking. The
open video is one of middling length. Times are medians.
"""

from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lap_core
from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import SNIPPETS, WIDTH, fill
from benchmarks.timing import medians_s
from lap_core import memory
from lap_core.library.explanation import explain
from lap_core.library.ranking import ranked_library
from lap_core.library.search import search
from lap_core.scoring.writing import write_events
from lap_core.semantics.dictionary import normal_look_alikes, normal_reference
from lap_core.workspace.dictionaries import save_dictionary

COSTS = {
    "search_to_product": "Search, against a bare matrix product",
    "edit_to_product_with_prompts_alone": "Prompt edit, against a bare matrix product",
}

_SENTENCES = ["A dog runs loose", "A ladder falls over", "Water floods the floor"]


def measure() -> Figures:
    memory.allow()
    default = lap_core.load_dictionary("default")
    with scratch_workspace() as workspace, TemporaryDirectory() as folder:
        fill(workspace, Path(folder))
        write_events(workspace)
        videos = [summary.video for summary in ranked_library(workspace)]
        typical = sorted(videos, key=lambda video: video.frames)[len(videos) // 2]
        for text in _SENTENCES:
            search(workspace, text, videos[:1])

        edits, matrix = cycle(_SENTENCES), np.ones((SNIPPETS, WIDTH), np.float32)

        def edit() -> object:
            prompts = (*default.prompts, lap_core.Prompt(next(edits)))
            save_dictionary(workspace, replace(default, prompts=prompts))
            write_events(workspace)
            return ranked_library(workspace)

        def edit_and_review() -> object:
            prompts = (*default.prompts, lap_core.Prompt(next(edits)))
            save_dictionary(workspace, replace(default, prompts=prompts))
            return explain(workspace, typical)

        def product(sentences: int) -> object:
            return matrix @ np.ones((WIDTH, sentences), np.float32)

        prompts = len(default.prompts) + 1
        s = medians_s(
            {
                "edit": edit,
                "review": edit_and_review,
                "prompts": lambda: product(prompts),
                "all": lambda: product(
                    prompts + len(default.normal) + len(normal_reference() + normal_look_alikes())
                ),
                "search": lambda: search(workspace, _SENTENCES[0], videos),
                "one": lambda: product(1),
            },
            rounds=5,
        )
    return {
        "search_s": s["search"],
        "search_to_product": s["search"] / s["one"],
        "edit_s": s["edit"],
        "edit, until the open video's new scores_s": s["review"],
        "edit_to_product_with_all_sentences": s["edit"] / s["all"],
        "edit_to_product_with_prompts_alone": s["edit"] / s["prompts"],
    }
