"""The first page of Events after a label edit, in Chromium, with 1,900 and with 19,000 videos.

The library is that of the clicks above; the larger one lists each of its files ten times. A label
is changed, and Events is opened from the Library. Another is changed, as if in a second tab, and
Events is drawn again by a click on its order. The baseline is the rerun of a Streamlit page that
has only a button. Times are medians of seven rounds, after one that is not counted.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.browser import app_and_empty_page, time_click
from benchmarks.common import Figures, scratch_workspace
from benchmarks.large_library import VIDEOS, fill, grow
from lap_core import Workspace
from lap_core.library.editing import edit_videos

_ROUNDS = 7


def measure() -> Figures:
    with scratch_workspace() as workspace, TemporaryDirectory() as folder:
        fill(workspace, Path(folder), with_events=True)
        small = _medians_ms(workspace)
        grow(workspace, VIDEOS, 10 * VIDEOS, own_files=False)
        large = _medians_ms(workspace)
    figures = {"an empty rerun, in milliseconds": small["empty"]}
    for name in ("opening", "drawing again"):
        figures[f"{name}, with 1,900 videos, against an empty rerun"] = small[name] / small["empty"]
        figures[f"{name}, with 19,000 videos, against 1,900"] = large[name] / small[name]
    return figures


def _medians_ms(workspace: Workspace) -> Figures:
    rounds = []
    with app_and_empty_page(workspace) as (page, empty):
        for _ in range(1 + _ROUNDS):
            page.locator(".st-key-library-table").wait_for()
            edit_videos(workspace, {2: {"label": "Fire"}})
            times = {"opening": time_click(page.get_by_role("link", name="Events", exact=True))}
            time_click(page.get_by_role("radio", name="Most to learn from"))
            edit_videos(workspace, {2: {"label": "normal"}})
            times["drawing again"] = time_click(page.get_by_role("radio", name="Highest score"))
            rounds.append(times | {"empty": time_click(empty)})
            page.get_by_role("link", name="Library", exact=True).click()
    return {name: median(each[name] for each in rounds[1:]) for name in rounds[0]}
