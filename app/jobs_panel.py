"""Shows running jobs with their time left, and how finished ones ended."""

import streamlit as st

from lap_core.jobs import queue
from lap_core.jobs.queue import ACTIVE, State
from lap_core.wording import clock_time
from lap_core.workspace.tables import Job

from .common import plain, workspace

_FINISHED_SHOWN, _LOG_LINES_SHOWN = 3, 50
_ICONS = {
    State.DONE: ":green[:material/check_circle:]",
    State.FAILED: ":red[:material/error:]",
    State.CANCELLED: ":gray[:material/cancel:]",
}


def is_busy() -> bool:
    return any(job.state in ACTIVE for job in queue.visible_jobs(workspace()))


def show_jobs() -> None:
    jobs = queue.visible_jobs(workspace())
    finished = [job for job in jobs if job.state not in ACTIVE][-_FINISHED_SHOWN:]
    with st.container(key="jobs"):
        for job in jobs:
            if job.state in ACTIVE:
                _show_active(job)
            elif job in finished:
                _show_finished(job)


def _show_active(job: Job) -> None:
    parts = [job.title, "waiting" if job.state == State.QUEUED else job.stage]
    if job.state == State.RUNNING and job.seconds_left is not None:
        parts.append(f"{clock_time(job.seconds_left)} left")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(job.fraction or 0.0, plain(" · ".join(filter(None, parts))))
        st.button(
            "Cancelling…" if job.cancel_requested else "Cancel",
            key=f"cancel-{job.id}",
            disabled=job.cancel_requested,
            on_click=queue.cancel,
            args=(workspace(), job.id),
        )


def _show_finished(job: Job) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            outcome = plain(job.outcome or job.state.capitalize())
            st.markdown(f"{_ICONS[State(job.state)]} **{plain(job.title)}.** {outcome}")
            with st.container(
                height=140 if len(job.log) > 5 else "content", border=False, gap=None
            ):
                for line in job.log[:_LOG_LINES_SHOWN]:
                    st.caption(plain(line))
                if len(job.log) > _LOG_LINES_SHOWN:
                    st.text("\n".join(job.log[_LOG_LINES_SHOWN:]))
        st.button(
            "Dismiss",
            key=f"dismiss-{job.id}",
            type="tertiary",
            on_click=queue.dismiss,
            args=(workspace(), job.id),
        )
