"""Evaluate: how good is it, and where does it fail?"""

from collections.abc import Sequence

import streamlit as st

from lap_core.evaluation.summary import event_lines, found_at_rates
from lap_core.jobs.kinds import Kind, evaluation_job
from lap_core.learning.evaluations import KeptResult, figures_of
from lap_core.learning.kept import latest_evaluations, outdated_by
from lap_core.learning.teaching import counts_of
from lap_core.library.catalogue import Dataset, Json, Model, get_videos, list_models
from lap_core.wording import counted

from ...common import changed_notice, choose_by_id, library_button, local_time, plain, workspace
from ...viewer.moments import Moment, show_moments
from ...widgets import export_menu
from ...widgets.dataset_choice import header_with_dataset
from ...widgets.jobs_panel import show_jobs
from ...widgets.metric_names import METRICS
from ...widgets.result_charts import (
    show_classes,
    show_found_against_alarms,
    show_horizons,
    show_precision_recall,
    show_roc,
)
from .experiments import DESIGNS, show_experiment

_PROMPTS_ALONE = 0  # no model has this id
_FEW_ONSETS = 100


def show() -> None:
    if not (dataset := header_with_dataset("Evaluate")):
        return
    show_jobs([Kind.EVALUATE, Kind.EXPERIMENT])
    results, *others = st.tabs(["Results", *DESIGNS], key="tab", on_change="rerun")
    if results.open:
        with results:
            _evaluation(dataset)
    for tab, design in zip(others, DESIGNS.values(), strict=True):
        if tab.open:
            with tab:
                show_experiment(design, dataset)


def _evaluation(dataset: Dataset) -> None:
    counts = counts_of(workspace(), dataset.name)
    if not (test_videos := counts.test_videos):
        st.info("This dataset has no test videos. Label some, and put them in the test split.")
        library_button()
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = _choose_model(dataset)
        kept = latest_evaluations(workspace(), dataset.id).get(model.id if model else None)
        title = "Evaluate again" if kept else f"Evaluate on {counted(test_videos, 'test video')}"
        if st.button(title, type="secondary" if kept else "primary", key="evaluate"):
            evaluation_job(dataset, model).submit(workspace())
            st.rerun()
        if not kept:
            return
        result = figures_of(workspace(), kept)
        st.space("stretch")
        export_menu.for_evaluation(result)
    reads_prompts = not (model and model.is_one_class)
    changed_notice(outdated_by(workspace(), kept), "this evaluation")
    _circumstances(kept, result, reads_prompts)
    if "events" in result:  # release 0.1 kept none
        _events(result["events"])
    _figures(result)
    # Streamlit replays what it drew. As a decorator, this would warn that no server runs yet.
    st.cache_data(max_entries=8, show_spinner=False)(_kept_charts)(kept.id, result)
    _mistakes(result["diagnosis"])


def _choose_model(dataset: Dataset) -> Model | None:
    models = {model.id: model for model in list_models(workspace())}
    ids, in_use = [_PROMPTS_ALONE, *models], dataset.model_id or _PROMPTS_ALONE

    def title(model_id: int) -> str:
        name = models[model_id].name if model_id in models else "Prompts alone"
        return f"{name} (in use)" if model_id == in_use else name

    key = f"scored-by-{dataset.id}-{in_use}"
    titles = {model_id: title(model_id) for model_id in ids}
    return models.get(choose_by_id("Scored by", titles, key, in_use, width=280) or _PROMPTS_ALONE)


def _events(events: Json) -> None:
    figures, chart = st.columns([3, 2], gap="medium")
    with figures:
        with st.container(horizontal=True, key="event-metrics"):
            for line in event_lines(events):
                with st.container(border=True, gap=None):
                    st.metric(line.title, line.value, help=line.meaning)
                    st.caption(line.rests_on)
        st.caption(found_at_rates(events))
    if events["incidents"] and events["normal_hours"]:
        with chart:
            show_found_against_alarms(events)


def _figures(result: Json) -> None:
    st.subheader("Frame by frame")
    with st.container(horizontal=True, key="metrics"):
        for name, (title, meaning) in METRICS.items():
            if result[name] is not None:
                with st.container(border=True, gap=None):
                    st.metric(title, f"{result[name]:.1%}", help=meaning)
                    if interval := result["intervals"].get(name):
                        st.caption("{:.1%} to {:.1%}".format(*interval))
    undefined: dict[str, list[str]] = {}
    for name, reason in result["undefined"].items():
        undefined.setdefault(reason, []).append(METRICS[name][0])
    for reason, titles in undefined.items():
        st.info(f"Undefined, because {reason}: {', '.join(titles)}.")


def _circumstances(kept: KeptResult, result: Json, reads_prompts: bool) -> None:
    prompts = f" with the prompts '{result['dictionary']}' (version {result['dictionary_version']})"
    facts = [
        f"{counted(result['videos'], 'test video')}, evaluated {local_time(kept.made_at)}"
        f"{prompts if reads_prompts else ''}.",
        "Ranges are 95% intervals, from resampling the videos." if result["intervals"] else "",
        *result["notes"],
    ]
    st.caption(plain(" ".join(facts)))


def _kept_charts(kept_id: int, _result: Json) -> None:
    """`kept_id` is the cache's key."""
    _charts(_result)
    _anticipation(_result["anticipation"])


def _charts(result: Json) -> None:
    diagnosis = result["diagnosis"]
    roc, precision_recall, classes = st.columns(3)
    if diagnosis["recall"]:
        with roc:
            st.markdown("**ROC curve**")
            show_roc(diagnosis)
        with precision_recall:
            st.markdown("**Precision and recall**")
            show_precision_recall(diagnosis)
    by_class = result["per_class" if diagnosis["unit"] == "frames" else "per_class_video_auc"]
    if known := {name: auc for name, auc in by_class.items() if auc is not None}:
        with classes:
            st.markdown("**By category**")
            show_classes(known)


def _anticipation(horizons: Sequence[Json]) -> None:
    if not any(each["auc"] is not None for each in horizons):
        return
    onsets = horizons[0]["onsets"]
    st.subheader("Anticipation")
    chart, meaning = st.columns([2, 1], gap="medium", vertical_alignment="center")
    with chart:
        show_horizons(horizons)
    meaning.caption(
        "Does an event come within so many seconds? The forecast sees past frames alone, and is "
        "worth something only above **persistence**, which takes the present score for one.\n\n"
        "**All frames** include running events, which are easy. **Onset** keeps only the frames "
        f"that are still normal. It rests on **{counted(onsets, 'onset')}**"
        + (", which proves little." if 0 < onsets < _FEW_ONSETS else ".")
    )


def _mistakes(diagnosis: Json) -> None:
    left, right = st.columns(2)
    with left:
        st.subheader("Worst misses")
        st.caption("The events that scored lowest.")
        _links("misses", diagnosis["misses"])
    with right:
        st.subheader("Worst false alarms")
        st.caption("The normal moments that scored highest.")
        _links("false-alarms", diagnosis["false_alarms"])


def _links(key: str, mistakes: Sequence[Json]) -> None:
    videos = get_videos(workspace(), {each["video_id"] for each in mistakes})
    moments = [
        Moment(video, each["frame"], each["time_s"], f"{each['score']:.2f} · {video.label}")
        for each in mistakes
        if (video := videos.get(each["video_id"]))  # it may have been removed since
    ]
    show_moments(key, moments, "list")
