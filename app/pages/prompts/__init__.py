"""Prompts: are my sentences any good?"""

from collections.abc import Sequence

import streamlit as st

from lap_core.errors import LapError
from lap_core.library.catalogue import current_dictionary
from lap_core.library.prompt_edits import save_edits
from lap_core.semantics.revisions import difference, overruled
from lap_core.wording import counted

from ...common import errors_shown, plain, workspace
from ...widgets.live_library import library
from ...widgets.normal_only import say_where_prompts_do_not_score
from .advice import show_health, show_suggestions
from .draft import Draft, notify
from .editor import import_menu, paste_menu, show_editor
from .preview import show_preview
from .versions import show_difference, show_versions


def show() -> None:
    draft, snapshot = Draft.of_this_tab(), library()
    _toolbar(draft)
    with st.container(key="prompts-status"), errors_shown():
        _status(draft)
        say_where_prompts_do_not_score()
    sentences, health, suggestions, versions = st.tabs(
        ["Sentences", "Health", "Suggestions", "Versions"], key="prompts-tab", on_change="rerun"
    )
    if sentences.open:
        editor, preview = sentences.columns([5, 6], gap="medium")
        with editor:
            show_editor(draft)
        with preview:
            show_preview(draft, snapshot)
    elif health.open:
        with health:
            show_health(draft, snapshot)
    elif suggestions.open:
        with suggestions:
            show_suggestions(draft, snapshot)
    else:
        with versions:
            show_versions(snapshot)


def _toolbar(draft: Draft) -> None:
    saved = current_dictionary(workspace())
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Prompts", width="stretch")
        paste_menu(draft)
        import_menu(draft)
        st.download_button(
            "Export",
            saved.to_yaml(),
            f"{saved.name}.yaml",
            "application/yaml",
            help="The saved version, as YAML.",
            icon=":material/download:",
            on_click="ignore",
        )
        st.button("Discard", disabled=not draft.is_edited, on_click=draft.start_over)
        st.button(
            "Save",
            key="prompts-save",
            type="primary",
            disabled=not draft.is_edited,
            on_click=_save,
            args=(draft,),
        )


def _status(draft: Draft) -> None:
    if notice := st.session_state.pop("prompts-notice", None):
        st.warning(plain(notice), icon=":material/warning:")
    base = draft.base
    if not draft.is_edited:
        prompts, normal = counted(len(base.prompts), "prompt"), len(base.normal)
        sizes = f"{prompts} and {counted(normal, 'normal sentence')}"
        st.caption(f"Saved and in use: {plain(base.name)}, with {sizes}.")
        return
    changes = difference(base, draft.dictionary())
    with st.expander(f":orange[{counted(len(changes), 'unsaved change')}]", type="compact"):
        show_difference(changes)
    if (saved := current_dictionary(workspace())).version != base.version:
        lost = overruled(draft.dictionary(), base, saved)
        outcome = f"Saving puts yours in place of theirs in {_quoted(lost)}, and keeps the rest."
        outcome = outcome if lost else "Saving keeps both sets of edits."
        st.info(plain(f"The dictionary has been saved elsewhere meanwhile. {outcome}"))


def _save(draft: Draft) -> None:
    try:
        mine, base = draft.dictionary(), draft.base
        theirs = save_edits(workspace(), mine, base)
    except LapError as error:
        notify(f"Not saved: {error}")
        return
    draft.start_over()
    st.session_state["prompts-saves"] = st.session_state.get("prompts-saves", 0) + 1
    if changes := difference(base, theirs):
        lost = overruled(mine, base, theirs)
        notify(
            f"The dictionary was saved elsewhere while you edited it, with "
            f"{counted(len(changes), 'change')}. Yours were saved on top"
            f"{f', and overrule theirs in {_quoted(lost)}' if lost else ''}; Versions shows both."
        )


def _quoted(sentences: Sequence[str]) -> str:
    return ", ".join(f"'{text}'" for text in sentences)
