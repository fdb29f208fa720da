"""Videos that were only skimmed: how much of them, and the button that completes them."""

from collections.abc import Sequence

import streamlit as st

from lap_core.jobs.kinds import queue_full_analysis
from lap_core.library.catalogue import Video

from ..common import errors_shown, workspace


def how_skimmed(video: Video) -> str | None:
    frames = sum(end - start for start, end in video.skimmed)
    return f"{max(frames / video.frames, 0.01):.0%} skimmed" if frames else None


def full_analysis_button(videos: Sequence[Video]) -> None:
    if not any(video.skimmed for video in videos):
        return
    meaning = "Brief events can be missing from what was only skimmed."
    if st.button("Analyse in full", help=meaning):
        with errors_shown():
            queue_full_analysis(workspace(), videos)
            st.toast("The analysis runs in the background.")
            st.rerun()
