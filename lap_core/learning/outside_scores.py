"""Reads another method's scores and forecasts from a folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from lap_core.datasets.held_values import read_scores
from lap_core.datasets.names import NameIndex
from lap_core.datasets.side_files import files_by_name
from lap_core.errors import LapError
from lap_core.timeline import HORIZONS_S, Timeline
from lap_core.wording import counted
from lap_core.workspace.records import Video
from lap_core.workspace.timelines import Timelines

_HORIZON_FOLDER = re.compile(r"(?:h|horizon)?[ _=-]?([0-9]{1,2}(?:[.,][0-9]+)?) ?s?", re.IGNORECASE)


class ScoreFolder:
    def __init__(
        self, root: Path, folder: Path, videos: Sequence[Video], horizon_s: float = 0
    ) -> None:
        """With `horizon_s`, an array may leave out the last frames, which have no label."""
        if not folder.is_dir():
            raise LapError(f"There is no folder {folder}.")
        self._root, self._folder, self._videos, self._horizon_s = root, folder, videos, horizon_s
        index = NameIndex(video.path for video in videos)
        self._files: dict[str, Path] = {}
        forecasts = self._horizon_folders().values()
        for suffix in (".json", ".npy"):
            nearest_first = sorted(files_by_name(folder, suffix).items(), key=_depth)
            for name, file in nearest_first:
                is_forecast = any(map(file.is_relative_to, forecasts))
                if not is_forecast and len(matches := index.find(name)) == 1:
                    self._files.setdefault(matches[0], file)
        if missing := [video.name for video in videos if video.path not in self._files]:
            raise LapError(
                f"{folder} has no scores for {counted(len(missing), 'test video')}, such as "
                f"'{missing[0]}'. Each needs a <video>.json or <video>.npy."
            )

    def timeline(self, video: Video) -> Timeline:
        clock = Timelines(self._root, video).clock
        unlabelled = round(self._horizon_s * video.frames / video.duration_s)
        return read_scores(self._files[video.path], clock, unlabelled)

    def forecasts(self) -> dict[float, ScoreFolder]:
        """Find the forecasts for each horizon, in sub-folders named like `0.5` or `1s`."""
        return {
            horizon_s: ScoreFolder(self._root, folder, self._videos, horizon_s)
            for horizon_s, folder in self._horizon_folders().items()
        }

    def _horizon_folders(self) -> dict[float, Path]:
        """A folder that the videos themselves lie in, such as a camera's `01`, is not one."""
        taken = {part for video in self._videos for part in Path(video.path).parent.parts}
        found: dict[float, Path] = {}
        for each in sorted(self._folder.iterdir()):
            named = _HORIZON_FOLDER.fullmatch(each.name)
            if named and each.is_dir() and each.name not in taken:
                horizon_s = float(named[1].replace(",", "."))
                if horizon_s in HORIZONS_S and found.setdefault(horizon_s, each) != each:
                    raise LapError(f"{found[horizon_s]} and {each} are one horizon. Remove one.")
        return found


def _depth(entry: tuple[str, Path]) -> int:
    return entry[0].count("/")
