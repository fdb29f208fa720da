"""Marks that the server has confirmed outlast its death, and other writers."""

import itertools
import json
import os
import random
import signal
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from http.client import HTTPException

import pytest

from lap_core import Workspace, add, list_videos
from lap_core.workspace.dictionaries import current_dictionary
from lap_core.workspace.videos import history
from tests.app.server import PATIENCE_S, TOKEN, serving, wait_for
from tests.footage import clip
from tests.support import lap, program

pytestmark = pytest.mark.slow


@pytest.fixture
def video(workspace, tmp_path):
    return add(workspace, [clip(tmp_path / "a.mp4")], "site").videos[0]


def keep_marking(server, video, tab, confirmed, should_go_on):
    """Sends what Review sends. A note joins `confirmed` when the server says that it is saved."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for number in itertools.takewhile(lambda _: should_go_on(), itertools.count()):
        mark = {"start_frame": 0, "end_frame": 9, "label": "Fire", "note": f"{tab} {number}"}
        request = urllib.request.Request(
            server.url(f"lap/videos/{video.id}/marks"),
            json.dumps({"after": mark}).encode(),
            {"Authorization": f"Bearer {TOKEN}"},
        )
        with direct.open(request, timeout=PATIENCE_S) as response:
            confirmed.append(json.load(response)["saved"]["note"])


def notes(workspace):
    return {mark["note"] for mark in list_videos(Workspace(workspace.root))[0].marks}


def test_a_server_killed_while_two_tabs_mark_has_kept_all_that_it_confirmed(workspace, video):
    program("ps")
    confirmed = []
    for life, count in enumerate(random.Random(0).sample(range(1, 40), 6)):
        with serving(workspace.root) as server, ThreadPoolExecutor(2) as pool:
            pid, wanted = server.children()["lap_app"], len(confirmed) + count
            tabs = [
                pool.submit(keep_marking, server, video, f"{life}{tab}", confirmed, lambda: True)
                for tab in "ab"
            ]
            wait_for(lambda: len(confirmed) >= wanted or tabs[0].done())  # noqa: B023
            os.kill(pid, signal.SIGKILL)
            for tab in tabs:
                with suppress(OSError, HTTPException):
                    tab.result()

        assert len(confirmed) >= wanted
        assert notes(workspace) >= set(confirmed)
        assert len(history(workspace, video.id)) == len(notes(workspace))


def test_commands_and_two_tabs_write_at_once(workspace, video, tmp_path):
    (prompts := tmp_path / "own.txt").write_text("A gate is forced open\n")
    (tmp_path / "labels.csv").write_text("video,label\na,Fire\nb,normal\n")
    clip(tmp_path / "b.mp4", 100)
    commands = [("add", tmp_path, "--dataset", "site"), ("prompts", "use", prompts)]
    confirmed = []
    with serving(workspace.root) as server, ThreadPoolExecutor(3) as pool:
        results = pool.submit(lambda: [lap(*command) for command in commands])

        def is_busy():
            return not wait([results], timeout=0.05).done

        tabs = [pool.submit(keep_marking, server, video, t, confirmed, is_busy) for t in "ab"]
        assert [
            (each.returncode, each.stderr) for each in results.result() if each.returncode
        ] == []
        assert [tab.exception() for tab in tabs] == [None, None]

    assert notes(workspace) == set(confirmed) != set()
    assert [each.label for each in list_videos(workspace)] == ["Fire", "normal"]
    assert list(current_dictionary(workspace).texts) == ["A gate is forced open"]
