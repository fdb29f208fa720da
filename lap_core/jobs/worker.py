"""The worker process: `python -m lap_core.jobs.worker WORKSPACE`. It ends when its input closes."""

import logging
import os
import signal
import sys
import threading
import time
from functools import partial

from filelock import FileLock

from lap_core import memory
from lap_core.errors import CancelledError, LapError
from lap_core.jobs import queue
from lap_core.jobs.queue import JobProgress, Lane, State
from lap_core.jobs.scoring import keep_scoring
from lap_core.jobs.work import run_job
from lap_core.workspace import Workspace

_POLL_S = 0.2
_logger = logging.getLogger(__name__)


def run_next(workspace: Workspace, lane: Lane) -> bool:
    """Run the lane's oldest waiting job. Returns whether there was one."""
    if not (job := queue.claim(workspace, lane)):
        return False
    try:
        state, outcome = State.DONE, run_job(workspace, job, JobProgress(workspace, job.id))
    except CancelledError:
        state, outcome = State.CANCELLED, "Cancelled. What was finished is kept."
    except (LapError, OSError) as error:
        state, outcome = State.FAILED, str(error)
    except Exception as error:
        _logger.exception("Job %d failed", job.id)
        state, outcome = State.FAILED, f"Unexpected {error!r}. The terminal has the details."
    queue.finish(workspace, job.id, state, outcome)
    return True


def _serve(workspace: Workspace, lane: Lane, held: list[Lane]) -> None:
    try:
        # The system frees this lock when its holder dies, so a job found running has crashed.
        with FileLock(workspace.root / f".{lane}-lane.lock"):
            queue.requeue(workspace, lane, crashed=True)
            held.append(lane)
            while True:
                if not run_next(workspace, lane):
                    time.sleep(_POLL_S)
    except Exception:
        _logger.exception("The %s lane stopped", lane)
        os._exit(1)  # `lap ui` starts a new worker


def main(root: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for `lap ui`, which then closes stdin
    workspace = Workspace(root)
    memory.allow()
    held: list[Lane] = []
    for lane in Lane:
        threading.Thread(target=_serve, args=(workspace, lane, held), daemon=True).start()
    for one_class in (False, True):
        score = partial(keep_scoring, workspace, one_class=one_class)
        threading.Thread(target=score, daemon=True).start()
    sys.stdin.read()
    for lane in held:
        queue.requeue(workspace, lane, crashed=False)
    os._exit(0)  # without waiting for the encoder's threads; all files are written atomically


if __name__ == "__main__":
    main(sys.argv[1])
