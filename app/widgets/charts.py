"""What every Plotly chart shares."""

import html

import streamlit as st
from plotly.graph_objects import Figure

# These read well on the light theme and on the dark one.
TEAL, ORANGE, GREY = "#1996a1", "#e8590c", "#8c9aa7"
_COLOURS = [TEAL, ORANGE, "#7c6fe0", "#d6a419", "#d6569b", "#4f9d4a", "#4a8fe0", GREY]


def show_chart(figure: Figure, key: str | None = None) -> None:
    """The figure's own height, margins and legend take precedence."""
    defaults = {
        "height": 300,
        "colorway": _COLOURS,
        "margin": {"l": 0, "r": 8, "t": 28, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    own = figure.layout.to_plotly_json()
    if missing := {name: value for name, value in defaults.items() if name not in own}:
        figure.update_layout(missing)
    st.plotly_chart(figure, key=key, config={"displayModeBar": False, "showTips": False})


def chart_text(text: str) -> str:
    """Text that Plotly shows as it is: no tag, formula or hover template."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")
