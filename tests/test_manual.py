import re
import shlex
import shutil
from itertools import product

import numpy as np
import pytest
from typer.main import get_command

import lap_core
from lap_core.cli import app
from lap_core.datasets.synthetic import plan_clips, write_labels
from lap_core.media.encode import write_video
from lap_core.semantics.dictionary import parse_dictionary
from tests.footage import clip
from tests.generated import write_dataset, write_footage
from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# The pages whose commands run in this order on generated footage. Other tests start the app and
# clusters, and import benchmarks.
TASKS = ["footage", "prompts", "training", "workbench", "anticipation", "scale", "upkeep"]


def commands(page):
    lines = re.findall(r"^(?:    )?lap (?!.*[\[{]\")(.*)", page.read_text("utf-8"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def write_site(folder, drawn):
    write_labels(clips := [*plan_clips()[:2], *plan_clips()[8:10]], folder)
    for each in clips:
        shutil.copy(drawn(each), folder)


def write_burning_site(folder):
    """Grey clips, two of which turn orange for a while, as even a random encoder can see."""
    folder.mkdir()
    rows = ["video,label,split,start_frame,end_frame"]
    for number, (split, start) in enumerate(product(("train", "test"), (None, 64))):
        pictures = np.full((192, 96, 128, 3), 100 + 5 * number, np.uint8)
        if start:
            pictures[(start := start + 16 * number) : start + 64] = 255, 120, 0
        write_video(folder / f"{number}.mp4", pictures, 25)
        rows.append(
            f"{number},Fire,{split},{start},{start + 64}" if start else f"{number},0,{split}"
        )
    (folder / "labels.csv").write_text("\n".join(rows))


def example(page, language):
    text = (REPOSITORY / "docs" / page).read_text("utf-8")
    return re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_every_command_line_in_the_manual_parses():
    lines = [words for page in PAGES for words in commands(page)]
    assert len(lines) > 15
    for words in lines:
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("lap", words)  # raises on an unknown or a missing option


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@pytest.mark.slow
def test_the_commands_of_each_task_run(workspace, cli, captioned, drawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(REPOSITORY / "examples", "examples")
    write_footage(tmp_path / "Videos/car-park")
    clip(tmp_path / "Videos/car-park/gate-0412.mp4", frames=2_000)
    clip(tmp_path / "clip.mp4"), clip(tmp_path / "archive/gate_2026-03-14_08-15-00.mp4")
    write_site(tmp_path / "site", drawn)
    for name in ("ucf", "xd"):
        lap_core.add(workspace, [write_dataset(tmp_path / name)], name)

    for task in (*TASKS, "experiments"):
        for words in commands(REPOSITORY / "docs" / f"{task}.md"):
            if words[0] in ("train", "experiment") and "one-class" not in words:
                words += ["--set", "steps=3"]
            if words[0] != "ui":
                result = cli(*words, *(["--seeds", 1] if words[0] == "experiment" else []))
                assert result.returncode == 0, (words, result.stderr)


def test_the_example_dictionary_reads():
    dictionary = parse_dictionary(example("prompts.md", "yaml").encode(), "example.yaml")

    assert (len(dictionary.prompts), len(dictionary.normal)) == (3, 1)


def test_the_python_example_learns_the_fire(workspace, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_burning_site(tmp_path / "my-footage")

    exec(example("reference.md", "python"), {})

    problems, video_auc, *scored = capsys.readouterr().out.splitlines()
    result = lap_core.evaluate(lap_core.Workspace("my-workspace"), "park", model="first")
    assert (problems, float(video_auc), len(scored)) == ("[]", 1, 4)
    assert result.metrics.auc > 0.9
