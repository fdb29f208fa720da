"""The rule for every stored result: it records what it rests on, and holds until that changes."""

import hashlib
import json
from collections.abc import Mapping


def fingerprint(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


type Inputs = Mapping[str, str]  # a fingerprint of each thing, by what a page calls it
RELEASE = "release of LAP Studio"


def changed_since(recorded: Inputs | None, present: Inputs) -> list[str]:
    """What is no longer as a result recorded it. A result of release 0.1 recorded nothing."""
    if recorded is None:
        return [RELEASE]
    return [name for name, version in present.items() if recorded.get(name) != version]
