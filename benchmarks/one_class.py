"""The recipe `one-class` with its defaults, on Ped1 and on generated yards.

Ped1 trains on the normal stretches of its test videos 1 to 18 and tests on 19 to 36, which is not
the published split. In the two yards, which look the same, running is normal in one and the event
in the other. The lead-ups last 1.2 to 2.2 s: a walker speeds up and then runs (bolt), sways and
then falls (collapse), or turns towards a lawn and steps on it (trespass). The design was chosen on
every second Ped1 test video and on yards from seed 0; the yards here are from seed 1.
"""

from dataclasses import asdict

import lap_core
from benchmarks import yards
from benchmarks.common import Figures, figure, on_both_parts, scratch_workspace, workspace_with
from lap_core import Workspace
from lap_core.evaluation.anticipation import HorizonMetrics
from lap_core.learning.evaluating import Evaluation, videos_to_test
from lap_core.learning.truth import against_truth
from lap_core.scoring.factory import open_scorer
from lap_core.scoring.runs import timelines_of
from lap_core.workspace.models import find_model

_SEED = 1


def measure() -> Figures:
    ped1 = workspace_with("ped1")
    lap_core.train(ped1, "ped1", "local", recipe="one-class")
    figures = on_ped1(ped1, "local")
    with scratch_workspace() as workspace:
        folder = yards.write_scene_dependent(workspace.root / "yards", _SEED)
        lap_core.add(workspace, [folder], "yards")
        for title, scenes in (("with scenes", True), ("without scenes", False)):
            metrics = _trained(workspace, "yards", scenes=scenes).metrics
            figures[f"two yards, {title}: auc"] = figure(metrics, "auc")
        for title, kinds in (("mixed", yards.LEAD_UPS), *((k, [k]) for k in yards.LEAD_UPS)):
            folder = yards.write_lead_ups(workspace.root / title, kinds, 8 * len(kinds), _SEED)
            lap_core.add(workspace, [folder], title)
            at_1_s = _trained(workspace, title).anticipation[1]
            figures |= _named(f"lead-ups, {title}", at_1_s, "onset_auc", "persistence_onset_auc")
    return figures


def on_ped1(workspace: Workspace, model: str) -> Figures:
    videos = videos_to_test("ped1", lap_core.list_videos(workspace, "ped1"))
    result = lap_core.evaluate(workspace, "ped1", model=model, anticipation=True)
    dictionary, record = lap_core.load_dictionary("default"), find_model(workspace, model)
    scorer = open_scorer(workspace, videos[0].dataset, dictionary, record)
    scored = against_truth(workspace.root, videos, timelines_of(scorer, videos))
    figures = on_both_parts("ped1", scored, ["auc"])
    for horizon in result.anticipation:
        figures |= _named("ped1", horizon, "auc", "persistence_auc")
    return figures | _named("ped1", result.anticipation[1], "onset_auc", "persistence_onset_auc")


def _trained(workspace: Workspace, dataset: str, **settings: object) -> Evaluation:
    lap_core.train(workspace, dataset, dataset, recipe="one-class", settings=settings)
    return lap_core.evaluate(workspace, dataset, model=dataset, anticipation=True)


def _named(title: str, horizon: HorizonMetrics, *names: str) -> Figures:
    return {f"{title}, {horizon.horizon_s:g} s ahead: {n}": asdict(horizon)[n] for n in names}
