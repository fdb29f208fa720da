"""Commands that calibrate and measure."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, finish, print_json, print_table, say
from lap_core.wording import clock_time, counted

if TYPE_CHECKING:
    from lap_core.evaluation.anticipation import HorizonMetrics
    from lap_core.evaluation.incidents import EventMetrics
    from lap_core.evaluation.metrics import Metrics


def calibrate(
    dataset: options.DatasetName,
    false_alarms: Annotated[float, Option(help="Events to allow per hour of normal footage.")] = 1,
    reset: Annotated[bool, Option("--reset", help="Go back to the shipped calibration.")] = False,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Fit scores and the event threshold to a dataset's normal training videos."""
    from lap_core.scoring.calibration import reset_calibration

    opened = lap_core.Workspace(workspace)
    if reset:
        reset_calibration(opened, dataset)
        return (
            print_json({"name": "shipped"}) if as_json else say("Back to the shipped calibration.")
        )
    with TerminalProgress() as progress:
        report = lap_core.calibrate(opened, dataset, false_alarms, progress)
    if as_json:
        return print_json(asdict(report))
    say(
        f"Calibrated on {counted(report.videos, 'normal video')} ({clock_time(report.duration_s)})."
        f" {report.outcome}"
    )
    if len(report.cameras) > 1:
        print_table(
            ("Camera", "Normal footage", "Threshold", "Events before", "After"),
            (
                (
                    c.camera,
                    clock_time(c.duration_s),
                    f"{c.threshold:.2f}",
                    c.events_before,
                    c.events_after,
                )
                for c in report.cameras
            ),
        )
    return finish([], report.notes)


def evaluate(
    dataset: options.DatasetName,
    model: options.ModelName = None,
    scores: Annotated[Path | None, Option(metavar="DIR", help="Another method's scores.")] = None,
    prompts: options.PromptsFile = None,
    psi: Annotated[str | None, Option(help="Match prompts with pictures or captions.")] = None,
    anticipation: Annotated[
        bool, Option("--anticipation", help="Also evaluate forecasts 0.5 to 3 s ahead.")
    ] = False,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Evaluate on the test split: a model, a folder of scores, or else the dictionary alone."""
    with TerminalProgress() as progress:
        result = lap_core.evaluate(
            lap_core.Workspace(workspace),
            dataset,
            model=model,
            scores=scores,
            prompts=prompts,
            psi=psi,
            anticipation=anticipation,
            progress=progress,
        )
    if as_json:
        print_json(result.to_json())
    else:
        say(f"{dataset}: {counted(result.metrics.videos, 'test video')}, {result.scored_by}")
        _print_events(result.events)
        _print_metrics(result.metrics)
        if result.anticipation:
            _print_anticipation(result.anticipation)
    finish([], result.notes())


def _print_events(events: EventMetrics) -> None:
    from lap_core.evaluation.summary import event_lines, found_at_rates

    say("")
    print_table(("Events", "Value", ""), (line[:3] for line in event_lines(vars(events))))
    if rates := found_at_rates(vars(events)):
        say(rates)


def _print_metrics(metrics: Metrics) -> None:
    from lap_core.evaluation.metrics import TITLES

    def remark(name: str) -> str:
        if name in metrics.intervals:
            return "{:.3f} – {:.3f}".format(*metrics.intervals[name])
        return f"undefined: {metrics.undefined[name]}" if name in metrics.undefined else ""

    say("")
    print_table(
        ("Figure", "Value", "95% interval"),
        (
            (title, _fraction(getattr(metrics, name)), remark(name))
            for name, title in TITLES.items()
        ),
    )
    if metrics.per_class:
        say("")
        columns = metrics.per_class, metrics.per_class_ap, metrics.per_class_video_auc
        print_table(
            ("Class against normal", "AUC", "AP", "Video AUC"),
            ((name, *(_fraction(each[name]) for each in columns)) for name in metrics.per_class),
        )


def _print_anticipation(horizons: list[HorizonMetrics]) -> None:
    names = "auc", "persistence_auc", "onset_auc", "persistence_onset_auc"
    say("")
    print_table(
        ("Ahead", "AUC", "Persistence", "Onset AUC", "Persistence on onsets"),
        ((f"{h.horizon_s:g} s", *(_fraction(getattr(h, n)) for n in names)) for h in horizons),
    )
    say(f"The onset figures rest on {counted(horizons[0].onsets, 'onset')}.")


def _fraction(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"
