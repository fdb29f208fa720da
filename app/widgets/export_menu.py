"""The Export menus. A file is made only when its button is pressed."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import streamlit as st
from pathvalidate import sanitize_filename

from lap_core.export import clips, records
from lap_core.library.catalogue import Json, Video, get_video
from lap_core.library.events import EventQuery, count_events, list_events
from lap_core.library.explanation import Explanation, explain
from lap_core.library.ranking import ranked_library
from lap_core.scoring.saving import stored_scores
from lap_core.wording import clock_time, counted

from ..common import errors_shown, workspace

_MAX_SCORED_FRAMES = 3_000_000  # a download is held in memory
_CLIPS_OFFERED = 50
_FIGURE_TITLES = {"roc": "ROC", "precision-recall": "Precision and recall"}
_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json", "svg": "image/svg+xml"}
_MEDIA_TYPES |= {"html": "text/html", "zip": "application/zip"}


def _by_itself[T](menu: Callable[[T], None]) -> Callable[[T], None]:
    """Opening the menu runs only the menu again, and not its page."""

    def show(subject: T) -> None:
        with st.container(width="content"):
            st.fragment(menu)(subject)

    return show


@_by_itself
def for_library(videos: Sequence[Video]) -> None:
    if not (menu := _menu("library")).open:
        return
    with menu, errors_shown():
        st.caption(f"For the {counted(len(videos), 'listed video')}")
        ids = {video.id for video in videos}
        if missing := sum(s.video.id in ids for s in ranked_library(workspace()) if not s.peak):
            st.caption(f"Events and scores leave out {counted(missing, 'video')} without a score.")
        _events(EventQuery(video_ids=ids), "events")
        if sum(video.frames for video in videos) > _MAX_SCORED_FRAMES:
            st.caption("For the scores of this many frames, use `lap export scores`.")
        else:
            _scores(videos, "scores")
        if len({video.dataset_id for video in videos}) == 1:
            _download(
                "Labels and marks (CSV)",
                "labels.csv",
                partial(records.labels_csv, workspace(), videos),
            )
        else:
            st.caption("Filter by one dataset to export its labels and marks.")


@_by_itself
def for_events(query: EventQuery) -> None:
    if (menu := _menu("events")).open:
        with menu:
            st.caption(f"The {counted(count_events(workspace(), query), 'listed event')}")
            _events(query, "events")


@_by_itself
def for_video(video: Video) -> None:
    if not (menu := _menu("video")).open:
        return
    from lap_core.export import figures, reports

    def latest() -> Video:  # marks are saved without a rerun
        return get_video(workspace(), video.id)

    with menu, errors_shown():
        found = explain(workspace(), latest())
        _download(
            "Report (HTML)",
            f"{video.name}.html",
            lambda: reports.video_report(workspace(), latest()),
        )
        _events(EventQuery(video_ids=[video.id]), f"{video.name}-events")
        _scores([video], f"{video.name}-scores")
        for name, title in [("score", "Score curve"), ("psi", "Prompt match Ψ")][
            : 1 + bool(found.psi)
        ]:
            draw = partial(_one_figure, partial(figures.video_figures, found), name)
            _download(f"{title} (SVG)", f"{video.name}-{name}.svg", draw)
        if video.source:
            _clip(found)


@_by_itself
def for_evaluation(result: Json) -> None:
    if not (menu := _menu("evaluation")).open:
        return
    from lap_core.export import figures, reports

    name = f"evaluation-{result['dataset']}"
    with menu:
        _download(
            "Report (HTML)", f"{name}.html", partial(reports.evaluation_report, workspace(), result)
        )
        _download(
            "Figures as numbers (JSON)", f"{name}.json", partial(json.dumps, result, indent=1)
        )
        for figure, svg in figures.evaluation_figures(result).items():
            _download(
                f"{_FIGURE_TITLES.get(figure, figure.capitalize())} (SVG)",
                f"{name}-{figure}.svg",
                svg,
            )


def _menu(name: str) -> Any:
    return st.popover("Export", icon=":material/download:", key=f"export-{name}", on_change="rerun")


def _events(query: EventQuery, stem: str) -> None:
    find = partial(list_events, workspace(), query)
    _download("Events (CSV)", f"{stem}.csv", lambda: records.events_csv(find()))
    _download("Events (JSON)", f"{stem}.json", lambda: records.events_json(find()))


def _scores(videos: Sequence[Video], stem: str) -> None:
    def content(write: Callable[..., Iterator[str]]) -> str:
        return "".join(write(workspace(), stored_scores(workspace(), videos)))

    _download("Frame scores (CSV)", f"{stem}.csv", partial(content, records.scores_csv))
    _download("Frame scores (JSON)", f"{stem}.json", partial(content, records.scores_json))


def _clip(found: Explanation) -> None:
    video, highest = found.video, sorted(found.events, key=lambda event: -event.score)
    stretches = {(e.start_frame, e.end_frame): e.prompt for e in highest[:_CLIPS_OFFERED]}
    stretches |= {(m["start_frame"], m["end_frame"]): f"marked {m['label']}" for m in video.marks}

    def describe(frames: tuple[int, int]) -> str:
        start_s, end_s = found.clock.time_of(frames)
        return f"{clock_time(start_s)} – {clock_time(end_s)}  {stretches[frames]}"

    if not stretches:
        st.caption("Mark a stretch to export it as a clip.")
    elif frames := st.selectbox("An event or mark", stretches, format_func=describe):
        make = partial(clips.zipped_clip, workspace(), video, *frames)
        _download("Clip with its checksums (MP4 in ZIP)", f"{video.name}-{frames[0]}.zip", make)


def _one_figure(draw: Callable[[], dict[str, str]], name: str) -> str:
    return draw()[name]


def _download(title: str, file_name: str, content: str | Callable[[], str | bytes]) -> None:
    st.download_button(
        title,
        content,
        sanitize_filename(file_name, "-"),
        _MEDIA_TYPES[file_name.rpartition(".")[2]],
        on_click="ignore",
        type="tertiary",
    )
