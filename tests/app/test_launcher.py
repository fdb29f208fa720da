import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lap_core.jobs.kinds import queue_add
from lap_core.workspace.videos import list_videos
from tests.app.footage import write_numbered
from tests.app.server import TOKEN, wait_for
from tests.support import REPOSITORY, lap, program

WORKER = "lap_core.jobs.worker"


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in {b"", b"Z"}


def test_by_default_it_listens_on_loopback_with_a_token_of_its_own(start):
    server = start(LAP_TOKEN="", SSH_CONNECTION="")
    address, _, token = server.link.partition("?token=")
    assert address == server.url()
    assert len(token) >= 32
    assert server.request("/", token=token).status == 200
    assert "ssh" not in server.output
    if sys.platform == "linux":
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        bound = {each[1] for each in sockets if each[1].endswith(f":{server.port:04X}")}
        assert bound == {f"0100007F:{server.port:04X}"}


def test_under_ssh_it_prints_the_forwarding_line_and_never_a_fixed_token(start):
    server = start(SSH_CONNECTION="192.0.2.1 50000 192.0.2.7 2222", LOGNAME="ada")
    assert f"ssh -N -L {server.port}:127.0.0.1:{server.port} -p 2222 ada@192.0.2.7" in server.output
    assert server.request(f"/?token={TOKEN}", token=None).status == 303
    assert "LAP_TOKEN" in server.output
    assert TOKEN not in server.output


def test_the_procfile_works_as_written(start):
    line = (REPOSITORY / "Procfile").read_text().removeprefix("web:").strip()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = start(shell_line=line, LAP_HOST="127.0.0.1", PATH=path)
    assert server.request("/").status == 200
    assert server.request("/", token=None).status == 401


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_server_and_worker_end_with_the_command(start, ending):
    program("ps")
    server = start()
    children = server.children()
    assert set(children) == {"lap_app", WORKER}
    server.process.send_signal(ending)
    wait_for(lambda: not any(map(is_alive, children.values())))
    assert "Traceback" not in server.output


@pytest.mark.slow
def test_a_killed_worker_is_replaced(start, workspace, tmp_path):
    program("ps")
    server = start()
    os.kill(server.children()[WORKER], signal.SIGKILL)
    queue_add(workspace, [write_numbered(tmp_path / "clip.mp4", 20)], "site")
    wait_for(lambda: list_videos(workspace))


def test_a_busy_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = lap("ui", "--port", port, "--no-browser")
    message = " ".join(result.stderr.split())
    assert result.returncode != 0
    assert f"port {port}" in message
    assert "Choose another --port" in message
    assert "Traceback" not in message
