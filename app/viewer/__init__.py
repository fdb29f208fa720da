"""The player with its timeline. It fetches its own data, so a rerun costs it nothing."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

_HERE = Path(__file__).parent
# Streamlit calls this on every change of data. The viewer lives as long as its element does.
_BOOTSTRAP = """
export default (component) => {
  const root = component.parentElement.querySelector(".viewer");
  import(new URL("/lap/viewer/viewer.js", location)).then(({ show }) => show(root, component));
};
"""


@cache
def _component() -> Any:
    html, css = ((_HERE / f"viewer.{kind}").read_text("utf-8") for kind in ("html", "css"))
    return st.components.v2.component("lap_viewer", html=html, css=css, js=_BOOTSTRAP)


def viewer(video_id: int, version: str, psi_stream: str | None, start_s: float | None) -> None:
    """Draw the viewer. A new `version` reloads the timeline without touching playback."""
    with st.container(key="viewer-frame"):
        _component()(
            key="viewer",
            data={
                "id": video_id,
                "version": version,
                "psi": psi_stream or "none",
                "startS": start_s,
            },
        )
