"""Prompt dictionaries, and the files in which people write them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import lap_prompts
import yaml

from lap_core.errors import LapError
from lap_core.files import compose_yaml, decode_text, is_null, read_text, yaml_error

MAX_SENTENCES = 2_000
MAX_SENTENCE_CHARACTERS = 300
MAX_FILE_MB = 2
UNCATEGORISED = "Anomaly"

_BUILT_IN = Path(lap_prompts.__file__).parent
_NORMAL_KEYS = {"normal", "normals"}
_ANOMALY_KEYS = {"anomalies", "anomaly", "abnormal"}
_OFF_KEY = "switched off"
_SECTION_LINE = re.compile(
    rf"(?im)^({'|'.join(_NORMAL_KEYS | _ANOMALY_KEYS)}) *:[ \t]*(\[.*|#.*)?$"
)
_NUMBER_SIGN = re.compile(r" +#[0-9]")  # as in "Gate #3 is open"
_BULLET = re.compile(r"^(?:[-*•]|[0-9]{1,4}[.)])\s+")
_COMMENT_OR_RULE = re.compile(r"#|```|[-=_*]+$")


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
        if any(isinstance(each, str) for each in (self.normal, *self.prompts, *self.off)):
            raise LapError(
                f"The dictionary '{self.name}' needs a tuple of `Prompt`s, and a tuple of normal "
                "sentences. A single one needs a comma after it, as in ('Cars are parked',)."
            )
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
        for text in (*sentences, *(prompt.category for prompt in (*self.prompts, *self.off))):
            if problem := _too_long(text):
                raise LapError(f"In '{self.name}', {problem}.")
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


def names_normal(category: str) -> bool:
    """Whether a typed category is the one of normal sentences, as `Normal.` is."""
    return category.strip(" .,;:!").casefold() in _NORMAL_KEYS


def _too_long(text: str) -> str | None:
    if len(text) <= MAX_SENTENCE_CHARACTERS:
        return None
    return (
        f"'{text[:40]}…' has {len(text):,} characters, and the limit is "
        f"{MAX_SENTENCE_CHARACTERS}. Shorten or split it"
    )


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


@cache
def normal_look_alikes() -> tuple[str, ...]:
    """Harmless sights that look like some prompt in a picture, though no caption would say so."""
    return tuple((_BUILT_IN / "normal-look-alikes.txt").read_text("utf-8").splitlines())


def load_dictionary(source: str | Path) -> Dictionary:
    """Read a YAML or text file, or the built-in dictionary of that name."""
    path = Path(source).expanduser()
    if not path.is_file() and str(source) in built_in_names():
        path = _BUILT_IN / f"{source}.yaml"
    if not path.exists() or path.is_dir():
        raise LapError(
            f"Cannot read the dictionary {source}: there is no such file. Give a file, or one of "
            f"{', '.join(built_in_names())}."
        )
    return _from_text(read_text(path, MAX_FILE_MB), path.name)


def parse_dictionary(data: bytes, file_name: str) -> Dictionary:
    """A sentence that is repeated counts once, under its first category."""
    return _from_text(decode_text(data, file_name, MAX_FILE_MB), file_name)


def _from_text(text: str, file_name: str) -> Dictionary:
    name, suffix = Path(file_name).stem, Path(file_name).suffix.lower()
    # Notepad saves YAML as .txt, and its normal sentences must not become anomalies.
    if suffix in {".yaml", ".yml"} or _SECTION_LINE.search(text):
        reader = _YamlReader(file_name, text)
        return build_dictionary(name, list(reader.read()), reader.off)
    return build_dictionary(name, _read_lines(text, file_name))


def _read_lines(text: str, file_name: str) -> Iterator[tuple[str, str | None]]:
    """A line that ends in a colon is a heading, and names the category of those below."""
    category: str | None = UNCATEGORISED
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := " ".join(line.split())) or _COMMENT_OR_RULE.match(line):
            continue
        line = _BULLET.sub("", line)
        if quoted := re.fullmatch(r'"((?:[^"]|"")*+)"', line):  # as a spreadsheet saves a cell
            line = quoted[1].replace('""', '"')
        if problem := _too_long(line):
            raise LapError(f"{file_name}, line {number}: {problem}.")
        heading, colon, sentence = (part.strip() for part in line.partition(":"))
        is_normal = colon and names_normal(heading)
        if colon and not sentence:
            category = None if is_normal else heading
        else:
            yield (sentence, None) if is_normal else (line, category)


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
    text: str
    off: list[tuple[str, str | None]] = field(default_factory=list)

    def read(self) -> Iterator[tuple[str, str | None]]:
        """Each sentence with its category, which is None for a normal one."""
        for document in compose_yaml(self.text, self.file_name):
            yield from self._walk(document, UNCATEGORISED, depth=0)

    def _walk(
        self, node: yaml.Node, category: str | None, depth: int
    ) -> Iterator[tuple[str, str | None]]:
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
            yield self._sentence(item), category

    def _sentence(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._error(node, "expected a sentence. Put one that has a colon in quotes")
        if not node.style and node.end_mark.line > node.start_mark.line:
            raise self._error(node, "start each sentence on a line with '- '")
        if not node.style and _NUMBER_SIGN.match(self.text, node.end_mark.index):
            raise self._error(
                node, f"'#' would end the sentence at '{node.value}'. Put all of it in quotes"
            )
        if problem := _too_long(" ".join(node.value.split())):
            raise self._error(node, problem)
        return "" if is_null(node) else str(node.value)

    def _check_sections(self, node: yaml.MappingNode) -> None:
        for key, _ in node.value:
            if _key(key) not in {*_ANOMALY_KEYS, *_NORMAL_KEYS, _OFF_KEY}:
                raise self._error(
                    key,
                    f"'{key.value}' is not a section. Indent a category under 'anomalies:'",
                )

    def _error(self, node: yaml.Node, problem: str) -> LapError:
        return yaml_error(self.file_name, node.start_mark, problem)


def _key(node: yaml.Node) -> str:
    return str(node.value).strip().casefold()
