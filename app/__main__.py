"""The web server: `python -m lap_app PORT`. `lap ui` sets its environment and holds its input."""

import gc
import os
import sys
import threading

import streamlit as st
from starlette.middleware import Middleware

from lap_core import memory

from .navigation import run_page
from .server.access import AccessControl
from .server.routes import ROUTES
from .server.settings import STREAMLIT_OPTIONS


def _exit_with_launcher() -> None:
    sys.stdin.read()
    os._exit(0)


def main(port: int) -> None:
    host = os.environ["LAP_HOST"]
    hosts = [host, *os.environ.get("LAP_ALLOWED_HOSTS", "").replace(",", " ").split()]
    access = Middleware(AccessControl, token=os.environ["LAP_TOKEN"], hosts=hosts, port=port)
    memory.allow()
    threading.Thread(target=_exit_with_launcher, daemon=True).start()
    app = st.App(run_page, routes=ROUTES, middleware=[access])
    gc.freeze()  # or a full collection, amid some click, goes through all that was imported
    app.run(config={**STREAMLIT_OPTIONS, "server.address": host, "server.port": port})


if __name__ == "__main__":
    main(int(sys.argv[1]))
