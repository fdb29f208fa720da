"""An experiment's table, and the same table as JSON, CSV, Markdown and LaTeX."""

import csv
import io
import json
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

_FORMULA = re.compile(r"[\s']*[=+\-@]")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "±": r"$\pm$", "–": "--"}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "Ψ": r"$\Psi$",
}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


@dataclass(frozen=True)
class Figure:
    """One metric over several seeds, as fractions. The spread is the standard deviation."""

    mean: float | None
    spread: float | None
    values: list[float | None]
    paper: float | None = None

    @classmethod
    def over_seeds(cls, values: Sequence[float | None], paper: float | None = None) -> Figure:
        known = [value for value in values if value is not None]
        spread = statistics.stdev(known) if len(known) > 1 else None
        return cls(statistics.fmean(known) if known else None, spread, list(values), paper)

    def __str__(self) -> str:
        spread = "" if self.spread is None else f" ± {100 * self.spread:.1f}"
        return "–" if self.mean is None else f"{100 * self.mean:.1f}{spread}"


@dataclass(frozen=True)
class Row:
    labels: dict[str, str]
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def cells(self) -> list[list[str]]:
        """The header and the rows, in percent, with the paper's figure beside ours."""
        labels, names = self._columns()
        published = {
            n for row in self.rows for n, each in row.figures.items() if each.paper is not None
        }
        header = labels + [t for n in names for t in [n, f"{n} (paper)"][: 1 + (n in published)]]
        lines = [header]
        for row in self.rows:
            line = [row.labels.get(label, "") for label in labels]
            for name in names:
                figure = row.figures.get(name, Figure(None, None, []))
                line += [str(figure), str(Figure(figure.paper, None, []))][
                    : 1 + (name in published)
                ]
            lines.append(line)
        return lines

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    def to_csv(self) -> str:
        """A line per figure, as fractions, for further work."""
        labels, _ = self._columns()
        lines = (
            [
                *(row.labels.get(label, "") for label in labels),
                name,
                each.mean,
                each.spread,
                each.paper,
            ]
            for row in self.rows
            for name, each in row.figures.items()
        )
        return as_csv([[*labels, "metric", "mean", "spread", "paper"], *lines])

    def to_markdown(self) -> str:
        header, *lines = [f"| {' | '.join(map(_markdown, line))} |" for line in self.cells()]
        table = "\n".join([header, "|---" * len(self.cells()[0]) + "|", *lines])
        notes = "".join(f"- {_markdown(note)}\n" for note in self.notes)
        return f"**{_markdown(self.title)}**\n\n{table}\n\n{notes}"

    def to_latex(self) -> str:
        """Needs the booktabs package."""
        header, *lines = [" & ".join(map(_latex, line)) + r" \\" for line in self.cells()]
        labels = len(self._columns()[0])
        alignment = "l" * labels + "r" * (len(self.cells()[0]) - labels)
        caption = _latex(" ".join([f"{self.title}.", *self.notes]))
        return "\n".join([
            r"\begin{table}", r"\centering", rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *lines,
            r"\bottomrule", r"\end{tabular}", r"\end{table}", "",
        ])  # fmt: skip

    def _columns(self) -> tuple[list[str], list[str]]:
        labels = dict.fromkeys(label for row in self.rows for label in row.labels)
        return list(labels), list(dict.fromkeys(name for row in self.rows for name in row.figures))


def as_csv(lines: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: object) -> object:
        is_formula = isinstance(value, str) and _FORMULA.match(value)
        return f"'{value}" if is_formula else value

    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return file.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)
