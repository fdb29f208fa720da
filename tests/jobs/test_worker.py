import subprocess
import sys
import threading
import time

import pytest

from lap_core import list_videos
from lap_core.jobs import queue, worker
from lap_core.jobs.kinds import queue_add
from lap_core.jobs.queue import JobProgress, Lane, State
from lap_core.jobs.worker import run_next
from tests.footage import clip


def states(workspace):
    return [job.state for job in queue.visible_jobs(workspace)]


@pytest.fixture
def folder(tmp_path):
    for number in range(3):
        clip(tmp_path / f"in/{number}.mp4", 100 * number)
    return tmp_path / "in"


def test_a_job_is_queued_once_and_records_its_problems(workspace, folder):
    (folder / "bad.mp4").write_bytes(b"")
    first, again = (queue_add(workspace, [folder], "site") for _ in range(2))

    assert first.id == again.id
    assert [run_next(workspace, first.lane) for _ in range(2)] == [True, False]
    (job,) = queue.visible_jobs(workspace)
    assert (job.state, len(list_videos(workspace))) == (State.FAILED, 3)
    assert "bad.mp4: the file is empty" in job.log[0]


def test_a_cancelled_job_never_starts(workspace, folder):
    job = queue_add(workspace, [folder], "site")
    queue.cancel(workspace, job.id)

    assert not run_next(workspace, job.lane)
    assert states(workspace) == [State.CANCELLED]


def test_a_running_job_stops_when_cancelled_and_leaves_no_partial_files(
    workspace, folder, monkeypatch
):
    job, advance = queue_add(workspace, [folder], "site"), JobProgress.advance

    def cancel_while_decoding(self, amount=1):
        if queue.visible_jobs(workspace)[0].stage.startswith("Analysing"):
            queue.cancel(workspace, job.id)
        advance(self, amount)

    monkeypatch.setattr(queue, "_REPORT_EVERY_S", -1)
    monkeypatch.setattr(JobProgress, "advance", cancel_while_decoding)
    run_next(workspace, job.lane)

    assert (states(workspace), list_videos(workspace)) == ([State.CANCELLED], [])
    assert not list(workspace.root.rglob("*.npy"))


def test_a_new_worker_resumes_after_a_crash_without_redoing_videos(workspace, folder):
    done = queue_add(workspace, [folder / "0.mp4"], "site")
    run_next(workspace, done.lane)
    finished = {path: path.stat().st_mtime_ns for path in workspace.root.rglob("*.npy")}
    queue.claim(workspace, queue_add(workspace, [folder], "site").lane)  # and its worker dies

    command = [sys.executable, "-m", "lap_core.jobs.worker", workspace.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        deadline = time.monotonic() + 300
        while states(workspace)[1] in queue.ACTIVE and process.poll() is None:
            assert time.monotonic() < deadline
            time.sleep(0.05)

    assert (process.returncode, states(workspace)) == (0, [State.DONE, State.DONE])
    assert (len(list_videos(workspace)), queue.visible_jobs(workspace)[1].crashes) == (3, 1)
    assert finished == {path: path.stat().st_mtime_ns for path in finished} != {}


def test_a_job_that_keeps_crashing_is_given_up(workspace):
    queue.submit(workspace, "add", "Adding", Lane.LONG, {})
    for crashed in (False, False, True, True, True):
        assert queue.claim(workspace, Lane.LONG)
        queue.requeue(workspace, Lane.LONG, crashed=crashed)

    assert states(workspace) == [State.FAILED]


def test_short_work_does_not_wait_behind_long_work(workspace, folder, monkeypatch):
    started, release, run_job = threading.Event(), threading.Event(), worker.run_job

    def run(workspace, job, progress):
        if job.lane == Lane.SHORT:
            return run_job(workspace, job, progress)
        started.set()
        release.wait()
        return "Done."

    monkeypatch.setattr(worker, "run_job", run)
    queue.submit(workspace, "endless", "Long work", Lane.LONG, {})
    queue_add(workspace, [folder], "site")
    (long := threading.Thread(target=run_next, args=(workspace, Lane.LONG), daemon=True)).start()
    assert started.wait(60)
    run_next(workspace, Lane.SHORT)
    meanwhile = states(workspace)
    release.set()
    long.join()

    assert meanwhile == [State.RUNNING, State.DONE]
