import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

# Each test process has about one core, and threads that wait for each other would spin on it.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from filelock import FileLock
from hypothesis import settings

from lap_core.files import atomic
from lap_core.workspace import Workspace
from tests import tiny_models
from tests.support import REPOSITORY, program, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


LONGEST = (
    "test_whole_job.py",
    "test_real_encoder.py",
    "test_forward_backward.py",
    "test_one_class.py",
)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no process is left with one when the others end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder of this name that all test processes share. The first to ask fills it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, fill):
        with FileLock(base / f"{name}.lock"):
            if not (base / name).exists():
                with atomic(base / name) as unfinished:
                    unfinished.mkdir()
                    fill(unfinished)
        return base / name

    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory, made_once):
    """Tests never touch the user's workspace, cache or settings. Downloaded models are shared."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LAP_")]:
            if name != "LAP_TEST_DATA":
                patch.delenv(name)
        patch.setenv("LAP_CACHE", str(made_once("cache", lambda _: None)))
        patch.setenv("LAP_WORKSPACE", str(tmp_path_factory.mktemp("default") / "workspace"))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("LAP_TEST_DATA") or REPOSITORY.parent / "shared")
    if not (folder / "data").is_dir():
        unavailable(f"the test data is not in {folder}; set LAP_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def awkward_videos(shared, made_once):
    """Numbered frames in the forms that cameras and editors write; see `expected.json` there."""
    program("ffmpeg")
    tool = [sys.executable, shared / "tools/make_awkward_videos.py"]
    return made_once("awkward", lambda folder: subprocess.run([*tool, folder], check=True))


@pytest.fixture(scope="session")
def drawn(made_once):
    """Gives the file of one of the demo's clips, each of which takes seconds to draw."""
    from lap_core.datasets.synthetic import write_clip

    return lambda clip: made_once(clip.name, partial(write_clip, clip)) / f"{clip.name}.mp4"


@pytest.fixture(scope="session")
def tiny_encoder(made_once):
    return str(made_once("tiny-siglip", tiny_models.save_siglip))


@pytest.fixture(scope="session")
def tiny_sentence_encoder(made_once):
    return str(made_once("tiny-bert", tiny_models.save_bert))


@pytest.fixture(scope="session")
def tiny_captioner(made_once):
    return str(made_once("tiny-blip", tiny_models.save_blip))


@pytest.fixture
def captioned(monkeypatch, tiny_encoder):
    """Stands in for the captioner. Holds the number that each captioned frame showed."""
    from tests.footage import number_of

    numbers = []

    def describe(pictures):
        numbers.extend(map(number_of, pictures))
        return [f"Frame {number}" for number in numbers[-len(pictures) :]]

    describe.batch_size = 2
    monkeypatch.setenv("LAP_CAPTIONER", tiny_encoder)
    monkeypatch.setattr("lap_core.encoders.captioner.open_captioner", lambda *_: describe)
    return numbers


@pytest.fixture
def workspace(tmp_path, made_once, tiny_encoder, tiny_sentence_encoder, monkeypatch):
    """An empty workspace whose default encoders are the tiny ones."""
    monkeypatch.setenv("LAP_SENTENCE_ENCODER", tiny_sentence_encoder)
    monkeypatch.setenv("LAP_ENCODER", tiny_encoder)
    monkeypatch.setenv("LAP_WORKSPACE", str(tmp_path / "workspace"))
    shutil.copytree(made_once("empty", Workspace), tmp_path / "workspace")  # migrating is slow
    return Workspace()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `lap` in this process. An error that would show a traceback fails the test."""
    from lap_core.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lap", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        (out, err), code = capsys.readouterr(), ended.value.code or 0
        status, err = (1, err + code) if isinstance(code, str) else (code, err)
        return subprocess.CompletedProcess(arguments, status, out, err)

    return run


@pytest.fixture
def decoded(monkeypatch):
    """The name of each video file that is decoded from start to end."""
    from lap_core.media.video_file import VideoFile

    names, scan = [], VideoFile.scan
    monkeypatch.setattr(VideoFile, "scan", lambda self: names.append(self.path.name) or scan(self))
    return names


@pytest.fixture
def decoded_packets(monkeypatch):
    """The numbers of the packets that reach a decoder."""
    from lap_core.media.video_file import VideoFile

    numbers, decode = [], VideoFile._decode

    def counting(self, stream, packets):
        return decode(self, stream, (numbers.append(each[0]) or each for each in packets))

    monkeypatch.setattr(VideoFile, "_decode", counting)
    return numbers
