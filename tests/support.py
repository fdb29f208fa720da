"""What tests need from outside: skipped with the reason on a user's machine, and required in CI."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lap_core.progress import Progress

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


@contextmanager
def serve(files, headers=lambda path: {}):
    """Serve {path: bytes} on loopback. Yields the address, and the list of paths asked for."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(path := urlsplit(self.path).path)
            body = files.get(path, b"")
            self.send_response(200 if path in files else 404)
            for name, value in {"Content-Length": len(body), **headers(path)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def python(code, *arguments, **environment):
    """What a fresh interpreter prints, for checks on imports and on settings read at import."""
    env = os.environ | {name: str(value) for name, value in environment.items()}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def under_caps(imports, statement, path):
    """The refusal that `statement` raises for `path`, given 300 MB and 10 s after the imports."""
    if sys.platform != "linux":
        pytest.skip("the memory cap needs Linux")
    code = f"""
import resource, sys, time
from pathlib import Path
from lap_core import LapError
{imports}
path = Path(sys.argv[1])
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10 + int(time.process_time()),) * 2)
try:
    {statement}
except LapError as error:
    print(error)
"""
    return python(code, path)


class Recorder(Progress):
    """Keeps [stage, total, done] for each stage."""

    def __init__(self):
        self.stages = []

    def begin(self, stage, total=None):
        self.stages.append([stage, total, 0])

    def advance(self, amount=1):
        self.stages[-1][2] += amount
