"""The first page of Events after a label edit, in Chromium, with 1,900 and with 19,000 videos.

The library is that of the clicks above; the larger one lists each of its files ten times. A label
is changed while the Library is open, and the click on Events is timed. The baseline is the rerun of
a Streamlit page that has only a button. Times are medians of seven rounds, after one that is not
counted.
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
        small_ms, empty_ms = _first_page_ms(workspace)
        grow(workspace, VIDEOS, 10 * VIDEOS, own_files=False)
        large_ms, _ = _first_page_ms(workspace)
    return {
        "1,900 videos, in milliseconds": small_ms,
        "1,900 videos, against an empty rerun": small_ms / empty_ms,
        "19,000 videos, against 1,900": large_ms / small_ms,
    }


def _first_page_ms(workspace: Workspace) -> tuple[float, float]:
    times = []
    with app_and_empty_page(workspace) as (page, empty):
        for number in range(1 + _ROUNDS):
            page.locator(".st-key-library-table").wait_for()
            edit_videos(workspace, {2: {"label": "normal" if number % 2 else "Fire"}})
            events_ms = time_click(page.get_by_role("link", name="Events", exact=True))
            page.locator(".st-key-current-event").wait_for()
            times.append((events_ms, time_click(empty)))
            page.get_by_role("link", name="Library", exact=True).click()
    events_ms, empty_ms = map(median, zip(*times[1:], strict=True))
    return events_ms, empty_ms
