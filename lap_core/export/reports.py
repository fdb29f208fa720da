"""One HTML file about a video or an evaluation. It holds its pictures, and no script or link."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lap_core.evaluation.metrics import TITLES
from lap_core.evaluation.summary import event_lines
from lap_core.export.figures import evaluation_figures, video_figures
from lap_core.export.records import wall_clock
from lap_core.library.explanation import explain
from lap_core.library.playback import thumbnail
from lap_core.wording import clock_time
from lap_core.workspace import Workspace
from lap_core.workspace.records import Json, Video
from lap_core.workspace.videos import list_videos

_EVENTS_SHOWN = 200
_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
_templates.filters["clock"] = lambda seconds: clock_time(seconds, 1)
_templates.filters["figure"] = lambda value: "–" if value is None else f"{value:.3f}"


def video_report(workspace: Workspace, video: Video) -> str:
    found = explain(workspace, video)
    return _templates.get_template("video.html").render(
        video=video,
        found=found,
        events=sorted(found.events, key=lambda event: -event.score)[:_EVENTS_SHOWN],
        figures=_embedded(video_figures(found)),
        picture=lambda frame: _picture(workspace, video, frame),
        wall_clock=lambda time_s: wall_clock(video, time_s),
    )


def evaluation_report(workspace: Workspace, result: Json) -> str:
    """Write the HTML report of an evaluation, given as `Evaluation.to_json()`."""
    return _templates.get_template("evaluation.html").render(
        result=result,
        event_lines=event_lines(result["events"]) if "events" in result else [],
        titles=TITLES,
        figures=_embedded(evaluation_figures(result)),
        videos={video.id: video for video in list_videos(workspace)},
        picture=lambda video, frame: _picture(workspace, video, frame),
    )


def _embedded(figures: dict[str, str]) -> dict[str, str]:
    return {name: _data_url("image/svg+xml", svg.encode()) for name, svg in figures.items()}


def _picture(workspace: Workspace, video: Video, frame: int) -> str | None:
    return _data_url("image/jpeg", thumbnail(workspace, video, frame)) if video.source else None


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
