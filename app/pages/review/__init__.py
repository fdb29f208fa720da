"""Review: what happened here, and why was it flagged?"""

import math
from collections.abc import Sequence

import streamlit as st

from lap_core.fingerprints import fingerprint
from lap_core.ingest.streams import PSI_STREAMS, psi_streams
from lap_core.jobs.kinds import Kind
from lap_core.library.catalogue import Video, current_dictionary, list_models
from lap_core.library.ranking import Summary, ranked_library
from lap_core.scoring.factory import scoring_version

from ...common import library_button, plain, workspace
from ...viewer import viewer
from ...widgets import export_menu
from ...widgets.jobs_panel import is_busy, show_jobs
from ...widgets.live_library import wait_for_scores
from ...widgets.skimmed import full_analysis_button, how_skimmed
from .first_event import awaits_first_event


def show() -> None:
    if awaits_first_event():
        return
    if "video" not in st.query_params:  # a video that is asked for is scored at once, by its route
        wait_for_scores()
    ranked = ranked_library(workspace())
    if not ranked:
        advice = "The first video is being analysed." if is_busy() else "Add footage to rank it."
        st.info(f"There is nothing to review yet. {advice}")
        library_button()
        return
    ids = [str(summary.video.id) for summary in ranked]
    if "video" not in st.query_params:
        _open(ranked[0])
    if st.query_params["video"] not in ids:
        st.warning("This link leads to a video that is not in this workspace.")
        st.button("Open the highest score instead", on_click=_open, args=(ranked[0],))
        return
    position = ids.index(st.query_params["video"])
    video = ranked[position].video
    psi_stream = _header(ranked, position)
    if is_waiting := not ranked[position].peak:  # perhaps for a model that has yet to watch it
        wait_for_scores()
    scoring = scoring_version(workspace(), video.dataset, current_dictionary(workspace()))
    content = video.content_key, video.source, video.scored_content(), video.skimmed
    labels = video.label, video.split, video.events
    models = [(model.id, model.name) for model in list_models(workspace())]
    version = fingerprint(scoring, content, labels, models, psi_stream, is_waiting)
    viewer(video.id, version, psi_stream, _start_s())
    if video.skimmed:  # its full analysis is drawn as soon as it ends
        show_jobs([Kind.ADD])


def _open(summary: Summary) -> None:
    st.query_params.update(video=str(summary.video.id), t=f"{summary.peak_s:.3f}")


def _header(ranked: Sequence[Summary], position: int) -> str | None:
    """Returns the stream that Ψ is to be shown for."""
    by_id = {summary.video.id: summary for summary in ranked}
    st.session_state["review-video"] = ranked[position].video.id
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False, key="review-header"
    ):
        st.selectbox(
            "Video",
            by_id,
            format_func=lambda n: by_id[n].title,
            key="review-video",
            on_change=lambda: _open(by_id[st.session_state["review-video"]]),
            label_visibility="collapsed",
            width=280,
        )
        st.container().markdown(_badges(ranked[position].video), wrap=False)
        full_analysis_button([ranked[position].video])
        psi_stream = _choose_psi(ranked[position].video)
        st.caption(f"{position + 1:,} of {len(ranked):,}", width="content")
        for label, neighbour in (("Previous", position - 1), ("Next", position + 1)):
            exists = 0 <= neighbour < len(ranked)
            target = (ranked[neighbour if exists else position],)
            st.button(
                label, key=f"browse-{label}", disabled=not exists, on_click=_open, args=target
            )
        export_menu.for_video(ranked[position].video)
    return psi_stream


def _choose_psi(video: Video) -> str | None:
    streams = psi_streams(video)
    if len(streams) < 2:
        return next(iter(streams), None)
    return st.segmented_control(
        "Match prompts with",
        streams,
        default=streams[0],
        required=True,
        format_func=lambda name: f"Ψ from {PSI_STREAMS[name]}",
        label_visibility="collapsed",
        key="review-psi",
    )


def _badges(video: Video) -> str:
    facts = {
        "folder": video.dataset.name,
        "videocam": video.scene,
        "label": video.label or "unlabelled",
        "call_split": video.split,
    }
    badges = [
        f":gray-badge[:material/{icon}: {plain(fact)}]" for icon, fact in facts.items() if fact
    ]
    if skimmed := how_skimmed(video):
        badges.append(f":orange-badge[:material/fast_forward: {skimmed}]")
    if video.damage:
        badges.append(f":orange-badge[:material/warning: {plain(video.damage)}]")
    return " ".join(badges)


def _start_s() -> float | None:
    try:
        start_s = float(st.query_params.get("t", ""))
    except ValueError:
        return None
    return start_s if math.isfinite(start_s) else None
