"""The command that finds moments."""

from typing import Annotated

from typer import Argument, Option

import lap_core
from lap_core.cli import options
from lap_core.cli.terminal import TerminalProgress, print_json, print_table, say
from lap_core.errors import LapError
from lap_core.wording import clock_time


def search(
    text: Annotated[str | None, Argument(help="What to find, as in 'a red van'.")] = None,
    like: Annotated[
        str | None, Option(metavar="VIDEO", help="Find what looks like a moment of this video.")
    ] = None,
    at: Annotated[float | None, Option(metavar="SECONDS", help="That moment.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this dataset.")] = None,
    limit: Annotated[int, Option(min=1, help="How many moments to list.")] = 20,
    workspace: options.WorkspaceDir = None,
    as_json: options.AsJson = False,
) -> None:
    """Find moments by a sentence, or by a moment that looks like them."""
    from lap_core.library.search import caption_at, more_like
    from lap_core.workspace.lookup import video_named

    opened = lap_core.Workspace(workspace)
    videos = lap_core.list_videos(opened, dataset)
    if text is not None and like is None and at is None:
        with TerminalProgress() as progress:
            hits = lap_core.search(opened, text, videos, limit=limit, progress=progress)
    elif text is None and like is not None and at is not None:
        example = video_named(lap_core.list_videos(opened), like)
        hits = more_like(opened, example, at, videos, limit=limit)
    else:
        raise LapError("Give either a sentence, or both --like VIDEO and --at SECONDS.")
    found = [(hit, caption_at(opened, hit.video, hit.frame)) for hit in hits]
    if as_json:
        print_json([hit.to_json() | {"caption": caption} for hit, caption in found])
    elif found:
        print_table(
            ("Dataset", "Video", "At", "Similarity", "Caption"),
            (
                (
                    h.video.dataset.name,
                    h.video.name,
                    clock_time(h.start_s),
                    f"{h.similarity:.3f}",
                    c,
                )
                for h, c in found
            ),
        )
    else:
        say("There is no other moment to compare it with.")
