import hashlib
from dataclasses import replace

import pytest

from lap_core import list_videos
from lap_core.datasets.samples import Sample, sample_clips
from lap_core.library.demo import add_real_samples
from tests.footage import clip
from tests.support import serve


@pytest.fixture
def hosted(tmp_path):
    labels = {"/house": "Fire", "/street": "normal"}
    files = {path: clip(tmp_path / "a.mp4", len(path)).read_bytes() for path in labels}
    with serve(files) as (address, requests):
        samples = [
            Sample(
                p[1:], labels[p], "CC0", len(data), hashlib.sha256(data).hexdigest(), address + p
            )
            for p, data in files.items()
        ]
        yield samples, requests


def test_real_samples_are_fetched_once_with_labels_and_credits(workspace, hosted):
    samples, requests = hosted
    report = add_real_samples(workspace, samples)
    add_real_samples(workspace, samples)

    assert requests == ["/house", "/street"]
    found = [(video.name, video.label, video.split) for video in list_videos(workspace)]
    assert found == [("house", "Fire", "train"), ("street", "normal", "train")]
    assert "GMDCSA24" in report.notes[-1]
    assert f"CC0  {samples[0].url}" in next(workspace.root.rglob("CREDITS.txt")).read_text("utf-8")


@pytest.mark.parametrize("fault", ["checksum", "Cannot download"])
def test_a_failed_download_is_not_kept_and_does_not_stop_the_others(workspace, hosted, fault):
    (house, street), _ = hosted
    change = {"sha256": "0" * 64} if fault == "checksum" else {"url": f"{house.url}-gone"}
    report = add_real_samples(workspace, [replace(house, **change), street])

    assert fault in report.problems[0]
    assert [path.stem for path in (workspace.root / "footage").rglob("*.mp4")] == ["street"]
    assert [video.name for video in list_videos(workspace)] == ["street"]


def test_the_shipped_list_pins_every_clip():
    samples = sample_clips()

    assert len({sample.video for sample in samples}) == len(samples) > 20
    assert all(len(each.sha256) == 64 and each.url.startswith("https://") for each in samples)
    assert all(sample.licence for sample in samples)
