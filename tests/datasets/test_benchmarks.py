"""`lap import` on the benchmarks' real lists, with generated files."""

import csv
import gzip
import json
import shutil
from collections import Counter, defaultdict

import numpy as np
import pytest

from lap_core import add, import_benchmark, list_videos, train
from lap_core.datasets.benchmarks import read_benchmark
from lap_core.ingest.streams import psi_streams
from lap_core.workspace.timelines import Timelines
from tests.datasets.downloads import abnormal_frames, images, save
from tests.footage import clip
from tests.generated import QUICK


@pytest.mark.parametrize("name", ["ucf-crime", "xd-violence"])
def test_truth_equals_the_published_labels(shared, lists, name):
    root, labels, frames, expected = lists(name), {}, {}, defaultdict(set)
    with (shared / f"data/{name}-test/labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            video = row["video"]
            labels[video], frames[video] = set(row["label"].split("+")), int(row["frames"])
            expected[video] |= set(range(int(row["start_frame"] or 0), int(row["end_frame"] or 0)))
    for video in frames:
        save(root / f"test/{video}_i3d.npy", 1, 1)
    entries = read_benchmark(name, root).entries

    assert {entry.path for entry in entries} == frames.keys()
    for entry in entries:
        said, count = entry.annotation, frames[entry.path]
        found = {n for e in said.events or [] for n in range(e["start"], min(e["end"], count))}
        assert (said.split, set(said.label.split("+"))) == ("test", labels[entry.path])
        assert found == expected[entry.path], entry.path


def test_ucf_features_join_videos_in_either_order(workspace, lists, tmp_path, cli):
    root = lists("ucf-crime")
    (root / "Abuse").mkdir()
    clip(root / "Abuse/Abuse028_x264.mp4", frames=200)
    save(tmp_path / "i3d/Abuse028_x264_i3d.npy", 13, 10, 4)
    save(tmp_path / "i3d/Abuse001_x264_i3d.npy", 3, 10, 4)
    command = "import", "ucf-crime", root, "--dataset", "ucf"
    assert cli(*command).returncode == 0
    assert cli(*command, "--features", tmp_path / "i3d").returncode == 0
    assert "visual" not in list_videos(workspace, "ucf")[0].streams
    clip(root / "Abuse/Abuse001_x264.mp4")
    assert cli(*command).returncode == 0
    training, test = list_videos(workspace, "ucf")

    assert (training.split, training.frames, test.split, test.frames) == ("train", 40, "test", 200)
    assert abnormal_frames(workspace, test) == list(range(164, 200))
    for video, rows in ((training, 3), (test, 13)):
        assert video.streams.keys() == {"i3d", "motion", "visual", "whole_frame"}
        assert Timelines(workspace.root, video).stream("i3d").values.shape == (rows, 4)


def test_features_join_videos_that_were_added_from_elsewhere(workspace, lists, tmp_path):
    add(workspace, [clip(tmp_path / "Abuse001_x264.mp4")], "ucf")
    save((root := lists("ucf-crime")) / "Abuse001_x264_i3d.npy", 2, 5, 4)
    (video,) = import_benchmark(workspace, "ucf-crime", root, "ucf").videos

    assert (video.frames, video.label, "i3d" in video.streams) == (40, "Abuse", True)
    assert video.source


def test_a_file_per_crop_and_caption_embeddings(workspace, lists, tmp_path, tiny_sentence_encoder):
    root = lists("xd-violence")
    names = {
        "XDTest/v=S-7rRLrxnVQ__#1_label_B4-0-0": ("Riot", "test"),
        "XDTest/A.Film.2001__#00-25-20_00-29-20_label_A": ("normal", "test"),
        "XDTrain/B.Film.1995__#1_label_G-B2-B6": ("Explosion+Shooting+CarAccident", "train"),
        "XDTrain/C.Film.1995__#2_label_A": ("normal", "train"),
    }
    for name in names:
        save(tmp_path / f"captions/{name}_emb.npy", 190, 16)
        for crop in range(10):
            save(root / f"{name}__{crop}.npy", 190, 4, value=crop)
    assert not import_benchmark(workspace, "xd-violence", root, "xd", stream="clip").problems
    text = {"features": tmp_path / "captions", "features_encoder": tiny_sentence_encoder}
    videos = import_benchmark(workspace, "xd-violence", root, "xd", **text).videos

    assert {v.name: (v.label, v.split) for v in videos} == {
        name.partition("/")[2]: said for name, said in names.items()
    }
    assert (Timelines(workspace.root, videos[0]).stream("clip").values == 4.5).all()
    assert psi_streams(videos[0]) == ["text"]
    model = train(workspace, "xd", "m", recipe="paper", settings=QUICK)
    assert list(model.card["streams"]) == ["clip", "text"]


def test_tad_has_folders_named_like_files(workspace, lists):
    root = lists("tad")
    images(root / "frames/abnormal/01_Accident_001.mp4", 20)
    save(root / "01_Accident_006_i3d.npy", 17, 10, 4)
    report = import_benchmark(workspace, "tad", root, "tad")
    training, test = report.videos

    assert (training.label, training.split, training.frames) == ("Accident", "train", 20)
    assert (test.frames, abnormal_frames(workspace, test)[0]) == (266, 75)


@pytest.mark.parametrize(
    ("name", "expected"), [("tad", [210, 190, 40, 60]), ("shanghaitech", [175, 63, 155, 44])]
)
def test_whole_lists_give_the_published_splits(lists, name, expected):
    root = lists(name)
    for file in list(root.glob("*.txt")):
        for line in filter(None, file.read_text().splitlines()):
            save(root / f"{line.split()[0].rpartition('/')[2]}_i3d.npy", 1, 1)
    said = [entry.annotation for entry in read_benchmark(name, root).entries]
    counts = Counter((each.split, each.label == "normal") for each in said)

    assert [counts[s, n] for s in ("train", "test") for n in (True, False)] == expected


def test_shanghaitech_keeps_frame_truth_out_of_training(workspace, lists):
    root = lists("shanghaitech")
    masks = {name: np.load(root / f"test_frame_mask/{name}.npy") for name in ("01_0014", "01_0015")}
    for name, mask in masks.items():
        save(root / f"{name}_i3d.npy", len(mask) // 16, 10, 4)
    (root / "training/videos").mkdir(parents=True)
    clip(root / "training/videos/01_001.mp4")
    normal, training, test = import_benchmark(workspace, "shanghaitech", root, "st").videos

    assert (normal.label, normal.split, normal.scene) == ("normal", "test", "01")
    assert (training.label, training.split, training.events) == ("abnormal", "train", [])
    assert abnormal_frames(workspace, test) == np.flatnonzero(masks["01_0015"]).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ucf-crime-test", [1_111_808, 0.843598, 0.361745, 0.703863, 0.019333, 0.052472]),
        ("xd-violence-test", [2_335_801, 0.913386, 0.680704, 0.742596, 0.082313, 0.269783]),
    ],
)
def test_published_scores_give_the_published_figures(shared, tmp_path, cli, name, expected):
    source, options = shared / "data" / name, ("--dataset", name, "--workspace", tmp_path / "w")
    (scores := tmp_path / "d/scores").mkdir(parents=True)
    shutil.copyfile(source / "labels.csv", tmp_path / "d/labels.csv")
    for video, values in json.loads(
        gzip.decompress((source / "scores.json.gz").read_bytes())
    ).items():
        (scores / f"{video}.json").write_text(json.dumps(values))
    assert cli("add", tmp_path / "d", *options).returncode == 0
    found = json.loads(cli("evaluate", "--scores", scores, "--json", *options).stdout)
    figures = [found[key] for key in ("frames", "auc", "ap", "auc_abn", "far", "far_abn")]

    assert figures == pytest.approx(expected, abs=1e-5)
