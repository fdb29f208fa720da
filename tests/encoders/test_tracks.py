import shutil
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from lap_core.encoders.checkpoints import locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.objects import DEFAULT_DETECTOR
from lap_core.encoders.tracks import track
from lap_core.errors import LapError
from lap_core.media.encode import write_video
from lap_core.media.footage import open_footage
from lap_core.media.pictures import Scaler
from tests import tiny_models
from tests.support import Recorder, python, serve

CPU = Compute("cpu")


def two_walkers(frame):
    picture = np.full((120, 160, 3), 90, np.uint8)
    picture[10:40, 10 + 3 * frame : 22 + 3 * frame] = 250
    picture[70:100, 140 - 3 * frame : 152 - 3 * frame] = 0
    return picture


def footage_of(path, pictures, fps=10):
    write_video(path, pictures, fps)
    return open_footage(path)


@pytest.fixture(scope="module")
def tiny_detector(tmp_path_factory):
    return locate(str(tiny_models.save_detr(tmp_path_factory.mktemp("tiny-detr"))))


def test_motion_finds_each_walker_at_once_and_keeps_its_id(tmp_path):
    progress = Recorder()
    progress.begin("Tracking")

    tracks = track(footage_of(tmp_path / "a.mp4", map(two_walkers, range(30))), None, CPU, progress)

    assert tracks.dtype == np.float32
    assert (np.diff(tracks[:, 0]) >= 0).all()
    assert tracks[0, 0] == 1
    last = tracks[tracks[:, 0] == 29]
    np.testing.assert_allclose(
        last[np.argsort(last[:, 3]), 2:] * [160, 120, 160, 120],
        [[97, 10, 109, 40], [53, 70, 65, 100]],
        atol=3,
    )
    for walker in last[:, 1]:
        assert set(tracks[tracks[:, 1] == walker, 0]) >= set(range(10, 30))
    assert progress.stages == [["Tracking", None, 30]]


def test_later_frames_change_no_earlier_sighting(tmp_path):
    def tracks_of(name, frames):
        (tmp_path / name).mkdir()
        for number, frame in enumerate(frames):
            Image.fromarray(two_walkers(frame)).save(tmp_path / name / f"{number:03}.png")
        return track(open_footage(tmp_path / name, fps=10), None)

    onward = tracks_of("onward", range(30))
    turned = tracks_of("turned", [*range(15), *range(15, 0, -1)])

    np.testing.assert_array_equal(onward[onward[:, 0] <= 15], turned[turned[:, 0] <= 15])
    assert not np.array_equal(onward, turned)


def test_a_still_video_has_no_tracks(tmp_path):
    assert track(footage_of(tmp_path / "a.mp4", [two_walkers(0)] * 5), None).shape == (0, 6)


def test_a_detector_looks_ten_times_a_second(tmp_path, tiny_detector):
    footage = footage_of(tmp_path / "a.mp4", map(two_walkers, range(14)), fps=30)

    tracks = track(footage, tiny_detector, CPU)

    assert tracks[:, :2].tolist() == [[0, 0], [3, 0], [6, 0], [9, 0], [12, 0]]
    np.testing.assert_allclose(tracks[:, 2:], [[0.25, 0.25, 0.75, 0.75]] * 5, atol=0.1)


def test_a_model_that_detects_nothing_is_refused(tmp_path, tiny_encoder):
    footage = footage_of(tmp_path / "a.mp4", [two_walkers(0)])

    with pytest.raises(LapError, match=f"as an object detector, such as {DEFAULT_DETECTOR}"):
        track(footage, locate(tiny_encoder), CPU)


def test_a_cached_detector_opens_no_connection(tmp_path, tiny_detector):
    repository = tmp_path / "models--someone--detr"
    snapshot = shutil.copytree(tiny_detector.folder, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    code = "from lap_core.encoders.checkpoints import locate; print(locate('someone/detr').folder)"

    with serve({}) as (address, requests):
        found = python(code, HF_ENDPOINT=address, HF_HUB_OFFLINE=0, HF_HUB_CACHE=tmp_path)

    assert (found, requests) == (str(snapshot), [])


@pytest.mark.slow
def test_detr_finds_people_and_bytetrack_follows_them(shared, tmp_path):
    source = open_footage(shared / "data/footage/ped1/Test019.mp4")
    to_picture = Scaler(source.geometry, source.geometry.fit(320))
    footage = footage_of(tmp_path / "a.mp4", map(to_picture, islice(source.scan(), 4)))

    tracks = track(footage, locate(DEFAULT_DETECTOR), CPU)

    ids, sightings = np.unique(tracks[:, 1], return_counts=True)
    followed = [tracks[tracks[:, 1] == each, 2:] for each in ids[sightings == 4]]
    people = [boxes for boxes in followed if boxes[0, 3] - boxes[0, 1] < 0.4]
    assert len(people) >= 6
    assert all(np.ptp(boxes, axis=0).max() < 0.1 for boxes in people)
    lone_walker = np.array([0.625, 0.74])
    assert any(((b[0, :2] < lone_walker) & (lone_walker < b[0, 2:])).all() for b in people)
