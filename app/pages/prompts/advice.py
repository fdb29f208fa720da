"""Which prompts earn their place, and which are missing."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache, partial

import pandas as pd
import streamlit as st

from lap_core.datasets.annotation import TRAIN, categories
from lap_core.library.curation import Health, Suggestion, Verdict, prompt_health, suggest_prompts
from lap_core.library.snapshot import Snapshot
from lap_core.semantics.dictionary import UNCATEGORISED, Dictionary
from lap_core.semantics.revisions import Sentence
from lap_core.wording import counted

from ...common import workspace
from ...viewer.moments import Action, Moment, show_moments
from ...widgets.live_library import choose_dataset
from .draft import Draft
from .preview import try_sentence

_WORST_FIRST = [Verdict.FIRES_ON_NORMAL, Verdict.NEVER_MATCHES, Verdict.USEFUL]


def show_health(draft: Draft, snapshot: Snapshot) -> None:
    def switch() -> None:
        prompt = report[st.session_state["health-switch"].row].prompt
        saved = Sentence(prompt.text, prompt.category)  # for one that the draft has deleted
        sentence = next((each for each in draft.sentences if each.key == saved.key), saved)
        draft.put([replace(sentence, is_on=prompt.text not in in_use)])

    def preview() -> None:
        _open_preview(report[st.session_state["health-preview"].row].prompt.text)

    dataset = choose_dataset(snapshot, "prompts-dataset", splits={TRAIN, None})
    with st.spinner("Judging the prompts…"):
        report = _health(snapshot, dataset, draft.base) if dataset else []
    if not report:
        st.info("Prompts are judged on training and unlabelled footage, and there is none yet.")
        return
    verdicts = Counter(each.verdict for each in report)
    st.caption(
        " · ".join(f"{verdict.capitalize()}: {verdicts[verdict]}" for verdict in _WORST_FIRST)
        + ". The saved prompts are judged, and test videos have no say. One that never matches "
        "may describe something that has not happened yet."
    )
    column, in_use = st.column_config, {each.text for each in draft.sentences if each.is_on}
    st.dataframe(
        pd.DataFrame([_health_row(each, each.prompt.text in in_use) for each in report]),
        hide_index=True,
        height=min(15, len(report)) * 35 + 38,
        placeholder="–",
        column_config={
            "Prompt": column.ButtonColumn(
                type="tertiary", alignment="left", on_click=preview, key="health-preview"
            ),
            "Wins": column.NumberColumn(
                format="%.1f%%",
                help="Of the moments that match any prompt, those that it fits best.",
            ),
            "Separates (AUC)": column.NumberColumn(
                format="%.2f", help="Abnormal from normal videos: 0.5 is chance, and 1 is perfect."
            ),
            "On normal": column.NumberColumn(
                format="%.0f%%", help="The normal videos in which its match (Ψ) passes 0.5."
            ),
            "switch": column.ButtonColumn("", width=100, on_click=switch, key="health-switch"),
        },
    )


def show_suggestions(draft: Draft, snapshot: Snapshot) -> None:
    dataset = choose_dataset(snapshot, "prompts-dataset", splits={TRAIN, None})
    with st.spinner("Reading the captions…"):
        suggestions = _suggestions(snapshot, dataset, draft.base) if dataset else []
    if not suggestions:
        st.info(
            "Suggestions come from captions of abnormal training videos that no prompt covers, "
            "and this dataset has none. Label and caption videos in the library."
        )
        return
    st.caption(
        "Captions that abnormal training videos share, normal ones lack, and no prompt covers."
    )
    show_moments("suggestions", [_suggested(each, draft) for each in suggestions], "captions")


def _suggested(suggestion: Suggestion, draft: Draft) -> Moment:
    category = next(iter(categories(suggestion.video.label)), UNCATEGORISED)
    sentence = Sentence(suggestion.text, category)
    is_present = any(each.key == sentence.key for each in draft.sentences)
    actions = [
        Action("Added", None) if is_present else Action("Add", partial(draft.add, [sentence])),
        Action("Try or reword", partial(_open_preview, suggestion.text)),
    ]
    note = f"{category} · in {counted(suggestion.videos, 'abnormal video')}"
    return Moment(suggestion.video, suggestion.frame, suggestion.start_s, note, actions)


def _health_row(health: Health, is_on: bool) -> dict[str, object]:
    return {
        "Prompt": health.prompt.text,
        "Verdict": health.verdict.value,
        "Wins": 100 * health.wins,
        "Separates (AUC)": health.auc,
        "On normal": health.on_normal and 100 * health.on_normal,
        "Nearly the same as": "; ".join(health.duplicates) or None,
        "switch": "Switch off" if is_on else "Switch on",
    }


def _open_preview(text: str) -> None:
    try_sentence(text)
    st.session_state["prompts-tab"] = "Sentences"


@lru_cache(maxsize=4)
def _health(snapshot: Snapshot, dataset: str, dictionary: Dictionary) -> list[Health]:
    report = prompt_health(workspace(), snapshot.of_dataset(dataset), dictionary)
    return sorted(report, key=lambda each: (_WORST_FIRST.index(each.verdict), -each.wins))


@lru_cache(maxsize=4)
def _suggestions(snapshot: Snapshot, dataset: str, dictionary: Dictionary) -> list[Suggestion]:
    return suggest_prompts(workspace(), snapshot.of_dataset(dataset), dictionary)
