"""The LAP paper's own figures and encoders, and how a run here differs from them."""

from contextlib import closing
from dataclasses import replace

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.entries import Entry
from lap_core.detection.recipe import Recipe
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import open_encoder
from lap_core.errors import LapError
from lap_core.executors import Executor
from lap_core.ingest.analyser import Analyser
from lap_core.ingest.array_store import Sampling
from lap_core.ingest.batch import analyse_all
from lap_core.ingest.captions import CaptionPass, write_captions
from lap_core.learning.experiments.runs import Subject
from lap_core.progress import Progress
from lap_core.workspace import Workspace
from lap_core.workspace.sources import source_of

ENCODER = "openai/clip-vit-base-patch16"
SENTENCE_ENCODER = "princeton-nlp/sup-simcse-bert-base-uncased"
OPEN_CATEGORIES = {"UCF-Crime": ["Explosion", "RoadAccidents", "Shoplifting"]}

# A benchmark is known by one of its test videos and by how many there are.
_SIGNS = {
    "UCF-Crime": ("Abuse028_x264", {290}),
    "XD-Violence": ("City.of.God.2002__#01-24-10_01-25-10_label_B2-0-0", {800}),
    "TAD": ("01_Accident_006", {100}),
    "ShanghaiTech": ("01_0015", {199, 200}),
}
_FULL = "+ FS + MPL + PAL"
# In percent, by benchmark and metric. Figure 5 gives the last two ablations as differences.
_PUBLISHED: dict[tuple[str, str], dict[str, float]] = {
    ("UCF-Crime", "auc"): {
        "main": 87.7, "Baseline": 85.2, "+ FS": 87.0, "+ FS + MPL": 87.4, _FULL: 87.7,
        "All, with phrases": 87.3, "All, with a fixed threshold": 87.3, "from XD-Violence": 82.1,
        "without Explosion": 87.1, "without RoadAccidents": 85.7, "without Shoplifting": 87.0,
        "rtfm": 84.3,
    },
    ("UCF-Crime", "auc_abn"): {
        "main": 71.1, "Baseline": 64.6, "+ FS": 68.6, "+ FS + MPL": 69.1, _FULL: 71.1,
    },
    ("XD-Violence", "auc"): {
        "main": 94.4, "Baseline": 93.7, "+ FS": 94.2, "+ FS + MPL": 94.3, _FULL: 94.4,
    },
    ("XD-Violence", "ap"): {
        "main": 82.6, "Baseline": 80.5, "+ FS": 81.8, "+ FS + MPL": 82.4, _FULL: 82.6,
        "All, with phrases": 82.3, "All, with a fixed threshold": 82.5, "from UCF-Crime": 68.1,
        "rtfm": 77.8,
    },
    ("TAD", "auc"): {
        "main": 93.1, "Baseline": 88.7, "+ FS": 91.3, "+ FS + MPL": 91.4, _FULL: 93.1, "rtfm": 89.6,
    },
    ("ShanghaiTech", "auc"): {
        "main": 97.4, "from UCF-Crime": 69.7, "from XD-Violence": 87.5,
        "arnet": 91.2, "arnet + MPL + PAL": 92.5, "rtfm": 97.2, "rtfm + MPL + PAL": 98.0,
        "mcr": 94.8, "mcr + MPL + PAL": 95.2,
    },
}  # fmt: skip


def benchmark_of(subject: Subject) -> str | None:
    stems = {video.stem for video in subject.test}
    fitting = (
        name for name, (sign, sizes) in _SIGNS.items() if sign in stems and len(stems) in sizes
    )
    return next(fitting, None)


def published(subject: Subject, row: str, metric: str) -> float | None:
    percent = _PUBLISHED.get((benchmark_of(subject) or "", metric), {}).get(row)
    return None if percent is None else round(percent / 100, 3)


def set_up_differences(subject: Subject, recipe: Recipe) -> str | None:
    if not benchmark_of(subject):
        return None
    video = subject.test[0]
    streams = [f"{name} from {s.model} ({s.preprocessing})" for name, s in video.streams.items()]
    streams += ["captions"] * bool(video.captions)
    method = "its equations" if recipe.is_paper else "a different recipe"
    return (
        f"On {benchmark_of(subject)} the paper has CLIP features, and a SwinBERT caption embedded "
        f"by SimCSE, for every snippet, with its own prompts. '{subject.name}' has "
        f"{', '.join(streams)}; this run uses {method}, for {recipe.steps} steps."
    )


def with_paper_encoders(
    workspace: Workspace, subject: Subject, compute: Compute, progress: Progress, executor: Executor
) -> Subject:
    """The same videos with CLIP, SimCSE and a caption per snippet. The catalogue is not changed."""
    root, dataset = workspace.root, subject.videos[0].dataset
    dataset = replace(dataset, sentence_encoder=SENTENCE_ENCODER)
    videos = {video.path: replace(video, dataset=dataset) for video in subject.videos}
    entries = [
        Entry(v.path, source_of(root, v), Annotation(fps=v.fps), content_key=v.content_key)
        for v in videos.values()
        if v.source
    ]
    if entries:
        analyser = Analyser(root, open_encoder(ENCODER, compute, progress), Sampling.EVERY_SNIPPET)
        with closing(analyse_all(analyser, entries, progress, executor)) as outcomes:
            for entry, found in outcomes:
                if isinstance(found, LapError):
                    raise found
                video = videos[entry.path]
                videos[entry.path] = replace(video, streams={**video.streams, **found.streams})
    own = [v for v in videos.values() if v.source and (not v.captions or v.captions.captioner)]
    options = CaptionPass(every_snippet=True, compute=compute)
    for video, captions, _ in write_captions(root, own, options, progress, executor):
        videos[video.path] = replace(video, captions=captions)
    return Subject(subject.name, list(videos.values()))
