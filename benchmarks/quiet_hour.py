"""`lap add` and `lap add --skim` on an hour of generated 1080p H.264, as whole processes.

The picture is one real still with sensor noise and a ticking clock, at 25 frames a second and
4 Mbit/s, with a keyframe every two seconds. Real footage covers a tenth of it twice: an explosion
for three seconds, and a fire for ten. The baseline is FFmpeg decoding the file and nothing else. A
rank is the event's place among the hour's events under the default dictionary, or 0 if it is none.
"""

from pathlib import Path

import lap_core
from benchmarks.common import FOOTAGE, KEPT, Figures, scratch_workspace, timed
from benchmarks.quiet_camera import EVENT_AT_S, PIECE_S, Inset, decode_only, write_quiet
from benchmarks.timing import run_lap
from lap_core.library.adding import prepare_encoder
from lap_core.library.explanation import explain

SPEED_UPS = {"skim: speed-up": "Skimming a quiet hour, against the fast pass"}
COSTS = {"fast pass to FFmpeg": "Fast pass on a quiet hour, against decoding alone"}

EVENTS = {
    47: Inset(FOOTAGE / "ucf-20" / "Explosion021_x264.mp4", 134, 3),
    131: Inset(FOOTAGE / "samples" / "house6.mp4", 0, 10),
}


def measure() -> Figures:
    hour = write_quiet(KEPT / "quiet" / "hour.mp4", 3600 // PIECE_S, EVENTS)
    figures = {"FFmpeg_s": timed(lambda: decode_only(hour))[1]}
    for title, options in (("fast pass", []), ("skim", ["--skim"])):
        figures |= {f"{title}{key}": value for key, value in _add(hour, options).items()}
    return figures | {
        "fast pass to FFmpeg": figures["fast pass_s"] / figures["FFmpeg_s"],
        "skim: speed-up": figures["fast pass_s"] / figures["skim_s"],
    }


def _add(hour: Path, options: list[str]) -> Figures:
    with scratch_workspace() as workspace:
        prepare_encoder(workspace, "hour").pictures()
        _, seconds = timed(lambda: run_lap(workspace.root, "add", hour, "--dataset=hour", *options))
        events = explain(workspace, lap_core.list_videos(workspace)[0]).events
    events.sort(key=lambda event: -event.score)
    figures = {"_s": seconds, ": events": len(events)}
    for piece, inset in EVENTS.items():
        middle_s = piece * PIECE_S + EVENT_AT_S + inset.seconds / 2
        ranks = (n for n, event in enumerate(events, 1) if event.start_s < middle_s < event.end_s)
        figures[f": rank of the {inset.seconds} s event"] = next(ranks, 0)
    return figures
