"""A tab's unsaved edits to the dictionary. They live in its session, so they outlast the page."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import streamlit as st

from lap_core.semantics.dictionary import Dictionary
from lap_core.semantics.revisions import Sentence, from_sentences, sentences_of, with_sentences
from lap_core.workspace.dictionaries import current_dictionary

from .common import workspace


@dataclass
class Draft:
    base: Dictionary  # the saved version that the edits started from
    name: str = ""
    sentences: list[Sentence] = field(default_factory=list)
    edition: int = 0  # rises when the table has to start afresh

    @classmethod
    def of_this_tab(cls) -> Draft:
        """A draft without edits follows what is saved, from whichever tab."""
        saved = current_dictionary(workspace())
        if "prompts-draft" not in st.session_state:
            st.session_state["prompts-draft"] = fresh = cls(saved)
            fresh.start_over()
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
        self.name, self.sentences = dictionary.name, sentences_of(dictionary)
        self.edition += 1

    def put(self, sentences: Iterable[Sentence]) -> None:
        self.sentences = with_sentences(self.sentences, sentences)
        self.edition += 1
