"""The frame around every page."""

from pathlib import Path

import lap_assets
import streamlit as st

from .common import errors_shown, follow_link
from .pages import library, review

_ASSETS = Path(lap_assets.__file__).parent
_STYLE = Path(__file__).with_name("style.css")


def run_page() -> None:
    st.set_page_config("LAP Studio", str(_ASSETS / "icon.svg"), layout="wide")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    pages = st.session_state["pages"] = {
        "library": st.Page(library.show, title="Library", url_path="library", default=True),
        "review": st.Page(review.show, title="Review", url_path="review"),
    }
    page = st.navigation(list(pages.values()), position="top")
    follow_link()
    with errors_shown():
        page.run()
