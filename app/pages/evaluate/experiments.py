"""Starts the paper's experiments, and shows the tables of earlier ones."""

from collections.abc import Sequence

import streamlit as st

from lap_core.evaluation.tables import Table
from lap_core.jobs.kinds import experiment_job
from lap_core.learning.evaluations import KeptResult
from lap_core.learning.kept import kept_experiments, outdated_by, tables_of
from lap_core.learning.teaching import counts_of
from lap_core.library.catalogue import Dataset, list_datasets
from lap_core.wording import counted

from ...common import changed_notice, local_time, plain, workspace
from ...widgets.metric_names import metric_title
from ...widgets.recipe_form import RECIPES
from ...widgets.result_charts import show_matrix

DESIGNS = {
    "Open set": "open-set",
    "Cross-dataset": "cross-dataset",
    "Ablation": "ablation",
    "Hosts": "hosts",
}
_QUESTIONS = {
    "open-set": "Does it find a kind of event that it was never trained on?",
    "cross-dataset": "Does a model from one site work at another?",
    "ablation": "What does each part of LAP add: caption features, MPL and PAL?",
    "hosts": "Do MPL and PAL help other heads too?",
}
_FROM_THE_PAPER = ("ablation", "hosts")
_DEFAULT_SEEDS, _DEFAULT_CATEGORIES = 3, 3


def show_experiment(design: str, dataset: Dataset) -> None:
    st.markdown(_QUESTIONS[design])
    _start(design, dataset)
    dataset_id = None if design == "cross-dataset" else dataset.id  # that one chooses its own
    if kept := kept_experiments(workspace(), design, dataset_id):
        run = _choose_run(kept)
        changed_notice(outdated_by(workspace(), run), "this run")
        for stem, table in tables_of(workspace(), run).items():
            _show_table(stem, table)


def _start(design: str, dataset: Dataset) -> None:
    datasets, categories = [dataset], []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if design == "open-set":
            known = counts_of(workspace(), dataset.name).open_categories
            categories = st.multiselect(
                "Categories to leave out, one at a time", known, known[:_DEFAULT_CATEGORIES]
            )
        elif design == "cross-dataset":
            datasets = _ask_datasets()
        recipe = st.selectbox(
            "Recipe",
            RECIPES,
            list(RECIPES).index("paper" if design in _FROM_THE_PAPER else "default"),
            RECIPES.__getitem__,
            key=f"recipe-{design}",
            width=200,
        )
        seeds = st.number_input("Seeds", 1, 100, _DEFAULT_SEEDS, key=f"seeds-{design}", width=130)
        obstacle = _obstacle(design, datasets, categories, recipe)
        if st.button(f"Run {design}", type="primary", disabled=bool(obstacle)):
            experiment_job(design, datasets, seeds, recipe, categories).submit(workspace())
            st.rerun()
    if obstacle:
        st.caption(plain(obstacle))


def _ask_datasets() -> list[Dataset]:
    datasets = list_datasets(workspace())
    tested = {d.name: d for d in datasets if counts_of(workspace(), d.name).test_videos}
    return [tested[name] for name in st.multiselect("Datasets", tested, list(tested))]


def _obstacle(
    design: str, datasets: Sequence[Dataset], categories: Sequence[str], recipe: str
) -> str | None:
    """Why the experiment would fail, as far as that can be told without running it."""
    if design == "cross-dataset":
        return None if len(datasets) > 1 else "This needs two datasets with test videos."
    counts = counts_of(workspace(), datasets[0].name)
    if counts.lacks or not counts.test_videos:
        return "This needs normal and abnormal videos to train on, and videos to test on."
    if design == "open-set" and not categories:
        return "This needs two categories in training, and one chosen that test videos have too."
    if counts.uncaptioned_videos and (recipe == "paper" or design == "ablation"):
        uncaptioned = counted(counts.uncaptioned_videos, "training video")
        other = "" if design == "ablation" else ", or choose the recipe Default"
        return f"This needs captions for {uncaptioned}. Use Caption in the library{other}."
    return None


def _choose_run(kept: Sequence[KeptResult]) -> KeptResult:
    def title(number: int) -> str:
        run = kept[number]
        set_up = [counted(run.arguments["seeds"], "seed"), *run.arguments["categories"]]
        return f"{local_time(run.made_at)} · {run.title} · {', '.join(set_up)}"

    key = f"kept-{kept[0].id}"  # a new result comes to the front
    return kept[st.selectbox("Kept results", range(len(kept)), format_func=title, key=key)]


def _show_table(stem: str, table: Table) -> None:
    st.subheader(plain(table.title))
    if stem == "cross-dataset":
        _show_matrix(table)
    header, *lines = table.cells()
    st.container(key="experiment-table").dataframe(
        [dict(zip(header, line, strict=True)) for line in lines],
        column_config={name: _column_title(name) for name in header},
    )
    st.caption(plain(" ".join(table.notes)))
    forms = {
        "CSV": ("csv", table.to_csv),
        "JSON": ("json", table.to_json),
        "Markdown": ("md", table.to_markdown),
        "LaTeX": ("tex", table.to_latex),
    }
    with st.container(horizontal=True):
        for title, (suffix, write) in forms.items():
            name, icon = f"{stem}.{suffix}", ":material/download:"
            st.download_button(title, write, name, key=name, on_click="ignore", icon=icon)


def _show_matrix(table: Table) -> None:
    figures = (pair for row in table.rows for pair in row.figures.items())
    if known := list(dict.fromkeys(name for name, figure in figures if figure.mean is not None)):
        metric = st.segmented_control(
            "Figure",
            known,
            default=known[0],
            required=True,
            format_func=metric_title,
            label_visibility="collapsed",
        )
        show_matrix(table, metric)


def _column_title(name: str) -> str:
    metric, bracket, rest = name.partition(" (")
    return metric_title(metric) + bracket + rest
