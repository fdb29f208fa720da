"""Every release must open the sample of every earlier format, whole."""

import json
import math
import shutil
from pathlib import Path

import pytest

import lap_core
from lap_core.detection import model_file
from lap_core.workspace.workspace import FORMAT_VERSION
from tests.formats.contents import MODELS, contents, scores


def unpack(version, folder):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.zip"), folder)
    return folder / "workspace"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_the_workspace_and_its_model_files_open_whole(tmp_path, monkeypatch, version):
    unpack(version, tmp_path)
    if version == 1:  # its scores were computed with the whole video in view
        monkeypatch.setattr("lap_core.scoring.by_weak_model.LOOK_AHEAD_S", math.inf)
    monkeypatch.setenv("LAP_ENCODER", str(tmp_path / "encoder"))
    monkeypatch.setenv("LAP_PRECISION", "fp32")
    expected = json.loads((tmp_path / "expected.json").read_text("utf-8"))
    # An exported model is a copy of the stored file, which no migration gets to see.
    workspace = lap_core.Workspace(shutil.copytree(tmp_path / "workspace", tmp_path / "opened"))

    assert lap_core.doctor(workspace).findings == []
    found = contents(workspace)
    assert {kind: found["records"][kind] for kind in expected["records"]} == expected["records"]
    for model in MODELS:
        exported = tmp_path / "workspace" / expected["files"][model]
        lap_core.import_model(workspace, exported, f"{model} again")
        as_before = pytest.approx(expected["scores"][model], abs=1e-3)
        assert found["scores"][model] == as_before
        assert scores(workspace, model, f"{model} again") == as_before


def test_a_new_format_of_model_file_comes_with_a_new_sample():
    assert model_file.FORMAT_VERSION <= FORMAT_VERSION
