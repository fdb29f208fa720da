"""Joins a Ray cluster, or says quickly why it cannot. A process joins one, and stays joined."""

import logging
import os
import re
import socket
import threading
from importlib.util import find_spec

from lap_core.errors import LapError

_ANSWER_WITHIN_S = 3
# Ray reads these when it is imported. By itself it would try a wrong address for minutes.
_PATIENCE = {"RAY_NUM_REDIS_GET_RETRIES": "1", "RAY_gcs_server_request_timeout_seconds": "10"}

_lock = threading.Lock()  # the app's lanes share a process
_joined: str | None = None


def check_cluster(address: str) -> None:
    """What can be known without importing Ray."""
    if not find_spec("ray"):
        raise LapError(
            'A cluster needs Ray, which is not installed. Run `pip install ".[cluster]"` in '
            "LAP Studio's folder, here and on every node."
        )
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+)):([0-9]{1,5})", address)
    if not parts or int(parts[3]) > 65535:
        raise LapError(
            f"'{address}' is not a cluster's address. Give HOST:PORT of its head node, as "
            "`ray start --head` prints it."
        )
    try:
        socket.create_connection((parts[1] or parts[2], int(parts[3])), _ANSWER_WITHIN_S).close()
    except (OSError, UnicodeError) as error:
        raise LapError(
            f"No cluster answers at {address} ({getattr(error, 'strerror', None) or error}). "
            "Start it with `ray start --head`, or leave out --cluster and LAP_CLUSTER to work on "
            "this machine."
        ) from error


def connect(address: str) -> None:
    global _joined
    check_cluster(address)
    with _lock:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        for name, value in _PATIENCE.items():
            os.environ.setdefault(name, value)
        import ray

        if ray.is_initialized():
            if address not in (_joined, current := ray.get_runtime_context().gcs_address):
                raise LapError(
                    f"This process has joined the cluster at {current}, so it cannot use "
                    f"{address}. Call ray.shutdown() first."
                )
            return
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise LapError(
                f"Cannot join the Ray cluster at {address}: {cause.rstrip('.')}. This machine must "
                f"be one of its nodes (`ray start --address {address} --num-cpus 0 --num-gpus 0`), "
                "with the same Python, Ray, RAY_AUTH_MODE and token."
            ) from error
        _joined = address
