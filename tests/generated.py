"""Dataset folders of generated features, in which an event shifts some channels."""

import json

import numpy as np

from lap_core import list_videos, load_dictionary
from lap_core.library.ranking import ranked_library
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import scores_of
from lap_core.scoring.saving import stored_scores
from lap_core.scoring.writing import write_events
from lap_core.workspace.models import find_model
from tests.footage import clip

QUICK = {"steps": 3, "precision": "fp32", "projection_width": 8}
CAPTIONS = {
    "Fire": "Something is on fire",
    "Fall": "A person falls down",
    "normal": "A calm street",
}
TRAIN = ("normal", "normal", "Fire", "Fall", "Fire")
TEST = ("normal", "normal", "Fire", "Fall", "Fire")


def write_dataset(
    folder,
    train=TRAIN,
    test=TEST,
    *,
    rows=20,
    width=32,
    stream="rgb",
    captions=True,
    encoder=None,
    character=0,
):
    """Video `n` of a split has its event in three rows. `character` stands for the encoder."""
    rng, usual = np.random.default_rng(1), np.random.default_rng(character).normal(size=width)
    features = folder / "features" / (stream or "")
    features.mkdir(parents=True, exist_ok=True)
    lines = ["video,label,split,frames,fps,start_frame,end_frame"]
    for split, labels in (("train", train), ("test", test)):
        for number, label in enumerate(labels):
            name, start = f"{split}{number}", rows * (number % 5 + 1) // 7
            values = usual + 0.3 * rng.normal(size=(rows + number, width))
            said = {0: CAPTIONS["normal"]}
            if label != "normal":
                values[start : start + 3, : width // 2] += 2
                said |= {16 * start: CAPTIONS[label], 16 * start + 48: CAPTIONS["normal"]}
            is_timed = split == "test" and label != "normal"
            event = f"{16 * start},{16 * start + 48}" if is_timed else ","
            lines.append(f"{name},{label},{split},{16 * len(values) - 3},30,{event}")
            if stream:
                np.save(features / f"{name}.npy", values.astype(np.float32))
            if captions:
                (folder / "captions").mkdir(exist_ok=True)
                (folder / f"captions/{name}.json").write_text(json.dumps(said))
    if stream:
        (features / "stream.json").write_text(json.dumps({"rows": "snippets", "encoder": encoder}))
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder


def write_footage(folder):
    """One clip of each label in each split."""
    for number, place in enumerate(("train/normal", "train/Fire", "test/normal", "test/Fire")):
        (folder / place).mkdir(parents=True)
        clip(folder / place / f"clip{number}.mp4", 100 * number)
    return folder


def model_scores(workspace, dataset, model, dictionary=None):
    """The scores of each test video, by name."""
    videos = [video for video in list_videos(workspace, dataset) if video.split == "test"]
    dictionary = dictionary or load_dictionary("default")
    scorer = open_scorer(workspace, videos[0].dataset, dictionary, find_model(workspace, model))
    return {each.video.name: each.scores.timeline.values for each in scores_of(scorer, videos)}


def scored_library(workspace):
    """Every video's stored scores, after the worker's scoring."""
    write_events(workspace)
    return stored_scores(workspace, list_videos(workspace))


def ranked(workspace):
    write_events(workspace)
    return ranked_library(workspace)
