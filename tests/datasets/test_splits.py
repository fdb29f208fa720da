from hypothesis import assume, given
from hypothesis import strategies as st

from lap_core.datasets.splits import Member, assign_splits


def members(splits):
    rows = st.lists(st.tuples(st.booleans(), st.sampled_from([None, "gate", "yard"]), splits))
    return rows.map(lambda rows: [Member(f"{n}.mp4", *row) for n, row in enumerate(rows)])


@given(members(st.sampled_from([None, "train", "test"])))
def test_given_splits_stay_and_order_does_not_matter(videos):
    splits = assign_splits(videos)

    assert all(video.split in {None, split} for video, split in zip(videos, splits, strict=True))
    assert assign_splits(videos[::-1]) == splits[::-1]


@given(members(st.none()))
def test_a_kind_with_two_videos_is_in_both_splits(videos):
    pairs = list(zip(videos, assign_splits(videos), strict=True))
    assume(not all(video.is_normal for video in videos))
    for kind in (True, False):
        splits = [split for video, split in pairs if video.is_normal == kind]
        assert len(splits) < 2 or set(splits) == {"train", "test"}


def test_a_scenes_videos_stay_together():
    videos = [Member(f"{n}.mp4", n % 2 == 0, f"camera {n // 4}", None) for n in range(16)]
    splits = assign_splits(videos)

    assert all(len(set(splits[n : n + 4])) == 1 for n in range(0, 16, 4))
    assert splits.count("test") == 4


@given(members(st.none()))
def test_normal_footage_alone_is_never_sent_to_the_test_split(videos):
    assert "test" not in assign_splits([video for video in videos if video.is_normal])


@given(members(st.none()))
def test_a_watched_camera_keeps_normal_footage_to_calibrate_on(videos):
    pairs = zip(videos, assign_splits(videos, {"gate"}), strict=True)
    splits = [split for video, split in pairs if video.is_normal and video.scene == "gate"]

    assert not splits or "train" in splits
