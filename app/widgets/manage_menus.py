"""The popovers that rename a thing, and that remove one after saying what will be lost."""

from collections.abc import Callable

import streamlit as st

from ..common import errors_shown, plain


def rename_menu(label: str, name: str, rename: Callable[[str], None], key: str) -> None:
    """Draw the popover that renames a thing.

    `key` names the thing, so that the popover closes when it has done its work.
    """
    key = f"rename-{key}-{hash(name)}"
    with st.popover(label, key=key), st.form(f"{key}-form", border=False), errors_shown():
        new_name = st.text_input("New name", name, key=f"{key}-name")
        if st.form_submit_button("Save the name", type="primary"):
            rename(new_name.strip())
            st.rerun()


def remove_menu(label: str, what: str, effects: str, remove: Callable[[], None], key: str) -> None:
    with st.popover(label, key=f"remove-{key}"), errors_shown():
        st.markdown(f"**Remove {plain(what)}?**", width=340)
        st.caption(f"{effects} This cannot be undone.", width=340)
        if st.button("Yes, remove", type="primary", icon=":material/delete:", key=f"sure-{key}"):
            remove()
            st.rerun()
