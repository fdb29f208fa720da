"""The dataset that Train and Evaluate work on. The choice follows the analyst between them."""

from collections.abc import Sequence

import streamlit as st

from lap_core.jobs.kinds import ADDING
from lap_core.library.catalogue import Dataset, list_datasets

from ..common import choose_by_id, library_button, workspace
from .jobs_panel import show_jobs


def header_with_dataset(title: str) -> Dataset | None:
    """Draw a page's title and its menu of datasets. With no dataset, say so and return None."""
    datasets = list_datasets(workspace())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, width="stretch")
        chosen = _choose(datasets) if datasets else None
    if datasets:
        if not chosen:
            st.info("That dataset is no longer in the library. Choose another.")
        return chosen
    st.info(f"There is nothing to {title.lower()} on yet. Add footage first.")
    library_button()
    show_jobs(ADDING, watch=lambda: bool(list_datasets(workspace())))
    return None


def _choose(datasets: Sequence[Dataset]) -> Dataset | None:
    """The address holds the choice through a reload, and the session from page to page."""
    asked = st.query_params.get("dataset")
    if asked and asked != st.session_state.get("dataset-in-address"):  # it came by a link
        st.session_state["dataset-box-id"] = next((d.id for d in datasets if d.name == asked), None)
    chosen = choose_by_id(
        "Dataset",
        {dataset.id: dataset.name for dataset in datasets},
        "dataset-box",
        label_visibility="collapsed",
        icon=":material/folder:",
        width=260,
    )
    dataset = next((each for each in datasets if each.id == chosen), None)
    st.session_state["dataset-in-address"] = dataset.name if dataset else asked
    if dataset and asked != dataset.name:
        st.query_params["dataset"] = dataset.name
    return dataset
