"""Train: make it better."""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from lap_core.anticipation.recipe import ONE_CLASS
from lap_core.jobs.kinds import Kind, evaluation_job, ranking_job
from lap_core.jobs.queue import shown_by
from lap_core.learning.evaluations import figures_of
from lap_core.learning.kept import latest_evaluations, outdated_by
from lap_core.learning.models import import_uploaded_model, use_model
from lap_core.learning.teaching import DatasetCounts, changes_since, counts_of
from lap_core.library.catalogue import Dataset, Job, Json, Model, current_dictionary, list_models
from lap_core.library.manage import remove_model, rename_model
from lap_core.wording import counted

from ...common import choose_by_id, errors_shown, follow_link, go_to, local_time, plain, workspace
from ...widgets.dataset_choice import header_with_dataset
from ...widgets.jobs_panel import is_busy, show_jobs
from ...widgets.manage_menus import remove_menu, rename_menu
from ...widgets.metric_names import METRICS
from ...widgets.recipe_form import ALL_RECIPES, HEADS, ONE_CLASS_HEADS, ask_recipe, ask_settings
from ...widgets.result_charts import show_curves

_COMPARED = ("auc", "ap", "auc_abn", "video_auc")
_SWITCHES = {"synthesis": "FS", "mpl": "MPL", "pal": "PAL"}
_CURVES_COMPARED = 4
_REMEDIES = {
    "normal": "dismiss a false alarm in Events, or label a training video normal",
    "abnormal": "confirm an event in Events, or label a training video with its category",
}


def show() -> None:
    if not (dataset := header_with_dataset("Train")):
        return
    counts, models = counts_of(workspace(), dataset.name), list_models(workspace())
    own = [m for m in models if m.card["dataset"] == dataset.name or m.id == dataset.model_id]
    _what_will_teach(counts)
    _say_changes(dataset, own, changes := _changes(dataset, own, counts))
    _start(dataset, counts)
    show_jobs([Kind.TRAIN, Kind.RANK], live=_live_curves, watch=lambda: is_busy([Kind.EVALUATE]))
    if own:
        _runs(dataset, own, changes)
    _manage(dataset, [*own, *(model for model in models if model not in own)])


def _what_will_teach(counts: DatasetCounts) -> None:
    figures = {
        "Normal videos": (counts.normal_videos, "In the train split."),
        "Abnormal videos": (counts.abnormal_videos, "In the train split."),
        "Other marked videos": (counts.marked_videos, "Only their marks teach."),
        "Confirmed marks": (counts.confirmed_marks, "Marks on test videos never teach."),
        "Dismissed marks": (counts.dismissed_marks, "Marks on test videos never teach."),
    }
    with st.container(border=True, key="material"):
        st.markdown("**What will teach**")
        with st.container(horizontal=True):
            for title, (count, meaning) in figures.items():
                st.metric(title, f"{count:,}", help=meaning)


def _changes(
    dataset: Dataset, models: Sequence[Model], counts: DatasetCounts
) -> dict[int, list[str]]:
    """By id, what has changed since each model that was trained on this dataset."""
    dictionary = current_dictionary(workspace())
    trained_here = (model for model in models if model.card["dataset"] == dataset.name)
    return {model.id: changes_since(model, counts, dictionary) for model in trained_here}


def _say_changes(
    dataset: Dataset, models: Sequence[Model], changes: Mapping[int, list[str]]
) -> None:
    """For the model that ranks the dataset, and the newest. The table of runs has the others."""
    for model in models:
        if model.id in (dataset.model_id, max(changes, default=None)) and changes.get(model.id):
            st.warning(
                f"The {' and the '.join(changes[model.id])} have changed since "
                f"**{plain(model.name)}** was trained. Train again to bring it up to date.",
                icon=":material/update:",
            )


@st.fragment
def _start(dataset: Dataset, counts: DatasetCounts) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    button, menu = row.container(width="content"), row.popover("Settings", icon=":material/tune:")
    form = menu.container(width=440)
    with form:
        base = ask_recipe(dataset, counts)
    lacks = [name for name in counts.lacks if name == "normal" or base != ONE_CLASS]
    is_clicked = button.button(
        "Train a model", type="primary", icon=":material/model_training:", disabled=bool(lacks)
    )
    with errors_shown():
        with form:
            request = ask_settings(dataset, counts, base)
        if is_clicked:
            request.submit(workspace())
            st.rerun()
    tests = counted(counts.test_videos, "test video")
    afterwards = f" It is then evaluated on {tests}." if counts.test_videos else ""
    row.caption(f"Recipe: **{ALL_RECIPES[base]}**.{afterwards}")
    if lacks:
        remedies = "; and ".join(_REMEDIES[name] for name in lacks)
        st.info(f"This recipe needs {' and '.join(lacks)} examples. First {remedies}.")
        if st.button("Go to the events"):
            go_to("events")
            follow_link()
    elif counts.lacks:
        st.caption(f"The other recipes need abnormal examples too: {_REMEDIES['abnormal']}.")


def _live_curves(job: Job) -> None:
    if curves := shown_by(workspace(), job).get("curves"):
        show_curves({job.title: curves}, key=f"live-{job.id}")


def _runs(dataset: Dataset, models: Sequence[Model], changes: Mapping[int, list[str]]) -> None:
    """Only figures that still hold are shown, so that any two of them can be compared."""
    scorers = {model.id if model else None: model for model in (*models, None)}
    kept = {
        n: each for n, each in latest_evaluations(workspace(), dataset.id).items() if n in scorers
    }
    outdated = {n: why for n, each in kept.items() if (why := outdated_by(workspace(), each))}
    evaluations = {n: each for n, each in kept.items() if n not in outdated}

    def row(model: Model | None) -> Json:
        model_id = model.id if model else None
        result = figures_of(workspace(), evaluations[model_id]) if model_id in evaluations else {}
        return {
            "Model": model.name if model else "Prompts alone",
            "In use": "✓" if model_id == dataset.model_id else None,
            **{
                name: None if result.get(name) is None else 100 * result[name] for name in _COMPARED
            },
            "Figures": "out of date" if model_id in outdated else None,
            **(_set_up(model) if model else {}),
            "Changed since training": ", ".join(changes.get(model_id or 0, [])) or None,
        }

    rows = pd.DataFrame([*map(row, models), row(None)])
    st.subheader("Runs")
    st.container(key="runs").dataframe(
        rows.dropna(axis="columns", how="all"),
        hide_index=True,
        column_config={
            name: st.column_config.NumberColumn(title, help=meaning, format="%.1f%%")
            for name, (title, meaning) in METRICS.items()
        },
        placeholder="",
    )
    if outdated:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Bring the figures up to date", disabled=is_busy([Kind.EVALUATE])):
                for model_id in outdated:
                    evaluation_job(dataset, scorers[model_id]).submit(workspace())
                st.rerun()
            changed = dict.fromkeys(what for each in outdated.values() for what in each)
            st.caption(f"Changed since they were measured: the {', the '.join(changed)}.")
    if any(model.id not in kept for model in models):
        st.caption("A model's figures appear here once it has been run in Evaluate.")
    curves = [(model.name, model.card["curves"]) for model in models if model.card["curves"]]
    show_curves(dict(curves[:_CURVES_COMPARED]), "runs")


def _set_up(model: Model) -> Json:
    recipe = model.card["recipe"]
    switches = (title for name, title in _SWITCHES.items() if recipe.get(name))
    parts = [
        "normal footage only" if model.is_one_class else recipe["base"],
        " + ".join([(HEADS | ONE_CLASS_HEADS).get(recipe["head"], recipe["head"]), *switches]),
        counted(recipe["steps"], "step") if "steps" in recipe else None,
        counted(len(model.card["scenes"]), "camera") if model.is_one_class else None,
        f"seed {model.card['seed']}",
    ]
    return {
        "Recipe": ", ".join(filter(None, parts)),
        "Videos": sum(model.card["videos"].values()),
        "Trained": local_time(model.created_at),
    }


def _manage(dataset: Dataset, models: Sequence[Model]) -> None:
    st.subheader("Models")
    by_id = {model.id: model for model in models}
    in_use = by_id.get(dataset.model_id or 0)
    with st.container(horizontal=True, vertical_alignment="center", key="in-use"):
        scorer = f"**{plain(in_use.name)}**" if in_use else "the prompts alone"
        st.markdown(f"{plain(dataset.name)} is ranked by {scorer}.", width="content")
        if in_use and st.button(
            "Go back to the prompts alone", type="tertiary", icon=":material/undo:"
        ):
            _use(dataset, None)
    with st.container(horizontal=True, vertical_alignment="center"):
        names, key = {model.id: model.name for model in models}, f"model-of-{dataset.id}"
        if names and (
            chosen := choose_by_id("Model", names, key, label_visibility="collapsed", width=240)
        ):
            _model_actions(dataset, by_id[chosen])
        _upload_menu(len(models))


def _model_actions(dataset: Dataset, model: Model) -> None:
    if st.button(
        "Rank with it", key=f"rank-{dataset.id}-{model.id}", disabled=model.id == dataset.model_id
    ):
        _use(dataset, model)
    st.download_button(
        "Download",
        (workspace().root / model.file).read_bytes,
        f"{model.name}.safetensors",
        on_click="ignore",
        icon=":material/download:",
    )
    key = f"model-{model.id}"
    rename_menu("Rename", model.name, partial(rename_model, workspace(), model.name), key)
    effects = "Datasets that it ranks go back to the prompts alone."
    remove_menu("Remove", model.name, effects, partial(remove_model, workspace(), model.name), key)


def _use(dataset: Dataset, model: Model | None) -> None:
    with errors_shown(), st.spinner("Checking the model…"):
        if model and model.is_one_class:  # it has to read the footage
            ranking_job(dataset, model).submit(workspace())
        else:
            use_model(workspace(), dataset.name, model.name if model else None)
        st.rerun()


def _upload_menu(model_count: int) -> None:
    """The count in its keys closes and empties it after an upload."""
    with st.popover("Upload", icon=":material/upload:", key=f"upload-{model_count}"):
        file = st.file_uploader("A model's file", "safetensors", key=f"model-file-{model_count}")
        if file and st.button("Add the model", type="primary"):
            with errors_shown():
                import_uploaded_model(workspace(), file.name, file.getvalue())
                st.rerun()
