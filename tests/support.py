"""What tests need from outside: skipped with the reason on a user's machine, and required in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"{names[0]} is not installed")


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)


def lap(*arguments, **environment):
    """Run the command as a user would, in a process of its own."""
    command = [sys.executable, "-m", "lap_core.cli", *map(str, arguments)]
    env = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(
        command, capture_output=True, text=True, env=env, timeout=900, check=False
    )
