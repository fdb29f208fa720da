"""HTTP routes for what is too large or urgent for a page. Media is named by id, never by path."""

from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lap_core.errors import LapError
from lap_core.jobs.kinds import examining_job
from lap_core.jobs.queue import State, dismiss, visible_jobs
from lap_core.learning.pseudo_labelled_frames import pseudo_labelled_frames
from lap_core.library import playback
from lap_core.library.catalogue import Video, find_model, get_video, source_of

from ..common import workspace
from .marks import Edit, ShownEvent, apply_edit, marks_state, verdicts
from .payloads import forecast_payload, review_payload, rival_payload

# Addresses carry the content's key, so a browser may keep what it has fetched.
_KEEP = {"Cache-Control": "private, max-age=86400"}
_NEVER_KEEP = {"Cache-Control": "no-store"}
# Naming an encoding keeps Streamlit from gzipping arrays, which takes longer than sending them.
_ARRAYS = _NEVER_KEEP | {"Content-Encoding": "identity"}
_SHOWN_EVENTS = TypeAdapter(list[ShownEvent])


def thumbnail_url(video: Video, frame: int) -> str | None:
    if not video.source:
        return None
    return f"/lap/videos/{video.id}/thumbnail/{frame}?v={video.content_key}"


def _review(video: Video, psi_stream: str) -> Response:
    return _arrays(review_payload(workspace(), video, psi_stream))


def _rival(video: Video, model_id: int | None = None) -> Response:
    return _arrays(rival_payload(workspace(), video, model_id))


def _examine(video: Video, model_id: int, body: bytes) -> Response:
    """Queue the job that a rival's scores wait for, or say why the last such job failed."""
    request = examining_job(video, find_model(workspace(), model_id))
    earlier = [job for job in visible_jobs(workspace()) if job.arguments == request.arguments]
    if earlier and earlier[-1].state == State.FAILED:
        dismiss(workspace(), earlier[-1].id)
        raise LapError(earlier[-1].outcome)
    request.submit(workspace())
    return Response(status_code=202)


def _forecast(video: Video) -> Response:
    return _arrays(forecast_payload(workspace(), video))


def _arrays(payload: bytes) -> Response:
    return Response(payload, media_type="application/octet-stream", headers=_ARRAYS)


def _pseudo_labels(video: Video) -> Response:
    return JSONResponse(pseudo_labelled_frames(workspace(), video), headers=_NEVER_KEEP)


def _marks(video: Video) -> Response:
    return JSONResponse(marks_state(workspace(), video), headers=_NEVER_KEEP)


def _edit_marks(video: Video, body: bytes) -> Response:
    return JSONResponse(apply_edit(workspace(), video, Edit.model_validate_json(body)))


def _verdicts(video: Video, body: bytes) -> Response:
    return JSONResponse(verdicts(video, _SHOWN_EVENTS.validate_json(body)))


def _file(video: Video) -> Response:
    media_type = playback.frame_index(workspace(), video).info.media_type
    if media_type is None:
        raise LapError(f"Browsers cannot play '{video.name}' as it is stored.")
    return FileResponse(source_of(workspace().root, video), media_type=media_type)


def _fragment(video: Video, number: int) -> Response:
    data = playback.fragment(workspace(), video, number)
    return Response(data, media_type="video/mp4", headers=_NEVER_KEEP)


def _still(video: Video, frame: int) -> Response:
    return Response(
        playback.still(workspace(), video, frame), media_type="image/jpeg", headers=_KEEP
    )


def _thumbnail(video: Video, frame: int) -> Response:
    data = playback.thumbnail(workspace(), video, frame)
    return Response(data, media_type="image/jpeg", headers=_KEEP)


def _sheet(video: Video) -> Response:
    playback.frame_index(workspace(), video)  # refuses a video without footage
    return FileResponse(playback.thumbnail_sheet(workspace(), video), headers=_KEEP)


def _route(path: str, respond: Callable[..., Response], method: str = "GET") -> Route:
    def answer(video_id: int, **arguments: object) -> Response:
        try:
            return respond(get_video(workspace(), video_id), **arguments)
        except ValidationError as error:
            return PlainTextResponse(str(error), 400)
        except (LapError, OSError) as error:
            return PlainTextResponse(str(error), 404)

    async def endpoint(request: Request) -> Response:
        posted = {"body": await request.body()} if method == "POST" else {}
        return await run_in_threadpool(answer, **{**request.path_params, **posted})

    return Route(f"/lap/videos/{{video_id:int}}/{path}", endpoint, methods=[method])


class _Scripts(StaticFiles):
    def file_response(self, *args: object, **options: object) -> Response:
        response = super().file_response(*args, **options)  # type: ignore[arg-type]
        response.headers["Cache-Control"] = "no-cache"  # so that an upgrade takes effect at once
        return response


ROUTES = [
    _route("review/{psi_stream}", _review),
    _route("rival", _rival),
    _route("rival/{model_id:int}", _rival),
    _route("rival/{model_id:int}", _examine, "POST"),
    _route("forecast", _forecast),
    _route("pseudo-labels", _pseudo_labels),
    _route("marks", _marks),
    _route("marks", _edit_marks, "POST"),
    _route("verdicts", _verdicts, "POST"),
    _route("file", _file),
    _route("fragment/{number:int}", _fragment),
    _route("still/{frame:int}", _still),
    _route("thumbnail/{frame:int}", _thumbnail),
    _route("sheet", _sheet),
    Mount("/lap/viewer", _Scripts(directory=Path(__file__).parent.parent / "viewer" / "scripts")),
]
