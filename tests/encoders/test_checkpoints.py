import hashlib
import json
import shutil
from pathlib import Path

import pytest

from lap_core.encoders.checkpoints import locate
from lap_core.errors import LapError
from tests.footage import clip
from tests.support import lap, python, serve

LOCATE = """
import json
from lap_core.encoders.checkpoints import locate
from lap_core.progress import Progress
class Bar(Progress):
    stage, total, done = None, None, 0
    def begin(self, stage, total=None): self.stage, self.total = stage, total
    def advance(self, amount=1): self.done += amount
checkpoint = locate("someone/tiny", bar := Bar())
print(json.dumps([checkpoint.revision, bar.stage, bar.total, bar.done]))
"""


def test_a_download_shows_progress_and_a_cached_model_opens_no_connection(tiny_encoder, tmp_path):
    needed = {path.name: path.read_bytes() for path in Path(tiny_encoder).iterdir()}
    offered = needed | {"pytorch_model.bin": b"the same weights again"}
    files = {f"/someone/tiny/resolve/main/{name}": data for name, data in offered.items()}
    tree = [{"type": "file", "path": n, "size": len(d), "oid": "0"} for n, d in offered.items()]
    files["/api/models/someone/tiny/tree/main"] = json.dumps(tree).encode()

    def headers(path):
        return {"X-Repo-Commit": "a" * 40, "ETag": hashlib.sha256(path.encode()).hexdigest()}

    with serve(files, headers) as (address, requests):
        hub = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": 0, **empty_hub(tmp_path)}
        revision, stage, total, done = json.loads(python(LOCATE, **hub))
        assert not any(path.endswith(".bin") for path in requests)
        requests.clear()
        again = json.loads(python(LOCATE, **hub))

    assert revision == locate(tiny_encoder).revision
    assert stage.startswith("Downloading someone/tiny")
    assert total == done == sum(map(len, needed.values()))
    assert (again, requests) == ([revision, None, None, 0], [])


def empty_hub(folder):
    return {"HF_HOME": folder / "hub", "HF_HUB_CACHE": folder / "hub" / "hub"}


def test_with_no_network_and_no_cache_the_message_names_model_and_remedy(tmp_path):
    result = lap("score", clip(tmp_path / "a.mp4"), HF_HUB_OFFLINE=1, **empty_hub(tmp_path))

    assert result.returncode == 1
    assert "'google/siglip-base-patch16-224' is not on this machine" in result.stderr
    assert "--encoder FOLDER" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_copy_of_a_model_is_the_same_model(tiny_encoder, tmp_path):
    copy = shutil.copytree(tiny_encoder, tmp_path / "copy")

    assert locate(str(copy)).revision == locate(tiny_encoder).revision


def test_names_that_lead_to_no_model_are_explained(tmp_path):
    with pytest.raises(LapError, match="holds no model"):
        locate(str(tmp_path))
    with pytest.raises(LapError, match="no model folder"):
        locate(str(tmp_path / "missing"))
    with pytest.raises(LapError, match=r"tags for ViT-B-32: .*openai"):
        locate("ViT-B-32:nonsense")


def test_a_model_that_lacks_a_shard_is_no_model(tmp_path):
    for name in ("config.json", "model-00001-of-00002.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(LapError, match="holds no model"):
        locate(str(tmp_path))

    (tmp_path / "model-00002-of-00002.safetensors").write_text("{}")
    assert locate(str(tmp_path)).folder == tmp_path
