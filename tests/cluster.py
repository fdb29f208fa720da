"""A real Ray cluster of two nodes, which listens on loopback and contacts nothing else."""

import secrets
import socket
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support import REPOSITORY

_QUIET = {
    # Despite its name, this makes every node 127.0.0.1. Else Ray asks for the route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",  # a head node reports even that statistics are off
    "RAY_AUTH_MODE": "token",
}
_NODE = {
    "node_ip_address": "127.0.0.1",
    "num_cpus": 1,
    "num_gpus": 0,
    "include_dashboard": False,
    "include_log_monitor": False,
    "no_monitor": True,  # the autoscaler
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def two_nodes():
    """Yields the address and the nodes, the head first."""
    assert "ray" not in sys.modules, "Ray reads its settings when it is imported"
    # A short path, because Ray's sockets lie under it.
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        # Without this file the head asks the metadata services of three clouds where it runs.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        settings = _QUIET | {"RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_TMPDIR": folder}
        for name, value in settings.items():
            patch.setenv(name, value)
        import ray
        from ray.cluster_utils import Cluster

        cluster, nodes = Cluster(shutdown_at_exit=False), []
        try:
            with pytest.MonkeyPatch.context() as for_nodes:
                own = {"HOME": folder, "TMPDIR": folder, "PYTHONPATH": str(REPOSITORY)}
                for name, value in (own | {"HF_HUB_OFFLINE": "1"}).items():
                    for_nodes.setenv(name, value)
                nodes.extend(cluster.add_node(**_NODE) for _ in range(2))
            yield cluster.address, nodes
        finally:
            ray.shutdown()
            for node in reversed(nodes):
                end(node)


def processes_of(node):
    import psutil

    found = []
    for started in (each for kind in node.all_processes.values() for each in kind):
        with suppress(psutil.NoSuchProcess):
            found += [own := psutil.Process(started.process.pid), *own.children(recursive=True)]
    return found


def ask(node, question):
    """Each process with its answer, but for those that end meanwhile."""
    import psutil

    answers = {}
    for process in processes_of(node):
        with suppress(psutil.NoSuchProcess):
            answers[process] = question(process)
    return answers


def end(node):
    """By process id: `ray stop` would end everybody's Ray."""
    ask(node, lambda process: process.kill())
    node.kill_all_processes(check_alive=False, wait=True)
