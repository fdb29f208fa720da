"""Prompt dictionaries, and the files in which people write them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import lap_prompts
import yaml

from lap_core.errors import LapError
from lap_core.files import decode_text

MAX_SENTENCES = 2_000
MAX_SENTENCE_CHARACTERS = 300
MAX_FILE_BYTES = 2_000_000
UNCATEGORISED = "Anomaly"

_BUILT_IN = Path(lap_prompts.__file__).parent
_NORMAL_KEYS = {"normal", "normals"}
_ANOMALY_KEYS = {"anomalies", "anomaly", "abnormal"}
_OFF_KEY = "switched off"
_SECTION_LINE = re.compile(rf"(?im)^({'|'.join(_NORMAL_KEYS | _ANOMALY_KEYS)}) *:\s*?$")
_YAML_NULLS = {"~", "null", "Null", "NULL"}


@dataclass(frozen=True)
class Prompt:
    text: str
    category: str = UNCATEGORISED


@dataclass(frozen=True)
class Dictionary:
    """Sentences for what to find, and for what is normal and must not be mistaken for it."""

    name: str
    prompts: tuple[Prompt, ...]
    normal: tuple[str, ...] = ()
    off: tuple[Prompt, ...] = ()  # kept, but not used

    def __post_init__(self) -> None:
        if not self.prompts:
            raise LapError(
                f"The dictionary '{self.name}' is empty. Add a sentence for what to find, such as "
                "'Something is on fire'."
            )
        sentences = [*self.texts, *self.normal, *(prompt.text for prompt in self.off)]
        if len(sentences) > MAX_SENTENCES:
            raise LapError(
                f"The dictionary '{self.name}' has {len(sentences):,} sentences, and the limit is "
                f"{MAX_SENTENCES:,}. Split it in two."
            )
        if len(longest := max(sentences, key=len)) > MAX_SENTENCE_CHARACTERS:
            raise LapError(
                f"In '{self.name}', the sentence '{longest[:40]}…' has {len(longest):,} "
                f"characters, and the limit is {MAX_SENTENCE_CHARACTERS}. Shorten or split it."
            )
        if any(p.category.casefold() in _NORMAL_KEYS for p in (*self.prompts, *self.off)):
            raise LapError(f"In '{self.name}', 'normal' cannot be the category of an anomaly.")
        if both := {text.casefold() for text in self.texts} & set(map(str.casefold, self.normal)):
            raise LapError(
                f"In '{self.name}', '{min(both)}' is both an anomaly and normal. Keep one of them."
            )

    @property
    def texts(self) -> list[str]:
        return [prompt.text for prompt in self.prompts]

    @cached_property
    def version(self) -> str:
        """Names the content, whatever the file was called or looked like."""
        return hashlib.sha256(self.to_yaml().encode()).hexdigest()[:12]

    def to_yaml(self) -> str:
        document = {"anomalies": _by_category(self.prompts), "normal": list(self.normal)}
        document |= {_OFF_KEY: _by_category(self.off)} if self.off else {}
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=1_000)


def _by_category(prompts: tuple[Prompt, ...]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for prompt in prompts:
        grouped.setdefault(prompt.category, []).append(prompt.text)
    return grouped


def built_in_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


@cache
def normal_reference() -> tuple[str, ...]:
    """Everyday scenes, which a frame must match worse than a prompt to count as a match."""
    return tuple((_BUILT_IN / "normal-reference.txt").read_text("utf-8").splitlines())


def load_dictionary(source: str | Path) -> Dictionary:
    """Read a YAML or text file, or the built-in dictionary of that name."""
    path = Path(source).expanduser()
    if not path.is_file() and str(source) in built_in_names():
        path = _BUILT_IN / f"{source}.yaml"
    try:
        with path.open("rb") as file:
            return parse_dictionary(file.read(MAX_FILE_BYTES + 1), path.name)
    except OSError as error:
        raise LapError(
            f"Cannot read the dictionary {source}: {error.strerror}. Give a file, or one of "
            f"{', '.join(built_in_names())}."
        ) from error


def parse_dictionary(data: bytes, file_name: str) -> Dictionary:
    """A sentence that is repeated counts once, under its first category."""
    if len(data) > MAX_FILE_BYTES:
        raise LapError(f"{file_name} is over {MAX_FILE_BYTES // 10**6} MB: too large for prompts.")
    text = decode_text(data, file_name)
    # Notepad saves YAML as .txt, and its normal sentences must not become anomalies.
    if Path(file_name).suffix.lower() in {".yaml", ".yml"} or _SECTION_LINE.search(text):
        reader = _YamlReader(file_name)
        entries, off = list(reader.read(text)), reader.off
    else:
        lines = (re.sub(r"^[-*•]\s+", "", line.strip()) for line in text.splitlines())
        entries, off = [(line, UNCATEGORISED) for line in lines if not line.startswith("#")], []
    return build_dictionary(Path(file_name).stem, entries, off)


def build_dictionary(
    name: str, entries: Iterable[tuple[str, str | None]], off: Iterable[tuple[str, str | None]] = ()
) -> Dictionary:
    """From sentences with their category, which is None for a normal one."""
    prompts, normal = _sort_out(entries)
    unused = tuple(prompt for key, prompt in _sort_out(off)[0].items() if key not in prompts)
    return Dictionary(name, tuple(prompts.values()), tuple(normal.values()), unused)


def _sort_out(
    entries: Iterable[tuple[str, str | None]],
) -> tuple[dict[str, Prompt], dict[str, str]]:
    prompts: dict[str, Prompt] = {}
    normal: dict[str, str] = {}
    for sentence, category in entries:
        if sentence := " ".join(sentence.split()):
            if category is None:
                normal.setdefault(sentence.casefold(), sentence)
            else:
                prompts.setdefault(
                    sentence.casefold(),
                    Prompt(sentence, " ".join(category.split()) or UNCATEGORISED),
                )
    return prompts, normal


@dataclass(frozen=True)
class _YamlReader:
    """Walks nodes instead of loading values: `No` stays text, and a repeated key loses nothing."""

    file_name: str
    off: list[tuple[str, str | None]] = field(default_factory=list)
    _seen: set[tuple[yaml.Node, bool]] = field(default_factory=set)

    def read(self, text: str) -> Iterator[tuple[str, str | None]]:
        """Each sentence with its category, which is None for a normal one."""
        try:
            for document in yaml.compose_all(text, yaml.BaseLoader):
                yield from self._walk(document, UNCATEGORISED, depth=0)
        except yaml.MarkedYAMLError as error:
            raise self._error(
                error.problem_mark, f"{error.problem}. Indent with spaces, and close every quote"
            ) from error
        except (yaml.YAMLError, RecursionError) as error:
            raise LapError(f"{self.file_name} is not a YAML file: {error}") from error

    def _walk(
        self, node: yaml.Node, category: str | None, depth: int
    ) -> Iterator[tuple[str, str | None]]:
        if (node, category is None) in self._seen:  # aliases could repeat it billions of times
            return
        self._seen.add((node, category is None))
        if isinstance(node, yaml.MappingNode) and depth < 2:
            if depth == 0 and {_key(key) for key, _ in node.value} & _ANOMALY_KEYS:
                self._check_sections(node)
            for key, value in node.value:
                if depth == 0 and _key(key) == _OFF_KEY:
                    self.off.extend(self._walk(value, UNCATEGORISED, depth + 1))
                elif category is None or _key(key) in _NORMAL_KEYS:
                    yield from self._walk(value, None, depth + 1)
                else:
                    is_section = depth == 0 and _key(key) in _ANOMALY_KEYS
                    name = UNCATEGORISED if is_section else " ".join(str(key.value).split())
                    yield from self._walk(value, name, depth + 1)
            return
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(item, yaml.ScalarNode):
                raise self._error(
                    item.start_mark, "expected a sentence. Put one that has a colon in quotes"
                )
            if not item.style and item.end_mark.line > item.start_mark.line:
                raise self._error(item.start_mark, "start each sentence on a line with '- '")
            if item.style or item.value not in _YAML_NULLS:
                yield item.value, category

    def _check_sections(self, node: yaml.MappingNode) -> None:
        for key, _ in node.value:
            if _key(key) not in {*_ANOMALY_KEYS, *_NORMAL_KEYS, _OFF_KEY}:
                raise self._error(
                    key.start_mark,
                    f"'{key.value}' is not a section. Indent a category under 'anomalies:'",
                )

    def _error(self, mark: yaml.Mark | None, problem: str) -> LapError:
        return LapError(f"{self.file_name}, line {mark.line + 1 if mark else 1}: {problem}.")


def _key(node: yaml.Node) -> str:
    return str(node.value).strip().casefold()
