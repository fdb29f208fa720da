import csv
from dataclasses import replace
from datetime import datetime
from itertools import combinations, islice

import av
import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from lap_core.datasets.synthetic import plan_clips, write_clip, write_labels

KINDS = ["Fire", "Crash", "Fall"]


def first_clip(label):
    return next(clip for clip in plan_clips() if clip.label == label)


def one_per_second(clip, event=None):
    """Draw the same story at 1 fps, which is 25 times quicker. The event is in seconds."""
    return list(replace(clip, frames=12, fps=1, event=event).pictures())


def changed_share(first, second):
    return (abs(first.astype(int) - second).max(axis=2) > 12).mean()


@seed(0)
@settings(max_examples=50, deadline=None, database=None)
@given(st.integers(0, 2**32))
def test_every_plan_is_balanced_and_has_its_truth_inside_the_clips(plan_seed):
    clips = plan_clips(plan_seed)
    normal = [clip for clip in clips if clip.label == "normal"]
    events = [clip for clip in clips if clip.label != "normal"]

    assert clips == plan_clips(plan_seed) != plan_clips(plan_seed + 1)
    assert len({clip.name for clip in clips}) == 2 * len(normal) == 16
    assert clips[0].label == "Fire"
    assert len({clip.scene for clip in normal if clip.split == "train"}) == 4
    assert {(clip.label, clip.split) for clip in events} == {
        (kind, split) for kind in KINDS for split in ("train", "test")
    }
    assert len({(clip.label, clip.scene) for clip in events}) == len(events)
    assert all(10 <= clip.frames / clip.fps <= 14 for clip in clips)
    assert all(clip.event is None for clip in normal)
    for clip in events:
        start, end = clip.event
        assert 4 * clip.fps <= start < end <= clip.frames
        assert 3 * clip.fps <= end - start < clip.frames / 2


@pytest.mark.parametrize("label", ["normal", *KINDS])
def test_the_seed_decides_the_pictures(label):
    clip = first_clip(label)
    event = clip.event and (6, 10)
    pictures = one_per_second(clip, event)

    assert [(p.shape, p.dtype) for p in pictures] == [((360, 640, 3), np.uint8)] * 12
    assert np.array_equal(pictures, one_per_second(clip, event))
    assert not np.array_equal(pictures, one_per_second(replace(clip, seed=clip.seed + 1), event))


def test_each_camera_has_its_own_view():
    views = {clip.scene: next(clip.pictures()) for clip in plan_clips() if not clip.event}

    assert all(changed_share(*pair) > 0.5 for pair in combinations(views.values(), 2))


def test_a_fire_has_a_faint_lead_up_and_flames_from_its_first_frame():
    clip = replace(first_clip("Fire"), frames=110, event=(100, 110))
    never = replace(clip, event=(1000, 1010))
    changes = [
        changed_share(*pair)
        for pair in islice(zip(clip.pictures(), never.pictures(), strict=True), 24, None, 25)
    ]  # frames 24, 49, 74 and 99
    before, at_start = islice(clip.pictures(), 99, 101)

    def flame_pixels(picture):
        return ((picture[..., 0] > 245) & (picture[..., 2] < 110)).sum()

    assert changes[0] == 0
    assert 0 < changes[-1] < 0.05
    assert flame_pixels(at_start) > flame_pixels(before) + 500


@pytest.mark.parametrize(("label", "least_share"), [("Fire", 0.2), ("Crash", 0.1), ("Fall", 0.02)])
def test_the_event_fills_a_good_part_of_the_picture(label, least_share):
    clip = first_clip(label)
    during, never = (one_per_second(clip, event)[8] for event in [(6, 10), (60, 64)])
    middle = np.s_[:, 160:480]

    assert changed_share(during[middle], never[middle]) > least_share


def test_a_fallen_person_lies_still_and_then_leaves():
    pictures = one_per_second(first_clip("Fall"), event=(3, 7))
    pavement = [picture[260:340, 220:420] for picture in pictures]

    assert changed_share(pavement[4], pavement[6]) < 0.01
    assert changed_share(pavement[6], pavement[11]) > 0.1


def test_labels_hold_the_truth(tmp_path):
    clips = plan_clips()
    write_labels(clips, tmp_path / "sample")
    lines = (tmp_path / "sample" / "labels.csv").read_text().splitlines()

    assert lines[0] == "video,label,split,scene,start_time,start_frame,end_frame"
    for clip, (*names, start_time, start, end) in zip(clips, csv.reader(lines[1:]), strict=True):
        assert names == [clip.name, clip.label, clip.split, clip.scene]
        assert datetime.fromisoformat(start_time) == clip.start_time
        assert ((int(start), int(end)) if start else None) == clip.event


def test_a_written_clip_decodes_to_its_pictures(tmp_path):
    clip = replace(first_clip("normal"), frames=10)
    path = write_clip(clip, tmp_path)
    with av.open(path) as container:
        decoded = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]

    assert path == tmp_path / f"{clip.name}.mp4"
    assert len(decoded) == clip.frames
    assert abs(np.array(decoded, int) - list(clip.pictures())).mean() < 6
