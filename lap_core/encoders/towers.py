"""CLIP-like models in PyTorch, through transformers or open_clip, behind one interface."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.errors import LapError
from lap_core.timeline import Array

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class ImageTower(nn.Module):
    """A model with its own normalisation. Shapes: uint8 (B, H, W, 3) -> (B, D)."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        model: nn.Module,
        embed: Callable[[Tensor], Tensor],
        size: tuple[int, int],
        mean: Sequence[float],
        std: Sequence[float],
    ) -> None:
        super().__init__()
        self.model = model
        self.size = size  # width, height
        self._embed = embed
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        return self._embed((pictures.permute(0, 3, 1, 2).float() - self.mean) / self.std)


@dataclass(frozen=True)
class Towers:
    image: ImageTower
    text: Callable[[list[str]], Tensor]

    @property
    def device(self) -> torch.device:
        return self.image.mean.device

    def embed_pictures(self, pictures: Array, precision: str) -> Array:
        with inference(self.device.type, precision):
            embeddings: Tensor = self.image(torch.from_numpy(pictures).to(self.device))
        return embeddings.float().numpy(force=True)

    def embed_sentences(self, sentences: list[str]) -> Array:
        with inference(self.device.type, fastest_precision(self.device.type)):
            return self.text(sentences).float().numpy(force=True)


@contextmanager
def inference(device: str, precision: str) -> Iterator[None]:
    reduced = nullcontext() if precision == "fp32" else torch.autocast(device, DTYPES[precision])
    with torch.inference_mode(), reduced:
        yield


def fastest_precision(device: str) -> str:
    if device != "cpu":
        return "fp16"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"


def load_towers(checkpoint: Checkpoint, device: str) -> Towers:
    load = _from_open_clip if checkpoint.is_open_clip else _from_transformers
    try:
        towers = load(checkpoint)
    except LapError:
        raise
    except Exception as error:  # each reader of weights has errors of its own for a damaged file
        raise LapError(f"Cannot load the model '{checkpoint.name}': {error}") from error
    towers.image.eval().requires_grad_(False).to(device)
    return towers


def load_pretrained(auto_class: Any, checkpoint: Checkpoint) -> Any:
    """A transformers model in fp32. Missing weights would be random, so they are refused."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = auto_class.from_pretrained(
        checkpoint.folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise LapError(f"The files of '{checkpoint.name}' lack weights, such as {missing[0]}.")
    if any(key.startswith("pooler.") for key in report["missing_keys"]):
        model.pooler = None
    return model.eval()


def _from_transformers(checkpoint: Checkpoint) -> Towers:
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    model = load_pretrained(AutoModel, checkpoint)
    if not hasattr(model, "get_image_features") or not hasattr(model, "get_text_features"):
        raise LapError(
            f"'{checkpoint.name}' is a {type(model).__name__}, which does not embed both pictures "
            "and sentences. Use a CLIP-like model."
        )
    processor = AutoImageProcessor.from_pretrained(checkpoint.folder, trust_remote_code=False)
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    side = model.config.vision_config.image_size
    length = min(tokenizer.model_max_length, model.config.text_config.max_position_embeddings)

    def embed_sentences(sentences: list[str]) -> Any:
        # SigLIP pools the last position, so it needs the padding that it was trained with.
        tokens = tokenizer(
            [sentence.lower() for sentence in sentences],
            padding="max_length",
            max_length=length,
            truncation=True,
            return_attention_mask=not model.config.model_type.startswith("siglip"),
            return_tensors="pt",
        )
        return model.get_text_features(**tokens.to(model.device)).pooler_output

    image = ImageTower(
        model,
        lambda pixels: model.get_image_features(pixel_values=pixels).pooler_output,
        (side, side),
        processor.image_mean,
        processor.image_std,
    )
    return Towers(image, embed_sentences)


def _from_open_clip(checkpoint: Checkpoint) -> Towers:
    import open_clip

    name = f"local-dir:{checkpoint.folder}"
    model = open_clip.create_model(name, require_pretrained=True)
    config = open_clip.get_model_preprocess_cfg(model)
    height, width = np.broadcast_to(config["size"], 2).tolist()
    image = ImageTower(model, model.encode_image, (width, height), config["mean"], config["std"])
    tokenize = open_clip.get_tokenizer(name)
    return Towers(image, lambda texts: model.encode_text(tokenize(texts).to(image.mean.device)))
