import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from lap_core.workspace import Workspace
from tests import tiny_models
from tests.support import REPOSITORY, program, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Tests never touch the user's workspace, cache or settings. Downloaded models are shared."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("LAP_")]:
            if name != "LAP_TEST_DATA":
                patch.delenv(name)
        patch.setenv("LAP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("LAP_WORKSPACE", str(tmp_path_factory.mktemp("default") / "workspace"))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("LAP_TEST_DATA") or REPOSITORY.parent / "shared")
    if not (folder / "data").is_dir():
        unavailable(f"the test data is not in {folder}; set LAP_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def awkward_videos(shared, tmp_path_factory):
    """Numbered frames in the forms that cameras and editors write; see `expected.json` there."""
    program("ffmpeg")
    folder = tmp_path_factory.mktemp("awkward")
    subprocess.run([sys.executable, shared / "tools/make_awkward_videos.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(tiny_models.save_siglip(tmp_path_factory.mktemp("tiny-siglip")))


@pytest.fixture(scope="session")
def tiny_sentence_encoder(tmp_path_factory):
    return str(tiny_models.save_bert(tmp_path_factory.mktemp("tiny-bert")))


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
def workspace(tmp_path, tiny_encoder, tiny_sentence_encoder, monkeypatch):
    """An empty workspace whose default encoders are the tiny ones."""
    monkeypatch.setenv("LAP_SENTENCE_ENCODER", tiny_sentence_encoder)
    monkeypatch.setenv("LAP_ENCODER", tiny_encoder)
    monkeypatch.setenv("LAP_WORKSPACE", str(tmp_path / "workspace"))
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
