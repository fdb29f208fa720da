"""Library: what do I have, and what looks worst?"""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from lap_core.datasets.annotation import ABNORMAL, NORMAL, TEST, TRAIN, categories
from lap_core.datasets.samples import CREDITS, download_megabytes
from lap_core.jobs.kinds import queue_demo
from lap_core.semantics.dictionary import built_in_names, parse_dictionary
from lap_core.wording import clock_time, counted
from lap_core.workflows.calibrate import calibrate, reset_calibration
from lap_core.workflows.demo import REAL_DATASET, SYNTHETIC_DATASET
from lap_core.workflows.library import rank, use_dictionary
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.tables import Video
from lap_core.workspace.videos import list_datasets, list_videos

from ..add_dialog import add_button, show_dialog
from ..common import errors_shown, follow_link, plain, workspace
from ..jobs_panel import is_busy, show_jobs
from ..library_table import show_message, show_table

_UNLABELLED = "unlabelled"


def show() -> None:
    busy = is_busy()
    if busy or list_datasets(workspace()):
        _toolbar()
    else:
        _welcome()
    st.fragment(_contents, run_every=1.5 if busy else None)(busy)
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


def _toolbar() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Library", width="stretch")
        if all(dataset.name == SYNTHETIC_DATASET for dataset in list_datasets(workspace())):
            _real_clips_button()
        _dictionary_menu()
        _calibration_menu()
        add_button()


def _real_clips_button() -> None:
    st.button(
        f"Download real clips ({download_megabytes()} MB)",
        help=CREDITS,
        on_click=_queue_demo,
        args=(True,),
    )


def _queue_demo(real: bool) -> None:
    queue_demo(workspace(), real=real)


def _dictionary_menu() -> None:
    in_use = current_dictionary(workspace())
    with st.popover(plain(f"Prompts: {in_use.name}"), key="dictionary"), errors_shown():
        st.caption(f"{counted(len(in_use.prompts), 'sentence')} say what to look for.")
        name = st.selectbox("A built-in dictionary", built_in_names(), index=None)
        file = st.file_uploader(
            "Or your own: YAML, or a sentence per line", ["yaml", "yml", "txt"], max_upload_size=1
        )
        if st.button("Use it", type="primary", disabled=not (name or file)):
            with st.spinner("Scoring the library…"):
                chosen = parse_dictionary(file.getvalue(), file.name) if file else str(name)
                use_dictionary(workspace(), chosen)
            st.rerun()


def _calibration_menu() -> None:
    datasets = {dataset.name: dataset for dataset in list_datasets(workspace())}
    with st.popover("Calibration", disabled=not datasets), errors_shown():
        st.caption("Normal training videos can quieten prompts that fit a site's ordinary days.")
        if not (name := st.selectbox("Dataset", datasets, key="calibrated-dataset")):
            return
        own = datasets[name].calibration
        st.markdown(f"In use: {'its own' if own else 'the shipped'} calibration.")
        rate = st.number_input(
            "False alarms per hour", 0.0, 3600.0, float(own["false_alarms_per_hour"] if own else 1)
        )
        with st.container(horizontal=True):
            if st.button("Calibrate", type="primary"):
                calibrate(workspace(), name, rate)
                st.rerun()
            st.button(
                "Reset", disabled=not own, on_click=reset_calibration, args=(workspace(), name)
            )


def _contents(was_busy: bool) -> None:
    follow_link()
    if is_busy() != was_busy:
        st.rerun()
    show_jobs()
    with errors_shown():
        if videos := list_videos(workspace()):
            _videos(videos)
        elif was_busy:
            st.caption("Each video appears here as soon as it has been analysed.")
    show_message()


def _videos(videos: Sequence[Video]) -> None:
    shown = _filter(videos)
    if not shown:
        st.info("No video fits these filters.", icon=":material/filter_alt_off:")
        return
    with st.spinner("Scoring…"):
        summaries = rank(workspace(), shown)
    events = counted(sum(summary.event_count for summary in summaries), "event")
    length = clock_time(sum(video.duration_s for video in shown))
    st.caption(f"{counted(len(shown), 'video')} · {length} of footage · {events} · worst first")
    show_table(summaries)
    if any(video.dataset.name == REAL_DATASET for video in shown):
        st.caption(CREDITS)


def _filter(videos: Sequence[Video]) -> list[Video]:
    def choose(title: str, options: set[str | None]) -> list[str]:
        if len(options) < 2:
            return []
        return st.multiselect(
            title,
            sorted(filter(None, options)),
            placeholder=title,
            label_visibility="collapsed",
            key=f"filter-{title}",
            persist_state="session",
        )

    with st.container(horizontal=True, key="filters", wrap=False):
        words = st.text_input(
            "Name",
            placeholder="Find by name",
            icon=":material/search:",
            label_visibility="collapsed",
            key="filter-name",
            persist_state="session",
        ).casefold()
        datasets = choose("Dataset", {video.dataset.name for video in videos})
        labels = set(choose("Label", {label for video in videos for label in _labels(video)}))
        splits = choose("Split", {TRAIN, TEST} if any(video.split for video in videos) else set())
        cameras = choose("Camera", {video.scene for video in videos})
        days = _choose_days({video.start_time[:10] for video in videos if video.start_time})
    return [
        video
        for video in videos
        if words in video.name.casefold()
        and (not datasets or video.dataset.name in datasets)
        and (not labels or labels & _labels(video))
        and (not splits or video.split in splits)
        and (not cameras or video.scene in cameras)
        and (not days or str(days[0]) <= (video.start_time or "")[:10] <= str(days[-1]))
    ]


def _choose_days(recorded: set[str]) -> Sequence[date]:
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


def _labels(video: Video) -> set[str]:
    if video.label in {None, NORMAL}:
        return {video.label or _UNLABELLED}
    return {ABNORMAL, *categories(video.label)}
