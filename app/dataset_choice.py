"""The dataset that Train and Evaluate work on. The choice follows the analyst between them."""

import streamlit as st

from lap_core.jobs.kinds import ADDING
from lap_core.workspace.tables import Dataset
from lap_core.workspace.videos import list_datasets

from .common import library_button, workspace
from .jobs_panel import show_jobs


def header_with_dataset(title: str) -> Dataset | None:
    """None in an empty workspace, after saying what to do about that."""
    datasets = {dataset.name: dataset for dataset in list_datasets(workspace())}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(title, width="stretch")
        if datasets:
            return datasets[_choose(list(datasets))]
    st.info(f"There is nothing to {title.lower()} on yet. Add footage first.")
    library_button()
    show_jobs(ADDING, watch=lambda: bool(list_datasets(workspace())))
    return None


def _choose(names: list[str]) -> str:
    """The address holds the choice through a reload, and the session from page to page."""

    def keep() -> None:
        st.query_params["dataset"] = st.session_state["dataset-box"]

    wanted = st.query_params.get("dataset") or st.session_state.get("last-dataset", "")
    name = wanted if wanted in names else names[0]
    st.session_state["dataset-box"] = st.session_state["last-dataset"] = name
    if st.query_params.get("dataset") != name:
        st.query_params["dataset"] = name
    st.selectbox(
        "Dataset",
        names,
        key="dataset-box",
        on_change=keep,
        label_visibility="collapsed",
        icon=":material/folder:",
        width=260,
    )
    return name
