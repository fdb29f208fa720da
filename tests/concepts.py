"""A stand-in for an image-text encoder, whose sentences and pictures mean exactly one thing."""

import numpy as np

from lap_core import Prompt

FIRE = Prompt("Something is on fire", "Fire")
FIGHT = Prompt("People are fighting", "Fighting")
PANIC = Prompt("People run away in panic", "Panic")

WIDTH = 32
_SENTENCES = {
    "fire": [FIRE.text, "A fire is burning"],
    "fight": [FIGHT.text],
    "panic": [PANIC.text],
    "crowd": ["A crowd of people"],
    "company": ["Two people"],
    "night": ["Surveillance footage at night"],
    "ordinary": ["An ordinary day", "An empty office"],
    "light": ["Surveillance footage in the daytime", "A room"],
    "place": [],
    "other place": [],
    "unrelated": [],
}
_AXES = dict(zip(_SENTENCES, np.eye(WIDTH, dtype=np.float32), strict=False))
_MEANINGS = {text: _AXES[name] for name, texts in _SENTENCES.items() for text in texts}


def embed(texts):
    return np.array([_MEANINGS.get(text, _AXES["unrelated"]) for text in texts])


def picture(place="place", **cosines):
    """An embedding with these cosines to the concepts. It looks fairly ordinary and well lit."""
    known = sum(v * _AXES[name] for name, v in ({"ordinary": 0.2, "light": 0.05} | cosines).items())
    return known + np.sqrt(1 - known @ known) * _AXES[place]
