import json
import os
import shutil
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import pytest

from lap_core import Compute, LapError, Workspace, add, caption, experiment, list_videos
from lap_core.encoders.checkpoints import locate
from lap_core.errors import CancelledError, UnreadableVideoError
from lap_core.executors import Task, connection, open_executor, parcels
from lap_core.jobs import kinds, work
from lap_core.jobs.queue import Lane
from lap_core.progress import SILENT, Progress
from tests import cluster_tasks as tasks
from tests import tiny_models
from tests.cluster import ask, end, free_port, processes_of, two_nodes
from tests.footage import clip
from tests.generated import QUICK, write_dataset, write_footage
from tests.support import Recorder, serve

slow = pytest.mark.slow
EXACT = Compute("cpu", "fp32")


@pytest.fixture(scope="module")
def nodes():
    with two_nodes() as started:
        yield started


@pytest.fixture
def cluster(nodes):
    return nodes[0]


@pytest.fixture(params=["local", pytest.param("cluster", marks=slow)])
def address(request):
    return request.getfixturevalue("cluster") if request.param == "cluster" else None


def run(address, root, work, progress=SILENT, at_once=2):
    with open_executor(address) as executor:
        prepare = partial(tasks.at_once, at_once)
        return {t.name: each for t, each in executor.run(root, "Work", prepare, work, progress)}


def arrays(workspace):
    files = (path for path in workspace.root.glob("arrays/*/[!.]*") if path.suffix != ".npz")
    return {path.relative_to(workspace.root): path.read_bytes() for path in files}


def records(workspace):
    videos = list_videos(workspace)
    return [(v.name, v.frames, v.duration_s, v.label, v.streams, v.captions) for v in videos]


def workers_of(node):
    titles = ask(node, lambda process: " ".join(process.cmdline()))
    return [process for process, title in titles.items() if "ray::Worker" in title]


def test_files_arrive_and_a_bad_video_stops_no_other(address, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    work = [Task(name, partial(tasks.shout, name), 3, [name]) for name in ("a", "bad", "b")]
    found = run(address, tmp_path, work, progress := Recorder())

    assert [(tmp_path / f"{name}.loud").read_text() for name in "ab"] == ["A", "B"]
    assert isinstance(found["bad"], UnreadableVideoError)
    assert (found["a"] == tmp_path) == (address is None)
    assert [stage[1:] for stage in progress.stages] == [[9, 9]]


def test_cancelling_ends_the_tasks_in_flight_and_starts_no_more(address, tmp_path):
    room = 4 if address else 2

    class Cancelling(Recorder):
        def advance(self, amount=1):
            if len(list(tmp_path.iterdir())) >= room and amount:
                raise CancelledError

    work = [Task(str(n), partial(tasks.go_on, tmp_path / str(n)), 1e6) for n in range(50)]
    with pytest.raises(CancelledError):
        run(address, tmp_path, work, Cancelling())

    assert len(list(tmp_path.iterdir())) == room


def test_a_large_file_travels_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(parcels, "_PARCEL_BYTES", 4)
    for name, data in {"a": b"1", "b": b"", "c": b"23456789"}.items():
        (tmp_path / name).write_bytes(data)

    assert list(parcels.parcels(tmp_path, "abc")) == [
        [("a", 0, b"1"), ("b", 0, b""), ("c", 0, b"234")],
        [("c", 3, b"5678")],
        [("c", 7, b"9")],
    ]


@pytest.mark.parametrize("command", ["add x", "import tad x", "caption", "experiment main", "ui"])
def test_an_address_where_nothing_answers(workspace, cli, tmp_path, command):
    add(workspace, [write_dataset(tmp_path / "d")], "d")
    (tmp_path / "d/TAD_train.txt").write_text("abnormal/01_Accident_001.mp4\n")
    (tmp_path / "d/TAD_test.txt").write_text("normal/Normal_001.mp4 10 0 -1 -1\n")
    clip(tmp_path / "d/Normal_001.mp4")
    words = [tmp_path / "d" if word == "x" else word for word in command.split()]
    dataset = ["--dataset", "d"] * (command != "ui")
    done = cli(*words, *dataset, "--cluster", address := f"127.0.0.1:{free_port()}")

    assert done.returncode == 1
    assert f"No cluster answers at {address}" in done.stderr


def test_a_malformed_address_and_a_missing_ray(workspace, tmp_path, monkeypatch):
    footage = [clip(tmp_path / "a.mp4")]
    with pytest.raises(LapError, match="Give HOST:PORT"):
        add(workspace, footage, "d", cluster="ray://127.0.0.1:1")
    monkeypatch.setattr(connection, "find_spec", lambda _: None)
    with pytest.raises(LapError, match=r"pip install \"\.\[cluster\]\""):
        add(workspace, footage, "d", cluster="127.0.0.1:1")


def test_long_jobs_go_to_the_cluster_and_short_ones_stay(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("LAP_CLUSTER", f"127.0.0.1:{free_port()}")
    job = kinds.queue_add(workspace, [clip(tmp_path / "a.mp4")], "d")
    assert work.run_job(workspace, job, SILENT) == "Added 1 video."

    job, dataset = replace(job, lane=Lane.LONG), list_videos(workspace)[0].dataset
    requests = kinds.caption_job(dataset, 1), kinds.experiment_job("main", [dataset], 1)
    for each in (job, *(request.submit(workspace) for request in requests)):
        with pytest.raises(LapError, match="No cluster answers"):
            work.run_job(workspace, each, SILENT)


def test_the_first_error_is_the_one_raised_and_no_task_starts_after_it(tmp_path):
    started = []

    def fail(root, progress):
        started.append(root)
        raise LapError("The disk is full.")

    with pytest.raises(LapError, match="The disk is full"):
        run(None, tmp_path, [Task(str(n), fail, 1) for n in range(50)])

    assert len(started) <= 2


@slow
def test_each_gpu_gets_one_worker(cluster):
    from lap_core.executors.cluster import divide

    node = {"CPU": 17.0, "GPU": 2.0}
    assert divide(node, uses_gpus=True) == [{"num_cpus": 8, "num_gpus": 1}] * 2
    assert divide(node, uses_gpus=False) == [{"num_cpus": 17}]
    assert divide({"memory": 1e9}, uses_gpus=True) == []
    with pytest.raises(LapError, match="Use auto"), open_executor(cluster, Compute("cuda:1")):
        pass


@slow
def test_adding_and_captioning_give_a_local_runs_files(workspace, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("LAP_CAPTIONER", str(tiny_models.save_blip(tmp_path / "blip")))
    monkeypatch.setattr(sys.modules[caption.__module__], "_CAPTIONS_PER_TASK", 2)
    footage, spread = write_footage(tmp_path / "d"), Workspace(tmp_path / "spread")
    (footage / "bad.mp4").write_text("no video")
    upload = clip(tmp_path / "upload.mp4", 700)
    for each, address in ((workspace, None), (spread, cluster)):
        (each.root / "footage").mkdir(exist_ok=True)
        inside = shutil.copy(upload, each.root / "footage")
        report = add(each, [footage, inside], "d", compute=EXACT, cluster=address)
        assert (len(report.videos), len(report.problems)) == (5, 1)
        assert caption(each, "d", cluster=address).videos == 5

    assert records(spread) == records(workspace)
    assert arrays(spread) == arrays(workspace)
    written = [json.loads(path.read_text()) for path in spread.root.glob("arrays/*/*.json")]
    assert len({each["0"] for each in written}) > 1


@slow
def test_an_experiment_gives_a_local_runs_tables(workspace, cluster, tmp_path):
    folder, tables = write_dataset(tmp_path / "d"), []
    barely_trained = QUICK | {"learning_rate": 1e-6}  # so that each seed has a figure of its own
    for each, address in ((Workspace(tmp_path / "spread"), cluster), (workspace, None)):
        add(each, [folder], "d")
        options = {"recipe": "paper", "settings": barely_trained, "seeds": 3, "cluster": address}
        tables.append(experiment(each, "main", ["d"], **options).tables)

    assert tables[0] == tables[1]
    assert len(set(tables[0]["main"].rows[0].figures["auc"].values)) == 3


@slow
def test_killing_a_worker_loses_no_video(workspace, nodes, tmp_path, capsys):
    footage = [clip(tmp_path / f"{n}.mp4", 10 * n, 400) for n in range(8)]

    messages, first = [], threading.Lock()

    class Killing(Progress):
        is_analysing = False

        def begin(self, stage, total=None):
            self.is_analysing = "Analysing" in stage

        def advance(self, amount=1):
            if amount and self.is_analysing and first.acquire(blocking=False):
                for worker in [each for node in nodes[1] for each in workers_of(node)]:
                    worker.kill()

        def log(self, message):
            messages.append(message)

    report = add(workspace, footage, "d", compute=EXACT, cluster=nodes[0], progress=Killing())
    add(local := Workspace(tmp_path / "local"), footage, "d", compute=EXACT)

    assert any("died while it had" in message for message in messages)
    assert "raylet" not in capsys.readouterr().out
    assert (len(report.videos), report.problems) == (8, [])
    assert arrays(workspace) == arrays(local)


@slow
def test_a_task_that_kills_its_worker_is_left_out_alone(cluster, tmp_path):
    found = run(cluster, tmp_path, [Task(n, partial(tasks.die_if, n == "b"), 1) for n in "abcd"])

    assert "b was left out: its worker died 3 times" in str(found.pop("b"))
    assert [type(pid) for pid in found.values()] == [int] * 3


@slow
def test_a_dead_workers_files_are_removed(cluster, tmp_path):
    (tmp_path / "private").write_text("")
    work = partial(tasks.die_once, tmp_path / "note")
    earlier, later = run(cluster, tmp_path, [Task("a", work, 1, ["private"])])["a"]

    assert earlier != later
    assert not earlier.exists()


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_footage_that_a_worker_cannot_reach(cluster, tmp_path):
    only_here = Path(f"/proc/self/task/{os.getpid()}")
    task = Task("a", partial(tasks.die_if, False), 1, footage=[only_here])

    with pytest.raises(LapError, match=f"worker on .* cannot read {only_here}. Mount the footage"):
        run(cluster, tmp_path, [task])


@slow
def test_other_weights_or_another_version_on_a_node(cluster, tmp_path, tiny_encoder, monkeypatch):
    vars(other := replace(locate(tiny_encoder)))["revision"] = "0123"
    work = [Task("a", partial(tasks.shout, other), 1)]
    with pytest.raises(LapError, match=r"has the weights \w+, but the driver's has 0123"):
        run(cluster, tmp_path, work)

    monkeypatch.setattr("lap_core.executors.remote.lap_version", lambda: "9.9")
    with pytest.raises(LapError, match=r"has LAP Studio \S+, and this machine has 9.9"):
        run(cluster, tmp_path, work)


@slow
def test_one_process_joins_one_cluster(cluster, tmp_path):
    connection.connect(cluster)
    with serve({}) as (other, _), pytest.raises(LapError, match="has joined the cluster at"):
        connection.connect(other.removeprefix("http://"))


@slow
def test_the_cluster_uses_loopback_only(nodes):
    by_process = (ask(node, lambda process: process.net_connections()) for node in nodes[1])
    sockets = [s for node in by_process for each in node.values() for s in each]
    ends = {each.ip.removeprefix("::ffff:") for s in sockets for each in (s.laddr, s.raddr) if each}

    assert ends
    assert [each for each in ends if not ip_address(each).is_loopback] == []


@slow
def test_the_tasks_of_a_node_that_is_lost_go_to_the_other(nodes, tmp_path):
    """It ends the second node, so it comes last."""
    cluster, (_, second) = nodes
    work = [Task(str(n), partial(tasks.die_if, False), 1) for n in range(40)]
    prepare, finished = partial(tasks.at_once, 2), []
    with open_executor(cluster) as executor:
        for task, pid in executor.run(tmp_path, "Work", prepare, work, SILENT):
            finished.append((task.name, type(pid)))
            if pid in [each.pid for each in workers_of(second)]:
                time.sleep(0.1)  # into its next task
                end(second)

    assert not processes_of(second)
    assert sorted(finished) == sorted((task.name, int) for task in work)
