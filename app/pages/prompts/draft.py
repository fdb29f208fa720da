"""A tab's unsaved edits to the dictionary. They outlast the page, a reload and a restart."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from lap_core.datasets.annotation import NORMAL
from lap_core.library.catalogue import current_dictionary
from lap_core.library.drafts import StoredDraft, adopt_draft, keep_draft
from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.revisions import (
    Sentence,
    from_sentences,
    sentences_of,
    sort_out_new,
    with_sentences,
)
from lap_core.wording import counted

from ...common import workspace


@dataclass
class Draft:
    base: Dictionary  # the saved version that the edits started from
    name: str = ""
    sentences: list[Sentence] = field(default_factory=list)
    edition: int = 0  # rises when the table has to start afresh

    @classmethod
    def of_this_tab(cls) -> Draft:
        """Give this tab's draft. One without edits follows what is saved, from any tab."""
        saved = current_dictionary(workspace())
        if "prompts-draft" not in st.session_state:
            st.session_state["prompts-draft"] = fresh = cls(saved)
            fresh.start_over()
            if left := adopt_draft(workspace(), _tab(), runtime.get_instance().is_active_session):
                fresh.base, fresh.name, fresh.sentences = left.base, left.name, left.sentences
                notify("These unsaved edits were left in a tab that has been closed or reloaded.")
        draft: Draft = st.session_state["prompts-draft"]
        if draft.base != saved and not draft.is_edited:
            draft.start_over()
        return draft

    @property
    def is_edited(self) -> bool:
        return {each for each in self.sentences if each.key} != set(sentences_of(self.base))

    def dictionary(self, *more: Sentence) -> Dictionary:
        return from_sentences(self.name, [*self.sentences, *more])

    def start_over(self) -> None:
        self.base = current_dictionary(workspace())
        self.replace_with(self.base)

    def replace_with(self, dictionary: Dictionary) -> None:
        self.name = dictionary.name
        self.take(sentences_of(dictionary))
        self.edition += 1

    def put(self, sentences: Iterable[Sentence]) -> None:
        """Put each in the place of the same sentence, or else last."""
        self.take(with_sentences(self.sentences, sentences))
        self.edition += 1

    def add(self, sentences: Iterable[Sentence]) -> None:
        """Add those that are new. One that is there already keeps its category and its switch."""
        new, known = sort_out_new(self.sentences, sentences)
        self.put(new)
        if known:
            first = known[0]
            state = f"{first.category or NORMAL}{'' if first.is_on else ', switched off'}"
            others = f" and {counted(len(known) - 1, 'other')}" if known[1:] else ""
            notify(f"There already, and left unchanged: '{first.text}' ({state}){others}.")

    def take(self, sentences: list[Sentence]) -> None:
        """Make these the draft's sentences, and keep them on disk while they are unsaved."""
        self.sentences = sentences
        stored = StoredDraft(base=self.base, name=self.name, sentences=sentences)
        try:
            keep_draft(workspace(), _tab(), stored if self.is_edited else None)
        except OSError as error:
            notify(
                f"A reload would lose these edits, since they cannot be stored: {error.strerror}."
            )


def notify(message: str) -> None:
    """Leave a message for the page to show above the sentences."""
    st.session_state["prompts-notice"] = message


def _tab() -> str:
    context = get_script_run_ctx()
    assert context
    return context.session_id
