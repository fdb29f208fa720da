"""Shows running jobs with their time left, and how finished ones ended."""

from collections.abc import Callable, Collection, Sequence

import streamlit as st

from lap_core.jobs import queue
from lap_core.jobs.kinds import Kind
from lap_core.jobs.queue import ACTIVE, State
from lap_core.library.catalogue import Job
from lap_core.wording import clock_time

from ..common import plain, workspace

_REFRESH_S = 1.0
_FINISHED_SHOWN, _LOG_LINES_SHOWN = 3, 50
_ICONS = {
    State.DONE: ":green[:material/check_circle:]",
    State.FAILED: ":red[:material/error:]",
    State.CANCELLED: ":gray[:material/cancel:]",
}


def is_busy(kinds: Collection[Kind] = tuple(Kind)) -> bool:
    return any(job.state in ACTIVE and job.kind in kinds for job in queue.visible_jobs(workspace()))


def show_jobs(
    kinds: Collection[Kind],
    *,
    live: Callable[[Job], None] | None = None,
    watch: Callable[[], object] = lambda: None,
) -> None:
    """Cards that refresh by themselves. `live` draws more of a running job, below its progress.

    The whole page reruns when a job of these kinds comes or goes, or what `watch` returns changes.
    """

    def situation(jobs: Sequence[Job]) -> tuple[bool, list[int], object]:
        active = [job for job in jobs if job.state in ACTIVE]
        return bool(active), [job.id for job in active if job.kind in kinds], watch()

    def cards() -> None:
        jobs = queue.visible_jobs(workspace())
        if is_awake and situation(jobs) != drawn_for:
            st.rerun()
        _show_cards([job for job in jobs if job.kind in kinds], live)

    # Any job keeps the cards awake, since it may queue one of these kinds when it ends.
    is_awake, *_ = drawn_for = situation(queue.visible_jobs(workspace()))
    st.fragment(cards, run_every=_REFRESH_S if is_awake else None)()


def _show_cards(jobs: Sequence[Job], live: Callable[[Job], None] | None) -> None:
    finished = [job for job in jobs if job.state not in ACTIVE]
    # A success with nothing to add is news only until the next job ends.
    superseded = [job for job in finished[:-1] if job.state == State.DONE and not job.log]
    with st.container(key="jobs"):
        for job in [job for job in finished if job not in superseded][-_FINISHED_SHOWN:]:
            _show_finished(job, superseded)
        for job in jobs:
            if job.state in ACTIVE:
                _show_active(job, live)


def _show_active(job: Job, live: Callable[[Job], None] | None) -> None:
    stage = "waiting" if job.state == State.QUEUED else job.stage
    parts = [job.title] if job.title.startswith(stage) else [job.title, stage]
    if job.state == State.RUNNING and job.seconds_left is not None:
        parts.append(f"{clock_time(job.seconds_left)} left")
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(job.fraction or 0.0, plain(" · ".join(parts)))
            st.button(
                "Cancelling…" if job.cancel_requested else "Cancel",
                key=f"cancel-{job.id}",
                disabled=job.cancel_requested,
                on_click=queue.cancel,
                args=(workspace(), job.id),
            )
        if live and job.state == State.RUNNING:
            live(job)


def _show_finished(job: Job, superseded: Sequence[Job]) -> None:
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
            args=(workspace(), job.id, *(each.id for each in superseded)),
        )
