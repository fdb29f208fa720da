"""Starts the app as a user does, and talks to it over loopback."""

import http.client
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

TOKEN = "a-token-for-tests"
PATIENCE_S = 180
LAP = [sys.executable, "-m", "lap_core.cli"]


def wait_for(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    log: Path

    @property
    def output(self):
        return self.log.read_text("utf-8")

    @property
    def link(self):
        """The printed link, with the token that it leaves out if that is fixed."""
        found = re.search(r"^  (http://\S+)\n", self.output, re.MULTILINE)
        return found and (found[1] if "token=" in found[1] else f"{found[1]}?token={TOKEN}")

    def url(self, path=""):
        return f"http://127.0.0.1:{self.port}/{path}"

    def request(self, path, *, token=TOKEN, method="GET", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE_S)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def accepts_websocket(self, **options):
        handshake = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec_WebSocket_Key": "dGhlIHNhbXBsZSBub25jZQ==",
            "Sec_WebSocket_Version": "13",
        }
        return self.request("/_stcore/stream", **handshake, **options).status == 101

    def children(self):
        """The process ids of the server and the worker, by module."""
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "ppid=,pid=,args="], text=True)
        found = re.findall(rf"^ *{self.process.pid} +(\d+) .* -m (\S+)", listing, re.MULTILINE)
        return {module: int(pid) for pid, module in found}


@contextmanager
def serving(workspace_root, command="ui", *, shell_line=None, **environment):
    port = free_port()
    settings = {"LAP_WORKSPACE": workspace_root, "LAP_TOKEN": TOKEN, "PORT": port, **environment}
    env = os.environ | {name: str(value) for name, value in settings.items()}
    arguments = [*LAP, command, "--port", str(port), "--no-browser"]
    if shell_line:
        arguments = ["sh", "-c", f"exec {shell_line}"]
    with TemporaryDirectory() as folder, (log := Path(folder, "log")).open("wb") as file:
        process = subprocess.Popen(arguments, stdout=file, stderr=file, env=env)
        try:
            server = Server(process, port, log)
            wait_for(lambda: server.link or process.poll() is not None)
            assert server.link, server.output
            yield server
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
