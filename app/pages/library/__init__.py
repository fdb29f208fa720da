"""Library: what do I have, and what looks worst?"""

from collections.abc import Sequence
from datetime import date
from functools import lru_cache, partial

import streamlit as st

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, categories
from lap_core.datasets.samples import CREDITS, download_megabytes
from lap_core.ingest.captions import DEFAULT_PER_MINUTE
from lap_core.jobs.kinds import ADDING, Kind, calibration_job, caption_job, demo_job
from lap_core.library.catalogue import Dataset, Video, calibration_of, count_videos, list_datasets
from lap_core.library.demo import REAL_DATASET, SYNTHETIC_DATASETS
from lap_core.library.events import EventQuery, count_events
from lap_core.library.manage import remove_dataset, rename_dataset
from lap_core.library.ranking import Summary, ranked_library
from lap_core.scoring.calibration import reset_calibration
from lap_core.wording import clock_time, counted

from ...common import choose_by_id, errors_shown, filter_choice, workspace
from ...widgets import export_menu
from ...widgets.jobs_panel import is_busy, show_jobs
from ...widgets.live_library import facets, library, say_what_is_unscored, wait_for_scores
from ...widgets.manage_menus import remove_menu, rename_menu
from .add_dialog import add_button, show_dialog
from .edits import REMOVAL_EFFECTS, show_messages, untick_if_changed
from .order import in_chosen_order
from .table import show_table

_UNLABELLED = "unlabelled"


def show() -> None:
    datasets, is_adding = list_datasets(workspace()), is_busy(ADDING)
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    if not (datasets or is_adding):
        _welcome()
    show_jobs([*ADDING, Kind.CAPTION, Kind.CALIBRATE], watch=lambda: count_videos(workspace()))
    listed: Sequence[Video] = []
    with errors_shown():
        listed = _videos(is_adding)
    if datasets or is_adding:
        with toolbar:  # filled last, since Export offers the videos that the filters leave
            _toolbar(datasets, listed)
    show_messages()
    show_dialog()


def _welcome() -> None:
    _, middle, _ = st.columns([1, 2, 1])
    with middle:
        st.space("large")
        st.title("Find what matters in your footage")
        st.markdown(
            "LAP Studio compares every moment of a video with sentences such as *Something is on "
            "fire*, ranks what it finds, and shows why. It needs no labels and no training, and "
            "your footage stays on this machine."
        )
        with st.container(horizontal=True):
            add_button()
            st.button("Try synthetic clips", on_click=_queue_demo, args=(False,))
            _real_clips_button()


def _toolbar(datasets: Sequence[Dataset], listed: Sequence[Video]) -> None:
    st.header("Library", width="stretch")
    if all(dataset.name in SYNTHETIC_DATASETS for dataset in datasets):
        _real_clips_button()
    if datasets:
        _caption_menu(datasets)
        _calibration_menu(datasets)
        _datasets_menu(datasets)
    if listed:
        export_menu.for_library(listed)
    add_button()


def _real_clips_button() -> None:
    st.button(
        f"Download real clips ({download_megabytes()} MB)",
        help=CREDITS,
        on_click=_queue_demo,
        args=(True,),
    )


def _queue_demo(real: bool) -> None:
    demo_job(real=real).submit(workspace())


def _choose(datasets: Sequence[Dataset], key: str) -> Dataset | None:
    chosen = choose_by_id("Dataset", {dataset.id: dataset.name for dataset in datasets}, key)
    return next((dataset for dataset in datasets if dataset.id == chosen), None)


def _caption_menu(datasets: Sequence[Dataset]) -> None:
    with st.popover("Caption", key="caption"):
        st.caption(
            "Captions say in words what each moment shows, and the paper's recipe needs them. "
            "They are written in the background.",
            width=340,
        )
        if not (dataset := _choose(datasets, "captioned-dataset")):
            return
        budget = st.number_input(
            "Captions a minute, at most",
            0.1,
            600.0,
            DEFAULT_PER_MINUTE,
            1.0,
            "%g",
            help="A picture that stays alike uses fewer.",
        )
        if st.button("Start captioning", type="primary"):
            caption_job(dataset, budget).submit(workspace())
            st.rerun()


def _calibration_menu(datasets: Sequence[Dataset]) -> None:
    with st.popover("Calibration"), errors_shown():
        st.caption("Normal training videos can quieten prompts that fit a camera's ordinary days.")
        if not (dataset := _choose(datasets, "calibrated-dataset")):
            return
        own = calibration_of(workspace(), dataset)
        on = f"its own calibration, from {counted(len(own.videos), 'video')}" if own else None
        st.markdown(f"In use: {on or 'the shipped calibration'}.")
        rate = st.number_input(
            "False alarms per hour", 0.0, 3600.0, float(own.false_alarms_per_hour if own else 1)
        )
        with st.container(horizontal=True):
            if st.button("Calibrate", type="primary"):
                calibration_job(dataset, rate).submit(workspace())
                st.rerun()
            reset = partial(reset_calibration, workspace(), dataset.name)
            st.button("Reset", disabled=not dataset.calibration, on_click=reset)


def _datasets_menu(datasets: Sequence[Dataset]) -> None:
    with st.popover("Datasets", key="datasets"):
        if not (dataset := _choose(datasets, "managed-dataset")):
            return
        name, key = dataset.name, f"dataset-{dataset.id}"
        with st.container(horizontal=True):
            rename_menu("Rename", name, partial(rename_dataset, workspace(), name), key)
            remove = partial(remove_dataset, workspace(), name)
            remove_menu("Remove", f"{name} and all its videos", REMOVAL_EFFECTS, remove, key)


def _videos(is_adding: bool) -> list[Video]:
    """Returns those that fit the filters."""
    wait_for_scores()
    ranked = ranked_library(workspace())
    if not ranked:
        if is_adding:
            st.caption("Each video appears here as soon as it has been analysed.")
        return []
    summaries = _filter(ranked)
    with st.container():  # so that the table keeps its place, and with it an open menu
        faulty = [s.unscored for s in summaries if s.unscored and s.unscored.is_fault]
        say_what_is_unscored(next(iter(faulty), None), len(faulty))
    videos = [summary.video for summary in summaries]
    events = counted(
        count_events(workspace(), EventQuery(video_ids=[v.id for v in videos])), "event"
    )
    length = clock_time(sum(video.duration_s for video in videos))
    with st.container(horizontal=True, vertical_alignment="center"):
        summaries = in_chosen_order(summaries)
        st.caption(f"{counted(len(videos), 'video')} · {length} of footage · {events}")
    show_table(summaries)
    if REAL_DATASET in facets(library()).dataset_names:
        st.caption(CREDITS)
    return videos


def _filter(summaries: Sequence[Summary]) -> Sequence[Summary]:
    choose, found = partial(filter_choice, "filter"), facets(library())
    with st.container(horizontal=True, key="filters"):
        words = st.text_input(
            "Name",
            placeholder="Find by name",
            icon=":material/search:",
            label_visibility="collapsed",
            key="filter-name",
            persist_state="session",
        ).casefold()
        datasets = choose("Dataset", found.dataset_names)
        labels = set(choose("Label", {term for each in found.labels for term in _terms(each)}))
        has_splits = any(split for *_, split in found.datasets)
        splits = choose("Split", {TRAIN, TEST} if has_splits else set())
        cameras = choose("Camera", found.cameras)
        days = _choose_days(found.days)
    untick_if_changed((words, datasets, labels, splits, cameras, days))
    if not (words or datasets or labels or splits or cameras or days):
        return summaries
    return [
        summary
        for summary in summaries
        if words in (video := summary.video).name.casefold()
        and (not datasets or video.dataset.name in datasets)
        and (not labels or labels & _terms(video.label))
        and (not splits or video.split in splits)
        and (not cameras or video.scene in cameras)
        and (not days or ((start := video.clock_time(0)) and days[0] <= start.date() <= days[-1]))
    ]


def _choose_days(recorded: set[date]) -> Sequence[date]:
    if not recorded:
        return ()
    days = st.date_input(
        "Days",
        [],
        min(recorded),  # the limits open the calendar where the footage is
        max(recorded),
        format="YYYY-MM-DD",
        quick_select_options=False,
        label_visibility="collapsed",
        width=240,
        key="filter-days",
        persist_state="session",
    )
    return days if isinstance(days, tuple) else ()


@lru_cache(maxsize=1024)
def _terms(label: str | None) -> set[str]:
    """The choices of the label filter that find a video with this label."""
    if label in {None, NORMAL}:
        return {label or _UNLABELLED}
    return {ABNORMAL, *categories(label)}
