"""`lap score` on a new ten-second clip against a plain transformers script, and `lap --help`.

The clip is generated: 720p H.264 at 30 frames a second, with a picture that never stands still.
`lap score` stores nothing, so the clip is new to it every time; models, their conversion and
sentences are cached. The script, `benchmarks/plain_score.py`, decodes with PyAV, embeds the 30
prompts and each snippet's middle frame in fp32, and prints the best cosines. Ours also computes
motion, calibration and events. `warm` is both sides in a process that has its models loaded and
its prompts embedded. Help is compared with `python -c "import torch"`. Times are medians of 5
rounds, taken in turns after one that is not counted.
"""

from collections.abc import Callable

import lap_core
from benchmarks import plain_score
from benchmarks.common import Figures, scratch_workspace
from benchmarks.timing import medians_s, run_lap, run_python, write_clip
from lap_core.encoders.image_text import DEFAULT_ENCODER

SPEED_UPS = {
    "score_speed_up": "lap score, against a transformers script",
    "help_speed_up": "lap --help, against importing PyTorch",
}


def measure() -> Figures:
    prompts = list(lap_core.load_dictionary("default").texts)
    plain = plain_score.PlainScorer(DEFAULT_ENCODER, prompts)
    with scratch_workspace() as workspace:
        clip = write_clip(workspace.root / "clip.mp4", "1280x720", 10)
        script = plain_score.__file__, DEFAULT_ENCODER, "\n".join(prompts), clip
        rivals: dict[str, Callable[[], object]] = {
            "score": lambda: run_lap(workspace.root, "score", clip),
            "script": lambda: run_python(*script),
            "warm": lambda: lap_core.score([clip], workspace=workspace),
            "warm_script": lambda: plain.score(clip),
            "help": lambda: run_python("-m", "lap_core.cli", "--help"),
            "import_torch": lambda: run_python("-c", "import torch"),
        }
        medians_s(rivals, rounds=1)
        s = medians_s(rivals, rounds=5)
    return {f"{name}_s": seconds for name, seconds in s.items()} | {
        "score_speed_up": s["script"] / s["score"],
        "warm_speed_up": s["warm_script"] / s["warm"],
        "help_speed_up": s["import_torch"] / s["help"],
    }
