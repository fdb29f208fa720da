"""Keeps Review waiting until there is something to open it on."""

import streamlit as st

from lap_core.jobs.kinds import ADDING, DEMOS
from lap_core.library.ranking import ranked_library

from ...common import workspace
from ...widgets.jobs_panel import is_busy, show_jobs


def awaits_first_event() -> bool:
    """Says so, and reruns the page with each new video. The demo holds out for a real event."""
    if "video" in st.query_params or not is_busy(ADDING):
        return False
    ranked = ranked_library(workspace())
    if ranked and (ranked[0].event_count or not is_busy(DEMOS)):
        return False
    _, middle, _ = st.columns([1, 2, 1])
    with middle:
        st.space("large")
        st.header("Looking for the first event")
        st.markdown(
            "Each clip is compared with sentences such as *Something is on fire*. The first event "
            "opens here as soon as it is found, and the other pages fill in the background."
        )
        show_jobs(ADDING, watch=lambda: [each.score for each in ranked_library(workspace())])
    return True
