"""The table of sentences, and the menus that fill it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import NORMAL
from lap_core.semantics.dictionary import (
    MAX_SENTENCE_CHARACTERS,
    UNCATEGORISED,
    built_in_names,
    load_dictionary,
    names_normal,
    parse_dictionary,
)
from lap_core.semantics.revisions import Sentence, sentences_of

from ...common import errors_shown
from .draft import Draft

Row = Mapping[str, Any]


def show_editor(draft: Draft) -> None:
    """The table reports all its edits so far, so the rows that it started from must stay put."""
    key = f"prompts-table-{draft.edition}"
    if key not in st.session_state:
        st.session_state["prompts-rows"] = [_row(each) for each in draft.sentences]
    rows, column = st.session_state["prompts-rows"], st.column_config
    st.container(key="prompts-editor").data_editor(
        pd.DataFrame(rows, columns=["on", "text", "category"]),
        key=key,
        on_change=_take_edits,
        args=(draft, rows, key),
        num_rows="dynamic",
        hide_index=True,
        height=560,
        placeholder="",
        column_config={
            "on": column.CheckboxColumn(
                "On", width=55, default=True, help="A prompt that is off is kept, but not used."
            ),
            "text": column.TextColumn("Sentence", max_chars=MAX_SENTENCE_CHARACTERS),
            "category": column.TextColumn("Category", width=110, default=UNCATEGORISED),
        },
    )
    st.caption(
        "Double-click to edit. To delete, tick rows at the left edge and press Delete. Sentences "
        f"of the category *{NORMAL}* say what must not raise an event, and are always on."
    )


def choose_category(draft: Draft, key: str) -> str | None:
    """Draw a menu of categories, and return the chosen one, or None for normal."""
    known = dict.fromkeys([UNCATEGORISED, *(each.category or NORMAL for each in draft.sentences)])
    chosen = st.selectbox("Category", known | {NORMAL: None}, accept_new_options=True, key=key)
    return _category(chosen)


def paste_menu(draft: Draft) -> None:
    """The form is emptied only once its text has been taken."""
    key = f"prompts-paste-{st.session_state.setdefault('prompts-pastes', 0)}"
    with st.popover("Paste many", icon=":material/content_paste:"), errors_shown():
        with st.form("prompts-paste", border=False, width=420):
            text = st.text_area("One sentence per line", height=180, key=key)
            category = choose_category(draft, "prompts-paste-category")
            is_submitted = st.form_submit_button("Add them", type="primary")
        if is_submitted and text.strip():
            pasted = parse_dictionary(text.encode(), "pasted.txt")
            draft.add(
                replace(each, category=category) if each.category == UNCATEGORISED else each
                for each in sentences_of(pasted)
            )
            st.session_state["prompts-pastes"] += 1
            st.rerun()


def import_menu(draft: Draft) -> None:
    with st.popover("Import", icon=":material/upload:"), errors_shown():
        with st.form("prompts-import", clear_on_submit=True, border=False, width=420):
            name = st.selectbox("A built-in dictionary", built_in_names(), index=None)
            file = st.file_uploader(
                "Or a file: YAML, or a sentence per line", ["yaml", "yml", "txt"], max_upload_size=2
            )
            with st.container(horizontal=True):
                replaces = st.form_submit_button("Start from it", type="primary")
                adds = st.form_submit_button("Add its sentences")
        if (replaces or adds) and (name or file):
            chosen = (
                parse_dictionary(file.getvalue(), file.name) if file else load_dictionary(str(name))
            )
            if replaces:
                draft.replace_with(chosen)
            else:
                draft.add(sentences_of(chosen))


def _take_edits(draft: Draft, rows: Sequence[Row], key: str) -> None:
    edits = st.session_state[key]
    changed = {int(number): values for number, values in edits["edited_rows"].items()}
    kept = (
        {**row, **changed.get(number, {})}
        for number, row in enumerate(rows)
        if number not in edits["deleted_rows"]
    )
    draft.take([_sentence(row) for row in (*kept, *edits["added_rows"])])


def _row(sentence: Sentence) -> Row:
    return {"on": sentence.is_on, "text": sentence.text, "category": sentence.category or NORMAL}


def _sentence(row: Row) -> Sentence:
    category = _category(row.get("category"))
    is_on = category is None or row.get("on") is not False
    return Sentence(" ".join((row.get("text") or "").split()), category, is_on)


def _category(typed: str | None) -> str | None:
    name = " ".join((typed or "").split()) or UNCATEGORISED
    return None if names_normal(name) else name
