"""Reads the JSON files that come with a dataset."""

import json
from collections import Counter
from pathlib import Path

from lap_core.errors import LapError
from lap_core.files import read_text

MAX_JSON_MB = 100


def read_json(path: Path) -> dict[str, object]:
    """The file's one object. All numbers are floats, and a repeated key is refused, not lost."""

    def as_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(document := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise LapError(f"{path} has the key '{key}' more than once. Keep one of them.")
        return document

    try:
        text = read_text(path, MAX_JSON_MB)
        document = json.loads(text, object_pairs_hook=as_object, parse_int=float)
    except json.JSONDecodeError as error:
        raise LapError(f"{path}, line {error.lineno}: {error.msg}. It must be JSON.") from error
    except RecursionError:
        raise LapError(f"{path} is nested too deeply. It must hold one flat object.") from None
    if not isinstance(document, dict):
        raise LapError(f"{path} must hold a JSON object, not a {type(document).__name__}.")
    return document
