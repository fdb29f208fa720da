"""Runs a command or the worker in a process that is killed, or whose disk fills, at a chosen step.

A step is a statement or commit of the catalogue, or a file being opened for writing or renamed.
"""

import io
import itertools
import math
import multiprocessing
import os
import resource
import signal
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from sqlalchemy import Engine, event

from lap_core import LapError, Workspace
from lap_core.cli import main
from lap_core.jobs import queue, worker

KILL, FULL_DISK = "kill", "full disk"
WORKER = ("worker",)

# Each process is a copy of one that has imported these, which saves it ten seconds.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        "lap_core.jobs.worker",
        "lap_core.learning.weak",
        "lap_core.encoders.captioner",
        "lap_core.encoders.towers",
        "torch._dynamo",
        *(f"transformers.models.{name}.modeling_{name}" for name in ("bert", "blip", "siglip")),
        *(f"transformers.models.auto.{name}_auto" for name in ("modeling", "processing")),
    ]
)


class Ending(NamedTuple):
    was_killed: bool
    steps: int = 0
    error: str | None = None


def run(command, root, fault=None, at_step=None):
    receiver, sender = _PROCESSES.Pipe(duplex=False)
    arguments = [*map(str, command)], str(root), dict(os.environ), fault, at_step, sender
    (process := _PROCESSES.Process(target=_run, args=arguments)).start()
    process.join()
    return Ending(was_killed=True) if process.exitcode == -signal.SIGKILL else receiver.recv()


def _run(command, root, environment, fault, at_step, sender):
    os.environ.update(environment, LAP_WORKSPACE=root)
    queue._REPORT_EVERY_S = math.inf  # or the clock would decide how many steps there are
    steps = itertools.count()

    def step(*_):
        if next(steps) == at_step:
            if fault == KILL:
                os.kill(os.getpid(), signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # no file can take another byte

    def audit(name, details):
        is_writing = name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_writing or name == "os.rename") and str(details[0]).startswith(root):
            step()

    sys.addaudithook(audit)
    event.listen(Engine, "after_cursor_execute", step)
    event.listen(Engine, "commit", step)
    error, sys.argv = None, ["lap", *command]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            _work_off_the_queue() if tuple(command) == WORKER else main()
        except SystemExit as ended:
            error = str(ended.code) if ended.code else None
        except Exception:
            error = traceback.format_exc()
    sender.send(Ending(False, next(steps), error))


def _work_off_the_queue():
    try:
        workspace = Workspace()
        for lane in queue.Lane:
            queue.requeue(workspace, lane, crashed=True)
        while any(worker.run_next(workspace, lane) for lane in queue.Lane):
            pass
    except LapError as error:
        sys.exit(f"Error: {error}")
