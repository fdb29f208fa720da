"""The frame around every page."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path

import lap_assets
import streamlit as st

from .common import errors_shown, follow_link
from .pages import evaluate, events, library, prompts, pseudo_labels, review, train

_ASSETS = Path(lap_assets.__file__).parent
_STYLE = Path(__file__).with_name("style.css")
_SCRIPT = '<script>import(new URL("/lap/viewer/frame.js", location))</script>'
_PAGES = {
    "library": library,
    "review": review,
    "events": events,
    "prompts": prompts,
    "pseudo-labels": pseudo_labels,
    "train": train,
    "evaluate": evaluate,
}


def run_page() -> None:
    st.set_page_config("LAP Studio", str(_ASSETS / "icon.svg"), layout="wide")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    st.container(key="frame-script").html(_SCRIPT, unsafe_allow_javascript=True)
    pages = st.session_state["pages"] = {
        path: st.Page(
            _framed(module.show),
            title=path.capitalize().replace("-", " "),
            url_path=path,
            default=module is library,
        )
        for path, module in _PAGES.items()
    }
    st.navigation(list(pages.values()), position="top").run()


def _framed(show: Callable[[], None]) -> Callable[[], None]:
    """As a fragment, so that a click on the page does not draw the frame again."""

    @st.fragment
    @wraps(show)
    def page() -> None:
        follow_link()
        with errors_shown():
            show()

    return page
