"""Starts the web server and the worker, and stops them again."""

import getpass
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress
from urllib.parse import quote

from lap_core.cli.terminal import say
from lap_core.encoders.compute import Compute
from lap_core.errors import LapError
from lap_core.executors.connection import check_cluster
from lap_core.workspace import Workspace

_FIRST_PORT = 8501
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def launch(
    workspace: Workspace,
    host: str,
    port: int | None,
    *,
    open_browser: bool,
    page: str = "",
    cluster: str | None = None,
) -> None:
    Compute()  # a bad LAP_DEVICE or LAP_PRECISION is better refused here than in every job
    workspace.check_writable()  # or the worker would fail and be started again without end
    if cluster:
        check_cluster(cluster)
    port = _free_port(host, port)
    token = os.environ.get("LAP_TOKEN") or secrets.token_urlsafe(24)
    settings = {"LAP_WORKSPACE": str(workspace.root), "LAP_TOKEN": token, "LAP_HOST": host}
    settings["LAP_CLUSTER"] = cluster or ""
    local = _ANY_ADDRESS.get(host, host)
    address = f"[{local}]" if ":" in local else local
    plain_link = f"http://{address}:{port}/{page}"
    link = f"{plain_link}?token={quote(token, safe='')}"

    def start(*arguments: str) -> subprocess.Popen[bytes]:
        # Both end when this pipe closes, so they cannot outlive a `lap ui` that is killed.
        command = [sys.executable, "-P", "-m", *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | settings)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    worker_command = "lap_core.jobs.worker", str(workspace.root)
    server, worker = start("lap_app", str(port)), start(*worker_command)
    try:
        while server.poll() is None and not _answers(local, port):
            time.sleep(0.05)
        if server.poll() is None:
            # A token that outlasts this start must not reach a log.
            _announce(workspace, plain_link if os.environ.get("LAP_TOKEN") else link, host, port)
            if open_browser and _has_screen():
                webbrowser.open(link)
        while server.poll() is None:
            time.sleep(1)
            if worker.poll() is not None:
                worker = start(*worker_command)
        raise LapError(f"The web server stopped with status {server.returncode}.")
    except KeyboardInterrupt:
        say("Stopped. Unfinished jobs go on at the next start.")
    finally:
        for process in (server, worker):
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)
            process.kill()


def _announce(workspace: Workspace, link: str, host: str, port: int) -> None:
    say(f"LAP Studio is running on the workspace {workspace.root}")
    if connection := os.environ.get("SSH_CONNECTION", "").split():
        *_, address, ssh_port = connection
        login = f"{'' if ssh_port == '22' else f'-p {ssh_port} '}{getpass.getuser()}@{address}"
        say("You are connected over SSH. On your own machine, first run:")
        say(f"  ssh -N -L {port}:127.0.0.1:{port} {login}")
    if host in _ANY_ADDRESS and not os.environ.get("LAP_ALLOWED_HOSTS"):
        say("To reach it from other machines, put this machine's names in LAP_ALLOWED_HOSTS.")
    sign_in = " sign in with the token in LAP_TOKEN," if os.environ.get("LAP_TOKEN") else ""
    say(f"Open this link,{sign_in} and press Ctrl+C here to stop:")
    say(f"  {link}")


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    has_display = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return not os.environ.get("SSH_CONNECTION") and (sys.platform != "linux" or has_display)


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    cause = None
    for port in [wanted] if wanted else range(_FIRST_PORT, _FIRST_PORT + 100):
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]  # the rest repeats the address
        else:
            return port
    raise LapError(
        f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
    )


def _answers(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
