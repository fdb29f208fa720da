"""Loads a researcher's own head or loss, named `module:name` in a recipe."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from lap_core.errors import LapError

_loaded: dict[str, bytes] = {}  # each plug-in file as it was when it last ran


def look_for_plugins_in(folder: Path) -> None:
    """Last on the path, so that a file there cannot stand in for an installed module."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        importlib.invalidate_caches()


def load_plugin(name: str) -> Any:
    module, _, attribute = name.partition(":")
    try:
        return getattr(_current(module), attribute)
    except Exception as error:  # importing runs the researcher's code, which may raise anything
        raise LapError(
            f"Cannot load '{name}': {type(error).__name__}: {error}. Write module:name, and put "
            "the module beside the recipe, in the current folder or on PYTHONPATH."
        ) from error


def plugin_versions(names: Sequence[str]) -> dict[str, str]:
    """A hash of the file that defines each plug-in."""
    sources = {name: Path(inspect.getfile(load_plugin(name))).read_bytes() for name in names}
    return {name: hashlib.sha256(source).hexdigest()[:16] for name, source in sources.items()}


def _current(name: str) -> ModuleType:
    """A notebook or a worker outlives edits, and must not run old code under the new hash."""
    module = importlib.import_module(name)
    if file := getattr(module, "__file__", None):
        source = Path(file).read_bytes()
        if _loaded.setdefault(file, source) != source:
            module = importlib.reload(module)
            _loaded[file] = source
    return module
