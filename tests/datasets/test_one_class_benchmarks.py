"""The one-class benchmarks: real lists and truth in the published layouts, with generated files."""

import json
import re
import shutil
from collections import Counter

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from typer.main import get_command

from lap_core import LapError, import_benchmark, list_videos
from lap_core.cli import app
from lap_core.datasets.benchmarks import FORMATS, read_benchmark
from lap_core.datasets.benchmarks.masks import from_mask
from lap_core.datasets.folder import find_videos
from lap_core.workspace.timelines import Timelines
from tests.datasets.downloads import abnormal_frames, images, save
from tests.footage import numbered
from tests.support import REPOSITORY


def avi(path, frames=40, first=0, black_first=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=64, height=48)
        for number in range(frames):
            picture = numbered(first + number, (64, 48)) * bool(number or not black_first)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())


def touch(*paths):
    """Stands for footage that is listed and never decoded."""
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def read(name, root):
    listing = read_benchmark(name, root)
    assert not listing.problems
    return {entry.path: entry.annotation for entry in listing.entries}


def mask_of(annotation):
    mask = np.zeros(annotation.frames, int)
    for event in annotation.events:
        mask[event["start"] : event["end"]] = 1
    return mask.tolist()


def tally(said):
    return Counter((each.split, each.label) for each in said.values())


def truth_in(shared, file):
    with np.load(shared / "data/formats" / file) as arrays:
        return dict(arrays)


@given(st.lists(st.booleans(), min_size=1))
def test_a_mask_becomes_events_that_give_it_back(mask):
    said, training = from_mask(np.array(mask)), from_mask(np.array(mask), "train")

    assert mask_of(said) == mask
    assert said.label == training.label == ("abnormal" if any(mask) else "normal")
    assert training.events == []


@pytest.fixture
def shanghaitech(lists):
    root = lists("shanghaitech", "shanghaitech-sd")
    (root / "testing").mkdir()
    (root / "test_frame_mask").rename(root / "testing/test_frame_mask")
    return root


def fill_shanghaitech(root):
    for name in " ".join(file.read_text() for file in root.glob("SH_*.txt")).split():
        if (root / f"testing/test_frame_mask/{name}.npy").exists():
            touch(*(root / f"testing/frames/{name}/00{number}.jpg" for number in (0, 1)))
            save(root / f"testing/test_pixel_mask/{name}.npy", 1, 2, 2)
        else:
            touch(root / f"training/videos/{name}.avi")


def test_shanghaitechs_own_split_needs_no_lists(shared, shanghaitech):
    fill_shanghaitech(shanghaitech)
    for file in list(shanghaitech.glob("*.txt")):
        file.unlink()
    said = read("shanghaitech-one-class", shanghaitech)

    assert tally(said) == {("train", "normal"): 330, ("test", "abnormal"): 107}
    assert {each.scene for each in said.values()} == {f"{n:02}" for n in range(1, 14)}
    for name, mask in truth_in(shared, "shanghaitech/ST_gt.npz").items():
        assert mask_of(said[f"testing/frames/{name}"]) == mask.tolist()
    with pytest.raises(LapError, match=r"lacks SH_Train.txt.* shanghaitech-one-class"):
        read("shanghaitech", shanghaitech)


def test_shanghaitech_sd_calls_cycling_in_scene_01_normal(shared, shanghaitech):
    fill_shanghaitech(shanghaitech)
    said = read("shanghaitech-sd", shanghaitech)

    assert tally(said) == {("train", "normal"): 35, ("test", "normal"): 6, ("test", "abnormal"): 12}
    assert {each.scene for each in said.values()} == {"01", "06", "10", "12"}
    assert said["testing/frames/01_0016"].events == []  # it trains, although it has a mask
    for name, mask in truth_in(shared, "shanghaitech-sd/ST_sd_gt_derived.npz").items():
        assert mask_of(said[f"testing/frames/{name}"]) == mask.tolist()


def test_shanghaitech_mixes_files_and_folders_of_images(workspace, shanghaitech):
    mask = np.load(shanghaitech / "testing/test_frame_mask/01_0063.npy")
    images(shanghaitech / "testing/frames/01_0063", len(mask))
    avi(shanghaitech / "training/videos/06_001.avi")
    test, training = import_benchmark(workspace, "shanghaitech-one-class", shanghaitech, "s").videos

    assert (training.label, training.split, training.scene) == ("normal", "train", "06")
    assert (test.split, test.scene, test.duration_s) == (
        "test",
        "01",
        pytest.approx(len(mask) / 24),
    )
    assert abnormal_frames(workspace, test) == np.flatnonzero(mask).tolist()


def test_a_test_video_without_its_mask_never_trains_as_normal(shanghaitech):
    fill_shanghaitech(shanghaitech)
    (shanghaitech / "testing/test_frame_mask/01_0014.npy").unlink()

    for name in ("shanghaitech", "shanghaitech-one-class", "shanghaitech-sd"):
        with pytest.raises(LapError, match=r"test_frame_mask lacks 01_0014.npy"):
            read(name, shanghaitech)


def write_avenue_truth(root, name, mask):
    """A row of cells, each a frame's pixels, of which an anomaly may cover only one."""
    cells = np.empty((1, len(mask)), object)
    for number, value in enumerate(mask):
        cells[0, number] = np.array([[0, 0, 0], [0, 0, value]], np.uint8)
    (folder := root / "ground_truth_demo/testing_label_mask").mkdir(parents=True, exist_ok=True)
    savemat(folder / f"{int(name)}_label.mat", {"volLabel": cells}, do_compression=True)
    return folder / f"{int(name)}_label.mat"


def test_avenues_pixel_masks_give_the_published_frame_truth(shared, tmp_path):
    truth, root = truth_in(shared, "avenue/Ave_gt.npz"), tmp_path / "avenue"
    touch(*(root / f"Avenue Dataset/training_videos/{n:02}.avi" for n in range(1, 17)))
    for name, mask in truth.items():
        touch(root / f"Avenue Dataset/testing_videos/{name}.avi")
        write_avenue_truth(root, name, mask)
    said = read("avenue", root)

    assert tally(said) == {("train", "normal"): 16, ("test", "abnormal"): 21}
    assert {each.scene for each in said.values()} == {"avenue"}
    for name, mask in truth.items():
        assert mask_of(said[f"Avenue Dataset/testing_videos/{name}.avi"]) == mask.tolist()


def test_avenues_namesakes_stay_two_videos_in_every_command(shared, workspace, tmp_path, cli):
    mask, root = truth_in(shared, "avenue/Ave_gt.npz")["21"], tmp_path / "avenue"
    write_avenue_truth(root, "01", mask)
    for folder, frames, value in (("training_videos", 40, 1), ("testing_videos", len(mask), 2)):
        avi(root / folder / "01.avi", frames, first=100 * value)
        save(tmp_path / f"i3d/{folder[:5]}/01_i3d.npy", frames // 16, 10, 4, value=value)
    assert cli("import", "avenue", root, "--dataset", "a").returncode == 0
    shutil.copytree(root / "ground_truth_demo", tmp_path / "truth/ground_truth_demo")
    features = "--features", tmp_path / "i3d"
    assert cli("import", "avenue", tmp_path / "truth", "--dataset", "a", *features).returncode == 0

    assert [
        (v["name"], v["split"], v["frames"]) for v in json.loads(cli("videos", "--json").stdout)
    ] == [
        ("testing_videos/01", "test", len(mask)),
        ("training_videos/01", "train", 40),
    ]
    stored = [Timelines(workspace.root, v).stream("i3d") for v in list_videos(workspace, "a")]
    assert [each.values.max() for each in stored] == [2, 1]

    save(tmp_path / "by-path/training_videos/01.npy", len(mask))
    refused = cli("evaluate", "--dataset", "a", "--scores", tmp_path / "by-path")
    assert "no scores for 1 test video, such as 'testing_videos/01'" in refused.stderr
    for scores, name in (("by-path", "testing_videos/01"), ("by-name", "01")):
        (tmp_path / scores / name).parent.mkdir()
        np.save(tmp_path / scores / f"{name}.npy", mask)
        found = cli("evaluate", "--dataset", "a", "--scores", tmp_path / scores, "--json")
        assert json.loads(found.stdout)["auc"] == 1

    export = "export", "scores", tmp_path / "scores.csv", "--video"
    assert "Say which, as in 'a/testing_videos/01'" in cli(*export, "01").stderr
    assert cli(*export, "training_videos/01").returncode == 0
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 1 + 40
    assert cli("export", "labels", root / "labels.csv", "--dataset", "a").returncode == 0
    again = find_videos([root])
    assert not again.problems
    assert [entry.annotation.label for entry in again.entries] == ["abnormal", "normal"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(file.read_bytes()[:150]),
        lambda file: file.write_text("<html>Not found</html>"),
        lambda file: savemat(file, {"vol": np.zeros((2, 2))}),
        lambda file: savemat(file, {"volLabel": np.zeros((2, 2, 3))}),
    ],
)
def test_wrong_avenue_truth_is_named(tmp_path, damage):
    damage(write_avenue_truth(tmp_path, "01", [0, 1]))

    with pytest.raises(LapError, match=r"1_label.mat must be a MATLAB file"):
        read("avenue", tmp_path)


def write_corridor_truth(root, name, mask):
    folder = root / f"Test_IITB-Corridor/Test_Annotation/Annotation/{name:0>6}"
    folder.mkdir(parents=True)
    np.save(folder / f"{name:0>6}.npy", mask)
    return root / f"Test_IITB-Corridor/Test/{name:0>6}/{name:0>6}.avi"


def test_corridors_truth_starts_after_the_black_frame(shared, tmp_path):
    truth, root = truth_in(shared, "iitb-corridor/Cor_gt.npz"), tmp_path / "corridor"
    touch(*(root / f"Train_IITB_Corridor/Train/{n:06}/{n:06}.avi" for n in range(1, 209)))
    files = {name: write_corridor_truth(root, name, mask) for name, mask in truth.items()}
    touch(*files.values())
    said = read("iitb-corridor", root)

    assert tally(said) == {
        ("train", "normal"): 208,
        ("test", "normal"): 10,
        ("test", "abnormal"): 140,
    }
    for name, mask in truth.items():
        assert mask_of(said[files[name].relative_to(root).as_posix()]) == [0, *mask]


def test_corridor_lines_up_with_or_without_the_black_frame(shared, workspace, tmp_path):
    masks, root = truth_in(shared, "iitb-corridor/Cor_gt.npz").values(), tmp_path / "c"
    mask = min(filter(np.any, masks), key=len)
    avi(write_corridor_truth(root, "209", mask), len(mask) + 1, black_first=True)
    write_corridor_truth(root, "210", mask)
    images(root / "frames/Test/210", len(mask))
    report = import_benchmark(workspace, "iitb-corridor", root, "c")
    whole, extracted = report.videos

    assert (report.problems, report.notes) == ([], [])
    assert (whole.name, whole.scene) == ("000209", "corridor")
    assert whole.streams.keys() == {"motion", "visual", "whole_frame"}  # and not the truth
    assert abnormal_frames(workspace, whole) == (np.flatnonzero(mask) + 1).tolist()
    assert abnormal_frames(workspace, extracted) == np.flatnonzero(mask).tolist()


EVENT = np.repeat([0, 1, 0], [10, 20, 10])


@pytest.fixture
def nwpu(lists):
    """The real lists, and truth for each video of the test folder."""
    root = lists("nwpu-campus")
    names = (root / "weak-split/testingSet_test.txt").read_text().split()
    labels = (root / "weak-split/trainingSet_test_label.txt").read_text().split()
    truth = dict.fromkeys(names, EVENT) | {
        name: EVENT * int(label) for name, label in zip(labels[::2], labels[1::2], strict=True)
    }
    (root / "groundtruth").mkdir()
    np.savez(root / "groundtruth/NWPU_Campus_gt.npz", **truth)
    return root


def fill_nwpu(root):
    for file in (root / "weak-split").iterdir():
        folder = file.stem.split("_")[1].title()
        names = (line.split()[0] for line in file.read_text().splitlines())
        touch(*(root / f"videos/{folder}/{name}.avi" for name in names))


def test_nwpu_has_its_published_size_in_both_splits(nwpu):
    fill_nwpu(nwpu)
    one_class, weak = read("nwpu-campus", nwpu), read("nwpu-campus-weak", nwpu)

    assert Counter(each.split for each in one_class.values()) == {"train": 305, "test": 242}
    assert ("train", "abnormal") not in tally(one_class)
    assert Counter(each.split for each in weak.values()) == {"train": 316, "test": 231}
    assert len({each.scene for each in weak.values()}) == 43
    assert not any(each.events for each in weak.values() if each.split == "train")
    namesakes = [weak[f"videos/{folder}/D001_03.avi"] for folder in ("Train", "Test")]
    assert [(each.split, each.label, each.scene) for each in namesakes] == [
        ("test", "normal", "D001"),
        ("train", "abnormal", "D001"),
    ]


def test_namesakes_in_one_split_each_need_their_own_scores(workspace, nwpu, tmp_path, cli):
    """The weakly supervised split tests on both Train/D014_02 and Test/D014_02."""
    command = "import", "nwpu-campus-weak", nwpu, "--dataset", "n"
    for folder, value in (("Train", 1), ("Test", 2)):
        save(tmp_path / f"clip/{folder}/D014_02.npy", 3, 4, value=value)
    assert cli(*command, "--features", tmp_path / "clip").returncode == 0
    assert list_videos(workspace, "n")[0].duration_s == pytest.approx(40 / 25)
    for folder, first in (("Train", 0), ("Test", 100)):
        avi(nwpu / f"videos/{folder}/D014_02.avi", first=first)
    assert cli(*command).returncode == 0
    videos = list_videos(workspace, "n")

    assert [(v.name, v.label, v.split, len(v.streams)) for v in videos] == [
        ("Test/D014_02", "abnormal", "test", 4),
        ("Train/D014_02", "normal", "test", 4),
    ]
    assert [Timelines(workspace.root, v).stream("features").values.max() for v in videos] == [2, 1]
    evaluate = "evaluate", "--dataset", "n", "--scores", tmp_path / "scores", "--json"
    save(tmp_path / "scores/D014_02.npy", 40)
    assert "no scores for 2 test videos, such as 'Test/D014_02'" in cli(*evaluate).stderr
    save(tmp_path / "scores/Train/D014_02.npy", 40, value=0)
    (tmp_path / "scores/test").mkdir()
    (tmp_path / "scores/test/D014_02.avi.JSON").write_text('{"0": 0, "10": 1, "30": 0}')
    found = json.loads(cli(*evaluate).stdout)
    assert (found["auc"], found["frames"]) == (1, 80)


def test_what_the_truth_or_the_folders_leave_open_is_reported(nwpu):
    touch(nwpu / "D001_01.avi")
    with pytest.raises(LapError, match=r"as published, in Train/\* and Test/\*"):
        read("nwpu-campus", nwpu)
    touch(*(nwpu / name for name in ("Test/D001_01.avi", "Test/D001_01.mp4", "Test/D999_01.avi")))
    listing = read_benchmark("nwpu-campus", nwpu)

    assert [entry.path for entry in listing.entries] == ["Test/D001_01.avi"]
    assert ["Test/D999_01 was left out" in each for each in listing.problems] == [True]
    assert "Test/D001_01.mp4 beside Test/D001_01.avi" in listing.notes[0]


@pytest.mark.parametrize(
    ("values", "message"),
    [([{"a": 1}], "pickled"), ([[0, 1], [1, 0]], "a 0 or a 1"), ([0.3, 0.9], "a 0 or a 1")],
)
def test_wrong_nwpu_truth_is_named(tmp_path, values, message):
    np.savez(tmp_path / "NWPU_Campus_gt.npz", D001_01=np.array(values))

    with pytest.raises(LapError, match=f"NWPU_Campus_gt.npz .*{message}"):
        read("nwpu-campus", tmp_path)


def test_ped1_reads_as_a_one_class_dataset(shared):
    listing = find_videos([shared / "data/footage/ped1"])
    said = {entry.stem: entry.annotation for entry in listing.entries}

    assert (listing.problems, listing.notes) == ([], [])
    assert tally(said) == {("train", "normal"): 19, ("test", "abnormal"): 18}
    assert {each.scene for each in said.values()} == {"ped1"}
    assert all(bool(each.events) == (each.split == "test") for each in said.values())


def test_every_format_is_in_the_help_and_the_manual():
    words = re.split("[ ,.]+", get_command(app).commands["import"].params[0].help)
    manual = (REPOSITORY / "docs/benchmarks.md").read_text("utf-8")

    assert [name for name in FORMATS if name not in words or f"`{name}`" not in manual] == []
