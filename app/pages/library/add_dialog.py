"""The dialog that adds a folder or uploads, after showing what it found."""

from pathlib import Path, PurePath

import streamlit as st

from lap_core.datasets.annotation import Annotation
from lap_core.datasets.folder import find_videos
from lap_core.datasets.names import NamePattern
from lap_core.ingest.uploads import store_uploads
from lap_core.jobs.kinds import queue_add
from lap_core.library.catalogue import check_name
from lap_core.media.formats import VIDEO_SUFFIXES
from lap_core.wording import counted

from ...common import errors_shown, plain, workspace

_PREVIEWED, _PROBLEMS_SHOWN = 200, 3


def add_button() -> None:
    st.button(
        "Add footage", type="primary", icon=":material/add:", on_click=_set_open, args=(True,)
    )


def show_dialog() -> None:
    """Being open is a state, because the page reruns by itself whenever a job ends."""
    if st.session_state.get("adding"):
        _dialog()


def _set_open(is_open: bool) -> None:
    st.session_state["adding"] = is_open


@st.dialog("Add footage", width="medium", on_dismiss=lambda: _set_open(False))
def _dialog() -> None:
    from_folder, from_upload = st.tabs(["Folder on this machine", "Upload"])
    with from_folder, errors_shown():
        _add_folder()
    with from_upload, errors_shown():
        _add_uploads()


def _add_folder() -> None:
    typed = st.text_input(
        "Folder or video file",
        placeholder="~/Videos/car-park",
        help="Footage is read where it lies and never changed. A labels.csv in it is read too.",
    )
    path = Path(typed.strip().strip("\"'"))  # file managers copy paths in quotes
    dataset, pattern = _ask_dataset_and_pattern("folder", path.stem or "footage")
    skim = st.checkbox(
        "Skim first (for long archives)",
        help="It reads a few keyframes, and only the most suspect moments in full, so brief events "
        "can be missed. Any video can be analysed in full later.",
    )
    if not typed.strip():
        return
    listing = find_videos([path], pattern)
    for problem in listing.problems[:_PROBLEMS_SHOWN]:
        st.warning(plain(problem))
    for note in listing.notes:
        st.caption(plain(note))
    if _confirmed({entry.path: entry.annotation for entry in listing.entries}, "folder"):
        _add(path, dataset, pattern, skim=skim)


def _add_uploads() -> None:
    files = st.file_uploader(
        "Videos, and a labels.csv if you have one",
        accept_multiple_files=True,
        help="Uploads are copied into the workspace. For large footage, add its folder instead.",
    )
    dataset, pattern = _ask_dataset_and_pattern("upload", "uploads")
    names = [file.name for file in files if PurePath(file.name).suffix.lower() in VIDEO_SUFFIXES]
    if others := [f.name for f in files if f.name not in names and f.name.lower() != "labels.csv"]:
        st.warning(plain(f"These are not videos, and will not be added: {', '.join(others)}"))
    read = NamePattern(pattern).read if pattern else lambda _: Annotation()
    if _confirmed({name: read(PurePath(name)) for name in names}, "upload"):
        check_name(dataset, "dataset")
        folder = store_uploads(workspace(), ((f.name, f) for f in files if f.name not in others))
        _add(folder, dataset, pattern)


def _add(path: Path, dataset: str, pattern: str | None, *, skim: bool = False) -> None:
    queue_add(workspace(), [path], dataset, pattern, skim=skim)
    _set_open(False)
    st.rerun()


def _ask_dataset_and_pattern(key: str, suggestion: str) -> tuple[str, str | None]:
    left, right = st.columns([2, 3])
    dataset = left.text_input("Dataset", placeholder=suggestion, key=f"{key}-dataset")
    pattern = right.text_input(
        "Camera and start in file names (optional)",
        placeholder="{camera}_%Y-%m-%d_%H-%M-%S",
        help="Use `{camera}`, `%Y` `%m` `%d` `%H` `%M` `%S`, `/` for folders and `*` for the rest.",
        key=f"{key}-pattern",
    )
    return dataset.strip() or suggestion, pattern.strip() or None


def _confirmed(found: dict[str, Annotation], key: str) -> bool:
    if not found:
        return False
    rows = [
        {
            "Video": path,
            "Label": said.label,
            "Split": said.split,
            "Camera": said.scene,
            "Start": said.start_time and said.start_time.replace("T", " "),
        }
        for path, said in list(found.items())[:_PREVIEWED]
    ]
    st.dataframe(rows, height=min(212, 37 + 35 * len(rows)), placeholder="")
    return st.button(f"Add {counted(len(found), 'video')}", type="primary", key=f"{key}-add")
