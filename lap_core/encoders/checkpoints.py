"""Finds a model's files: in a folder, in the hub's cache, or by downloading them."""

import hashlib
import io
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from lap_core.errors import LapError
from lap_core.media.content import sampled_key
from lap_core.progress import SILENT, Progress

OPEN_CLIP_CONFIG = "open_clip_config.json"
_CONFIGS = ("config.json", OPEN_CLIP_CONFIG)
_SMALL_FILES = ("*.json", "*.txt", "*.model", "*.jinja")
# In order of preference. PyTorch reads `.bin` files with its tensors-only loader.
_WEIGHTS = (
    "open_clip_*.safetensors",
    "open_clip_*.bin",
    "model*.safetensors",
    "pytorch_model*.bin",
)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    @property
    def is_open_clip(self) -> bool:
        return (self.folder / OPEN_CLIP_CONFIG).exists()

    @cached_property
    def revision(self) -> str:
        """A hash of the weights, so that a model is the same whether it is named or copied."""
        weights = _weights([path.name for path in self.folder.iterdir()])
        keys = "".join(sampled_key(self.folder / name) for name in weights)
        return hashlib.sha256(keys.encode()).hexdigest()[:16]


def locate(name: str, progress: Progress = SILENT, *, download: bool = True) -> Checkpoint:
    """`name` is a folder, a repository on huggingface.co, or open_clip's `architecture:tag`."""
    if (folder := Path(name).expanduser()).is_dir():
        if not _holds_model(folder):
            raise LapError(
                f"The folder {folder} holds no model. It needs {' or '.join(_CONFIGS)}, "
                "and weights such as model.safetensors."
            )
        return Checkpoint(str(folder.resolve()), folder.resolve())
    if not re.fullmatch(r"\w[\w.-]*([/:]\w[\w.-]*)?", name):
        raise LapError(f"There is no model folder '{name}'. Give a folder, or a model's name.")
    repository = _open_clip_repository(name) if ":" in name else name
    if not (cached := _cached(repository)) and not download:
        raise LapError(f"The model '{name}' is not on this machine.")
    return Checkpoint(name, cached or _download(repository, progress))


def locate_here(name: str) -> Checkpoint | None:
    """The model, if it is on this machine. Nothing is downloaded."""
    try:
        return locate(name, download=False)
    except LapError:
        return None


def _weights(names: list[str]) -> list[str]:
    matches = (sorted(name for name in names if fnmatch(name, kind)) for kind in _WEIGHTS)
    return next(filter(None, matches), [])


def _holds_model(folder: Path) -> bool:
    names = [path.name for path in folder.iterdir()]
    weights = _weights(names)
    shards = re.search(r"-of-([0-9]+)\.", "".join(weights))  # a download may stop between two
    return any(each in names for each in _CONFIGS) and len(weights) >= int(
        shards[1] if shards else 1
    )


def _cached(repository: str) -> Path | None:
    """The cache is asked first, so that a cached model opens no connection.

    Its documented layout is read here, since the hub's own look-up imports an HTTP client.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE) / "--".join(["models", *repository.split("/")])
    reference = folder / "refs" / "main"
    if not reference.is_file():
        return None
    snapshot = folder / "snapshots" / reference.read_text().strip()
    return snapshot if snapshot.is_dir() and _is_complete(snapshot) else None


def _is_complete(folder: Path) -> bool:
    """Other programs may have cached the weights alone, without what prepares their input."""
    if not _holds_model(folder):
        return False
    if (folder / OPEN_CLIP_CONFIG).exists():
        return True
    is_detector = b"ForObjectDetection" in (folder / "config.json").read_bytes()
    return (folder / f"{'preprocessor' if is_detector else 'tokenizer'}_config.json").exists()


def _download(repository: str, progress: Progress) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": True})

        def update(self, n: float = 1) -> None:
            progress.advance(n)

    try:
        listing = HfApi().list_repo_tree(repository, recursive=True)
        sizes = {
            file.path: getattr(file, "size", 0)
            for file in listing
            if "/" not in file.path or file.path == "1_Pooling/config.json"
        }
        small = [name for name in sizes if any(fnmatch(name, kind) for kind in _SMALL_FILES)]
        # Weights come last: their presence is the sign that a download is complete.
        wanted = small + _weights(list(sizes))
        total = sum(sizes[name] for name in wanted)
        progress.begin(f"Downloading {repository} ({total / 1e6:,.0f} MB, once)", total)
        paths = [hf_hub_download(repository, name, tqdm_class=Reporter) for name in wanted]
    except LapError:
        raise
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        answered = isinstance(error, HfHubHTTPError)
        cause = "the hub does not offer it under that name" if answered else error
        raise LapError(
            f"The model '{repository}' is not on this machine and could not be downloaded "
            f"({cause}). Check the name and the connection. To work offline, run "
            f"`hf download {repository} --local-dir FOLDER` on a connected machine, copy the "
            "folder here, and give it in place of the name: with `--encoder FOLDER` or "
            "LAP_ENCODER, or for captions LAP_CAPTIONER and LAP_SENTENCE_ENCODER."
        ) from error
    if not paths or not _holds_model(Path(paths[-1]).parent):
        raise LapError(f"'{repository}' holds no model for transformers or open_clip.")
    return Path(paths[-1]).parent


def _open_clip_repository(name: str) -> str:
    import open_clip

    architecture, tag = name.split(":")
    repository = open_clip.get_pretrained_cfg(architecture, tag).get("hf_hub")
    if not repository:
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(architecture)) or "none"
        raise LapError(f"open_clip has no model '{name}'. Its tags for {architecture}: {tags}.")
    return "/".join(repository.split("/")[:2])
