import re
import shlex

import pytest
from typer.main import get_command

import lap_core
from lap_core.cli import app
from lap_core.datasets.synthetic import plan_clips, write_clip, write_labels
from lap_core.semantics.dictionary import parse_dictionary
from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
COMMANDS = [
    line
    for page in PAGES
    for line in re.findall(r"^    lap (?!.*[\[{]\").*", page.read_text("utf-8"), re.MULTILINE)
]


def example(page, language):
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_every_command_line_in_the_manual_parses():
    assert len(COMMANDS) > 15
    for line in COMMANDS:
        command, words = get_command(app), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("lap", words)  # raises on an unknown or a missing option


def test_the_example_dictionary_reads():
    dictionary = parse_dictionary(example("prompts.md", "yaml").encode(), "example.yaml")

    assert (len(dictionary.prompts), len(dictionary.normal)) == (3, 1)


@pytest.mark.slow
def test_the_python_example_runs(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips = [*plan_clips()[:2], *plan_clips()[8:10]]
    write_labels(clips, tmp_path / "my-footage")
    for clip in clips:
        write_clip(clip, tmp_path / "my-footage")

    exec(example("reference.md", "python"), {})

    assert (
        lap_core.evaluate(lap_core.Workspace("my-workspace"), "park", model="first").metrics.auc > 0
    )
