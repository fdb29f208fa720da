"""Turns a dictionary of sentences into one of phrases, for the paper's ablation."""

import re
from dataclasses import replace

from lap_core.semantics.dictionary import Dictionary

_FILLER = re.compile(
    r"\b(a|an|the|is|are|has|have|person|people|someone|something|another|group of)\b",
    re.IGNORECASE,
)


def as_phrases(dictionary: Dictionary) -> Dictionary:
    """`Something is on fire` becomes `on fire`: articles and unspecific actors go."""
    phrases = (" ".join(_FILLER.sub("", each.text).split()).lower() for each in dictionary.prompts)
    pairs = zip(dictionary.prompts, phrases, strict=True)
    return replace(dictionary, prompts=tuple(replace(p, text=text or p.text) for p, text in pairs))
