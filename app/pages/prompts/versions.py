"""The dictionary's saved versions: how two differ, which is better, and the way back."""

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import NORMAL, TEST
from lap_core.evaluation.metrics import Metrics
from lap_core.learning.evaluating import evaluate
from lap_core.library.catalogue import dictionary_history
from lap_core.library.prompt_edits import restore
from lap_core.library.snapshot import Snapshot
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.revisions import Difference, difference
from lap_core.wording import counted

from ...common import choose_by_id, errors_shown, workspace
from ...widgets.live_library import choose_dataset
from ...widgets.metric_names import metric_title
from ...widgets.skimmed import full_analysis_button

_FIGURES = ("auc", "ap", "auc_abn", "video_auc", "far")


def show_versions(snapshot: Snapshot) -> None:
    history = dictionary_history(workspace())
    if not history:
        st.info("Every save is kept here as a version, to compare or restore. There is none yet.")
        return
    versions = {row.id: dictionary for row, dictionary in history}
    titles = {
        row.id: f"Version {row.id} · {row.saved_at:%Y-%m-%d %H:%M} UTC · {dictionary.name} · "
        + counted(len(dictionary.prompts), "prompt")
        for row, dictionary in history
    }
    in_use, chosen = history[0][1], []
    for side, column in zip(("From", "To"), st.columns(2), strict=True):
        with column.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            start = list(titles)[min(1, len(titles) - 1) if side == "From" else 0]
            # Restoring makes a version too, and must not move the menus to other ones.
            key = f"version-{side.lower()}-{st.session_state.get('prompts-saves', 0)}"
            number = choose_by_id(side, titles, key, start) or start
            is_in_use = versions[number].version == in_use.version
            st.button(
                "In use" if is_in_use else "Restore",
                key=f"restore-{side.lower()}-{number}",
                disabled=is_in_use,
                on_click=restore,
                args=(workspace(), versions[number]),
            )
        chosen.append(number)
    left, right = st.columns(2)
    with left:
        show_difference(difference(*(versions[number] for number in chosen)))
    with right, errors_shown():
        _side_by_side(snapshot, {f"Version {number}": versions[number] for number in chosen})


def show_difference(changes: Difference) -> None:
    kinds = {"Added": changes.added, "Removed": changes.removed, "Changed": changes.changed}
    rows = [
        {
            "Change": kind,
            "Sentence": each.text,
            "Category": (each.category or NORMAL) + ("" if each.is_on else " (off)"),
        }
        for kind, sentences in kinds.items()
        for each in sentences
    ]
    if rows:
        st.dataframe(pd.DataFrame(rows), hide_index=True)
    else:
        st.caption("They hold the same sentences.")


def _side_by_side(snapshot: Snapshot, versions: dict[str, Dictionary]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        dataset = choose_dataset(snapshot, "versions-dataset", splits={TEST})
        is_asked = st.button("Evaluate both", disabled=dataset is None)
    if dataset is None:
        st.caption("Evaluation needs labelled test videos, and the library has none.")
    elif skimmed := [v for v in snapshot.of_dataset(dataset) if v.split == TEST and v.skimmed]:
        st.caption("Its test videos must first be analysed in full.")
        full_analysis_button(skimmed)
    elif is_asked:
        with st.spinner("Evaluating…"):
            results = {
                title: evaluate(workspace(), dataset, prompts=dictionary).metrics
                for title, dictionary in versions.items()
            }
        table = {title: _figures(metrics) for title, metrics in results.items()}
        st.container(key="versions-evaluated").table(pd.DataFrame(table))
        st.caption(
            "The prompts alone, on the test split, with 95% intervals. Choosing between many "
            "versions by these figures flatters them."
        )


def _figures(metrics: Metrics) -> dict[str, str]:
    """Those that the dataset's truth allows."""
    figures = {}
    for name in _FIGURES:
        if (value := getattr(metrics, name)) is not None:
            interval = metrics.intervals.get(name)
            spread = f" ({interval[0]:.0%} to {interval[1]:.0%})" if interval else ""
            figures[metric_title(name)] = f"{value:.1%}{spread}"
    return figures
