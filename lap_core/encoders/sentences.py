"""Sentence encoders, which embed captions and prompts for the paper's Ψ."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from lap_core.encoders.checkpoints import Checkpoint, locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.vectors import cached_embeddings
from lap_core.files import cache_dir
from lap_core.progress import SILENT, Progress
from lap_core.timeline import Array

DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MAX_TOKENS = 128

_embedding = threading.Lock()  # threads that need the same sentences embed them once


@dataclass(frozen=True)
class SentenceEncoder:
    checkpoint: Checkpoint
    compute: Compute

    def embed_sentences(self, sentences: Sequence[str], progress: Progress = SILENT) -> Array:
        path = cache_dir() / "sentences" / f"{self.checkpoint.revision}.sqlite"
        with _embedding:
            return cached_embeddings(path, sentences, lambda: _load(self), progress)


_shared = cache(SentenceEncoder)


def sentence_encoder_name(name: str | None = None) -> str:
    return name or os.environ.get("LAP_SENTENCE_ENCODER") or DEFAULT_SENTENCE_ENCODER


def open_sentence_encoder(name: str | None = None, progress: Progress = SILENT) -> SentenceEncoder:
    return _shared(locate(sentence_encoder_name(name), progress), Compute())


@lru_cache(maxsize=2)
def _load(encoder: SentenceEncoder) -> Callable[[list[str]], Array]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    from lap_core.encoders.gpu import ShrinkingBatches
    from lap_core.encoders.precision import DTYPES, inference_precision
    from lap_core.encoders.towers import load_pretrained, place

    folder, device = encoder.checkpoint.folder, encoder.compute.resolve_device()
    model = load_pretrained(AutoModel, encoder.checkpoint)
    place(model, encoder.checkpoint, device, DTYPES[inference_precision(device)])
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    pooling = _pooling(encoder.checkpoint)

    @torch.inference_mode()
    def embed(sentences: list[str]) -> Array:
        tokens = tokenizer(
            sentences,
            padding=True,
            truncation=True,
            max_length=min(_MAX_TOKENS, tokenizer.model_max_length),
            return_tensors="pt",
        ).to(device)
        output = model(**tokens)
        vectors: torch.Tensor
        if pooling == "mean":
            vectors = (output.last_hidden_state.float() * tokens.attention_mask[..., None]).sum(1)
        else:
            pooled = output.get("pooler_output") if pooling == "pooler" else None
            vectors = output.last_hidden_state[:, 0] if pooled is None else pooled
        return np.asarray(vectors.float().numpy(force=True))

    in_batches = ShrinkingBatches(embed, "to embed a sentence")
    return lambda sentences: np.stack(in_batches(sentences))


def _pooling(checkpoint: Checkpoint) -> str:
    """Sentence-transformers models state their pooling. SimCSE does not, and uses the pooler."""
    stated = checkpoint.folder / "1_Pooling" / "config.json"
    if stated.exists():
        settings = json.loads(stated.read_text("utf-8"))
        is_first = settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls"
        return "first" if is_first else "mean"
    return "mean" if (checkpoint.folder / "modules.json").exists() else "pooler"
