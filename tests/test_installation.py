"""The product as a stranger installs it: outside the checkout, though on its dependencies."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from lap_core import Workspace, list_videos
from tests.app.server import serving, wait_for
from tests.footage import clip
from tests.support import REPOSITORY, program

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="it lays out a POSIX environment"),
]

INSTALLED_AS = {"lap_core": "lap_core", "app": "lap_app", "prompts": "lap_prompts"}
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
ALONE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a repository of its own, so that building leaves nothing in ours."""
    git, folder = program("git"), tmp_path_factory.mktemp("clone")
    for name in (*INSTALLED_AS, "assets"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, folder)
    author = "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=0"
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message", "All"]):
        run(git, *arguments, cwd=folder)
    return folder


def wheel(clone, folder):
    run(*PIP, "wheel", *ALONE, "--wheel-dir", folder, shutil.copytree(clone, folder / "source"))
    return next(folder.glob("*.whl"))


def git_url(clone, _folder):
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_scores_and_opens_the_demo(workspace, clone, tmp_path, monkeypatch, source):
    venv.create(home := tmp_path / "environment", symlinks=True)
    [packages] = home.glob("lib/*/site-packages")
    # A folder that is named in a .pth file does not run its own, so the checkout stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = "--python", home / "bin/python", "install", "--ignore-installed", *ALONE
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(*PIP, *install, source(clone, tmp_path))

    for ours, theirs in INSTALLED_AS.items():
        files = {path.relative_to(clone / ours) for path in (clone / ours).rglob("*.*")}
        assert [file for file in files if not (packages / theirs / file).exists()] == []
    assert not {"app", "assets", "prompts", "tests"} & {path.name for path in packages.iterdir()}
    where = run(home / "bin/python", "-c", "import lap_core; print(lap_core.__file__)")
    assert Path(where.strip()).is_relative_to(packages)

    [scored] = json.loads(run(home / "bin/lap", "score", clip(tmp_path / "a.mp4"), "--json"))
    assert len(scored["snippets"]) == 2
    line = f"{home}/bin/lap demo --port $PORT --no-browser"
    with serving(tmp_path / "demo", shell_line=line) as server:
        [video, *_] = wait_for(lambda: list_videos(Workspace(tmp_path / "demo")))
        for path in ("/review", "/lap/viewer/viewer.js", f"/lap/videos/{video.id}/review/visual"):
            assert server.request(path).status == 200
        assert "Traceback" not in server.output
