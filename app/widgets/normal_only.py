"""Prompts have no say where a model of normal footage ranks, and pages must not suggest they do."""

import streamlit as st

from lap_core.library.catalogue import list_datasets, list_models

from ..common import plain, workspace


def say_where_prompts_do_not_score() -> None:
    ids = {model.id for model in list_models(workspace()) if model.is_one_class}
    if ids and (names := [d.name for d in list_datasets(workspace()) if d.model_id in ids]):
        st.caption(
            f":material/info: A model of normal footage ranks {plain(', '.join(names))}, so "
            "prompts raise no events there. Train can go back to the prompts."
        )
