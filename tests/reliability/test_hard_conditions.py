"""Few file descriptors, a full disk, a read-only one, other accounts, and threads that race."""

import errno
import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lap_core import Workspace, add, calibrate, doctor, evaluate, list_videos, train
from lap_core.library import playback
from lap_core.library.editing import edit_videos
from tests.generated import QUICK, write_dataset, write_footage
from tests.support import program, unavailable

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX limits and modes")

LAP = f"{shlex.quote(sys.executable)} -m lap_core.cli"


@pytest.fixture
def site(workspace, tmp_path):
    add(workspace, write_footage(tmp_path / "in"), "site")
    calibrate(workspace, "site")
    return workspace


def test_training_holds_few_files_open(workspace, tmp_path):
    import resource

    labels = ["normal", "Fire"] * 150
    add(workspace, write_dataset(tmp_path / "in", labels, rows=8, width=4, captions=False), "site")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 100, limits[1]))  # noqa: PTH208
    try:
        model = train(workspace, "site", "first", settings=QUICK)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    assert sum(model.card["videos"].values()) == 300


@pytest.mark.parametrize("work", [lambda w: evaluate(w, "site"), lambda w: doctor(w, repair=True)])
def test_an_error_of_the_system_is_not_taken_for_damage(site, monkeypatch, work):
    def refuse(*_, **__):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    arrays = set(site.root.rglob("*.npy"))
    monkeypatch.setattr("mmap.mmap", refuse)

    with pytest.raises(OSError, match="Too many open files"):
        work(site)
    assert set(site.root.rglob("*.npy")) == arrays


def on_a_small_disk(workspace, tmp_path, script):
    """Runs a script beside a copy of the workspace on a 5 MB disk, which only it can see."""
    unshare = [program("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    (disk := tmp_path / "disk").mkdir()
    mount = f"mount -t tmpfs -o size=5m none {disk}"
    if subprocess.run([*unshare, mount], capture_output=True, check=False).returncode:
        unavailable("this account may not mount a disk of its own")
    setup = (
        f"{mount}; cp -a {workspace.root} {disk}/w; export LAP_WORKSPACE={disk}/w; cd {tmp_path}"
    )
    result = subprocess.run([*unshare, f"{setup}; {script}"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.slow
@pytest.mark.parametrize("forget", ["", "rm disk/w/.reserve;"], ids=["reserve", "release 0.1"])
def test_a_video_can_be_removed_from_a_full_disk(site, tmp_path, forget):
    first = list_videos(site)[0]
    (site.root / "arrays" / first.content_key / "more").write_bytes(bytes(300_000 * bool(forget)))
    script = (
        f"rm disk/w/catalogue.sqlite-shm; {forget} cat /dev/zero >disk/filler || true;"
        f"{LAP} remove video clip0 --dataset site --yes >&2; {LAP} videos --json"
    )

    listed = json.loads(on_a_small_disk(site, tmp_path, script).stdout)
    assert [video["name"] for video in listed] == ["clip1", "clip2", "clip3"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "leave",
    [f"{LAP} videos >&2", "rm disk/w/catalogue.sqlite-shm"],
    ids=["closed", "with its latest commits in the log"],
)
def test_a_read_only_workspace_is_listed_and_exported(site, tmp_path, leave):
    edit_videos(site, {list_videos(site)[0].id: {"scene": "gate"}})
    script = (
        f"{leave}; mount -o remount,ro disk; {LAP} export events events.json --threshold 0 >&2;"
        f"{LAP} videos --json; ! {LAP} remove video clip0 --dataset site --yes"
    )
    result = on_a_small_disk(site, tmp_path, script)

    assert json.loads(result.stdout)[0]["scene"] == "gate"
    assert len(json.loads((tmp_path / "events.json").read_text())) == 4
    assert "Error: Cannot use" in result.stderr


@pytest.mark.parametrize("is_older", [False, True], ids=["new", "made by release 0.1"])
def test_a_workspace_in_an_open_folder_is_closed_to_other_accounts(site, tmp_path, is_older):
    (root := tmp_path / "open").mkdir()
    if is_older:
        shutil.copytree(site.root, root, dirs_exist_ok=True)
        for path in root.rglob("[!.]*"):
            path.chmod(0o755)
    root.chmod(0o755)
    [video, *_] = add(workspace := Workspace(root), tmp_path / "in", "site").videos
    playback.fragment(workspace, video, 0)

    held = [path for path in root.iterdir() if path.stat().st_size and path.name != ".reserve"]
    assert len(held) > 5
    assert [path.name for path in held if path.stat().st_mode & 0o077] == []
    assert stat.S_IMODE(root.stat().st_mode) == 0o755


RACE = """
import threading
import numpy as np
from lap_core.encoders.openvino_runtime import CompiledTower, ops, ov

pictures = ops.parameter([1, 32, 32, 3], np.uint8)
flat = ops.reshape(ops.convert(pictures, np.float32), [1, -1], False)
tower, together = CompiledTower(ov.Model([flat], [pictures])), threading.Barrier(2)

def infer():
    together.wait()
    print(tower(np.ones((1, 32, 32, 3), np.uint8)).sum())

threading.Thread(target=infer).start()
infer()
"""


@pytest.mark.slow
def test_two_threads_can_make_the_first_inference_of_a_process():
    """Unguarded, about one process in twelve hangs."""

    def run(_):
        command = [sys.executable, "-c", RACE]
        return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.count(
            "3072"
        )

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, range(60))) == [2] * 60
