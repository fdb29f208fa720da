"""Tasks for the executors' tests, in a module that a cluster's workers can import."""

import os
import signal
import time
from pathlib import Path

from lap_core.errors import UnreadableVideoError


def at_once(count, progress):
    return count


def shout(name, root, progress):
    if name == "bad":
        raise UnreadableVideoError("bad is no video.")
    progress.advance(100)
    (root / f"{name}.loud").write_text((root / name).read_text().upper())
    return root


def die_if(is_fatal, root, progress):
    if is_fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.3)
    return os.getpid()


def die_once(note, root, progress):
    """The folder of each try."""
    if not note.exists():
        note.write_text(str(root))
        die_if(True, root, progress)
    return Path(note.read_text()), root


def go_on(started, root, progress):
    """Ends only when it is cancelled."""
    started.write_text(str(os.getpid()))
    while True:
        progress.advance(0.01)
        time.sleep(0.01)
