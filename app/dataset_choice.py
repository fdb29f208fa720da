"""The dataset that Train and Evaluate work on. The choice follows the analyst between them."""

import streamlit as st

from lap_core.jobs.kinds import ADDING
from lap_core.workspace.tables import Dataset
from lap_core.workspace.videos import list_datasets

from .common import go_to, workspace
from .jobs_panel import show_jobs


def header_with_dataset(title: str) -> Dataset | None:
    """None in an empty workspace, after saying what to do about that."""
    datasets = {dataset.name: dataset for dataset in list_datasets(workspace())}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, width="stretch")
        if datasets:
            name = st.selectbox(
                "Dataset",
                datasets,
                label_visibility="collapsed",
                icon=":material/folder:",
                width=260,
                key="dataset",
                bind="query-params",
                persist_state="session",
            )
            return datasets[name]
    st.info(f"There is nothing to {title.lower()} on yet. Add footage first.")
    st.button("Go to the library", type="primary", on_click=go_to, args=("library",))
    show_jobs(ADDING, watch=lambda: bool(list_datasets(workspace())))
    return None
