"""What each experiment varies, and the table that it makes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lap_core.datasets.annotation import categories
from lap_core.errors import LapError
from lap_core.evaluation.tables import Figure, Row, Table
from lap_core.ingest.streams import PSI_STREAMS, psi_streams, stream_names
from lap_core.learning.experiments.paper import OPEN_CATEGORIES, benchmark_of, published
from lap_core.learning.experiments.runs import Lab, Results, Subject
from lap_core.learning.weak import usual_streams
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.phrases import as_phrases
from lap_core.workspace.records import Video

Tables = dict[str, Table]

_CLASS_FIGURES = {"auc": "per_class", "ap": "per_class_ap", "video_auc": "per_class_video_auc"}


def main(lab: Lab, subjects: Sequence[Subject]) -> Tables:
    rows, class_rows = [], []
    metrics = ("auc", "ap", "auc_abn", "far", "far_abn", "auc_per_video", "video_auc")
    for subject in subjects:
        results = lab.run_within(subject, "main")
        rows.append(Row({"Dataset": subject.name}, _figures(results, metrics, subject, "main")))
        for name in results.seeds[0]["per_class"]:
            figures = {k: results.figure(v, category=name) for k, v in _CLASS_FIGURES.items()}
            class_rows.append(Row({"Dataset": subject.name, "Class": name}, figures))
    tables = {"main": Table("Detection (LAP Tables I and II)", rows)}
    if class_rows:
        tables["per-class"] = Table("Each class against normal videos (LAP Figure 6)", class_rows)
    return tables


def ablation(lab: Lab, subjects: Sequence[Subject]) -> Tables:
    rows = []
    for subject in subjects:
        off, on = {"mpl": False, "pal": False}, {"mpl": True, "pal": True}
        synthesis = {"synthesis": True}
        variants: dict[str, tuple[Dictionary, dict[str, object]]] = {
            "Baseline": (lab.dictionary, {**_without_text(lab, subject), **off}),
            "+ FS": (lab.dictionary, {**synthesis, **off}),
            "+ FS + MPL": (lab.dictionary, {**synthesis, "mpl": True, "pal": False}),
            "+ FS + MPL + PAL": (lab.dictionary, {**synthesis, **on}),
            "All, with phrases": (as_phrases(lab.dictionary), {**synthesis, **on}),
            "All, with a fixed threshold": (
                lab.dictionary,
                {**synthesis, **on, "pal_threshold": 0.5},
            ),
        }
        # The full model goes first, since it is the one that can lack captions.
        order = sorted(variants, key=lambda name: name != "+ FS + MPL + PAL")
        done = {n: lab.run_within(subject, n, variants[n][0], **variants[n][1]) for n in order}
        for name in variants:
            figures = _figures(done[name], _metrics(subject), subject, name)
            rows.append(Row({"Dataset": subject.name, "Variant": name}, figures))
    note = "FS: feature synthesis. Phrases are the sentences less articles and unspecific actors."
    return {"ablation": Table("Ablation (LAP Table III and Figure 5)", rows, [note])}


def hosts(lab: Lab, subjects: Sequence[Subject]) -> Tables:
    rows = []
    heads = dict.fromkeys(["arnet", "rtfm", "mcr", lab.recipe.head])
    for subject, head in ((subject, head) for subject in subjects for head in heads):
        plain = {**_without_text(lab, subject), "head": head}
        done = {
            on: lab.run_within(subject, head + " + MPL + PAL" * on, None, **plain, mpl=on, pal=on)
            for on in (True, False)
        }
        for on in (False, True):
            name = head + " + MPL + PAL" * on
            figures = _figures(done[on], _metrics(subject), subject, name)
            rows.append(Row({"Dataset": subject.name, "Head": name}, figures))
    note = "mcr is a reconstruction from its paper's abstract."
    return {"hosts": Table("MPL and PAL in other heads (LAP Table VI)", rows, [note])}


def open_set(lab: Lab, subjects: Sequence[Subject]) -> Tables:
    rows, notes = [], ["'class' figures are that category against normal videos."]
    for subject in subjects:
        names, metric = _open_categories(lab, subject), _metrics(subject)[0]
        per_class = _CLASS_FIGURES[metric]
        closed = lab.run_within(subject, "nothing left out")
        labels = {"Dataset": subject.name, "Left out": "nothing"}
        rows.append(Row(labels, _figures(closed, [metric], subject, "main")))
        for name in names:
            kept, removed = _without_category(lab, subject, name)
            falls = zip(closed.figure(metric).values, kept.figure(metric).values, strict=True)
            figures = _figures(kept, [metric], subject, f"without {name}") | {
                "fall": Figure.over_seeds(
                    [a - b for a, b in falls if a is not None and b is not None]
                ),
                "class, trained on": closed.figure(per_class, category=name),
                "class, prompts kept": kept.figure(per_class, category=name),
                "class, prompts removed": removed.figure(per_class, category=name),
            }
            rows.append(Row(labels | {"Left out": name}, figures))
            if not removed.seeds:
                notes.append(f"The dictionary has no category '{name}' to remove, or no other.")
    return {"open-set": Table("Open set (LAP Table V)", rows, notes)}


def cross_dataset(lab: Lab, subjects: Sequence[Subject]) -> Tables:
    sources = [subject for subject in subjects if subject.training]
    if len(subjects) < 2 or not sources:
        raise LapError("Cross-dataset needs two datasets or more, one of them with a train split.")
    shared = {(s.name, t.name): _shared_streams(lab, s, t) for s in sources for t in subjects}
    if not any(streams for (source, target), streams in shared.items() if source != target):
        has = (
            f"'{s.name}' has {', '.join(sorted(_streams_of(s.videos))) or 'none'}" for s in subjects
        )
        raise LapError(f"The datasets have no stream in common: {'; '.join(has)}. Add captions.")
    rows, notes = [], []
    for source in sources:
        results: dict[str, Results] = {}
        groups: dict[tuple[tuple[str, ...], bool], list[Subject]] = defaultdict(list)
        for target in subjects:
            if streams := shared[source.name, target.name]:
                groups[streams, _can_blend(lab, source, target)].append(target)
        for (streams, blends), targets in groups.items():
            trials = [(target, lab.dictionary) for target in targets]
            recipe = lab.recipe.with_settings(streams=streams)
            if not blends:
                recipe = recipe.with_settings(prompt_weight=0)
                notes += [
                    f"From '{source.name}' to '{target.name}' the head scores alone: the target "
                    "lacks the stream that the source matches prompts with."
                    for target in targets
                ]
            title = f"{source.name} on {streams[0]}"
            done = lab.run(source, trials, recipe, lab.dictionary, title)
            results |= dict(zip((target.name for target in targets), done, strict=True))
        for target in subjects:
            streams_used = " + ".join(shared[source.name, target.name]) or "none in common"
            labels = {"Source": source.name, "Target": target.name, "Streams": streams_used}
            row = "main" if source is target else f"from {benchmark_of(source)}"
            found = results.get(target.name, Results([]))
            rows.append(Row(labels, _figures(found, ("auc", "ap", "video_auc"), target, row)))
    return {"cross-dataset": Table("Cross-dataset (LAP Table IV)", rows, notes)}


def _figures(
    results: Results, metrics: Sequence[str], subject: Subject, row: str
) -> dict[str, Figure]:
    return {name: results.figure(name, published(subject, row, name)) for name in metrics}


def _metrics(subject: Subject) -> tuple[str, ...]:
    has_times = any(video.events for video in subject.test)
    return ("auc", "auc_abn", "ap", "far") if has_times else ("video_auc",)


def _streams_of(videos: Sequence[Video]) -> set[str]:
    return set.intersection(*map(stream_names, videos)) if videos else set()


def _without_text(lab: Lab, subject: Subject) -> dict[str, object]:
    streams = lab.recipe.streams or usual_streams(lab.recipe, _streams_of(subject.training))
    visual = set(streams) - {"text"} - ({"motion"} if lab.recipe.is_paper else set())
    return {"synthesis": False, "streams": sorted(visual) or None}


def _shared_streams(lab: Lab, source: Subject, target: Subject) -> tuple[str, ...]:
    shared = _streams_of(source.training) & _streams_of(target.test)
    if lab.recipe.streams:
        return tuple(sorted(shared & set(lab.recipe.streams)))
    return tuple(usual_streams(lab.recipe, shared))


def _can_blend(lab: Lab, source: Subject, target: Subject) -> bool:
    """A model that blends in the prompt score needs the stream behind it in the target too."""
    names = ["text"] if lab.recipe.is_paper else PSI_STREAMS
    usable = [name for name in names if all(name in psi_streams(v) for v in source.training)]
    if lab.recipe.prompt_weight == 0 or not usable:
        return True
    return all(usable[0] in psi_streams(video) for video in target.test)


def _open_categories(lab: Lab, subject: Subject) -> Sequence[str]:
    """The chosen ones; else the paper's; else the three with the most test videos."""
    trained = {name for video in subject.training for name in categories(video.label)}
    tested = Counter(n for video in subject.test for n in categories(video.label) if n in trained)
    if len(trained) < 2 or not tested:
        raise LapError(
            f"Open-set needs two categories or more in training, and '{subject.name}' has "
            f"{', '.join(sorted(trained)) or 'none'}. Label its abnormal videos by category."
        )
    if unknown := [name for name in lab.categories if name not in tested]:
        raise LapError(
            f"'{unknown[0]}' is not in both splits of '{subject.name}'. These are: "
            f"{', '.join(tested)}."
        )
    usual = OPEN_CATEGORIES.get(benchmark_of(subject) or "", [n for n, _ in tested.most_common(3)])
    return lab.categories or usual


def _without_category(lab: Lab, subject: Subject, name: str) -> tuple[Results, Results]:
    """Trained without the category: with its prompts kept, and with them removed."""
    rest = Subject(subject.name, [v for v in subject.training if name not in categories(v.label)])
    whole, title = lab.dictionary, f"{subject.name} without {name}"
    others = tuple(each for each in whole.prompts if each.category.casefold() != name.casefold())
    if len(others) in (0, len(whole.prompts)):
        return lab.run(rest, [(subject, whole)], lab.recipe, whole, title)[0], Results([])
    dictionaries = whole, replace(whole, prompts=others)
    if lab.recipe.mpl or lab.recipe.pal:
        kept, removed = (
            lab.run(rest, [(subject, d)], lab.recipe, d, title)[0] for d in dictionaries
        )
    else:  # the weights do not depend on the prompts, so one training serves both
        kept, removed = lab.run(
            rest, [(subject, d) for d in dictionaries], lab.recipe, whole, title
        )
    return kept, removed
