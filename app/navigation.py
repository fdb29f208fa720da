"""The frame around every page."""

from pathlib import Path

import lap_assets
import streamlit as st

from .common import errors_shown, follow_link
from .pages import evaluate, events, library, prompts, pseudo_labels, review, train

_ASSETS = Path(lap_assets.__file__).parent
_STYLE = Path(__file__).with_name("style.css")


def run_page() -> None:
    st.set_page_config("LAP Studio", str(_ASSETS / "icon.svg"), layout="wide")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    pages = st.session_state["pages"] = {
        "library": st.Page(library.show, title="Library", url_path="library", default=True),
        "review": st.Page(review.show, title="Review", url_path="review"),
        "events": st.Page(events.show, title="Events", url_path="events"),
        "prompts": st.Page(prompts.show, title="Prompts", url_path="prompts"),
        "pseudo-labels": st.Page(
            pseudo_labels.show, title="Pseudo labels", url_path="pseudo-labels"
        ),
        "train": st.Page(train.show, title="Train", url_path="train"),
        "evaluate": st.Page(evaluate.show, title="Evaluate", url_path="evaluate"),
    }
    page = st.navigation(list(pages.values()), position="top")
    follow_link()
    with errors_shown():
        page.run()
