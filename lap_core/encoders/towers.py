"""CLIP-like models in PyTorch, through transformers or open_clip, behind one interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lap_core.encoders.checkpoints import Checkpoint
from lap_core.encoders.gpu import ShrinkingBatches, enough_memory, own_stream, upload
from lap_core.encoders.precision import inference, inference_precision
from lap_core.encoders.randomness import seeding
from lap_core.errors import LapError
from lap_core.timeline import Array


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
        """They travel as bytes, a quarter of what they are once normalised."""
        with own_stream(self.device), inference(self.device.type, precision):
            embeddings: Tensor = self.image(upload(torch.from_numpy(pictures), self.device))
            return embeddings.float().numpy(force=True)

    def embed_sentences(self, sentences: list[str]) -> Array:
        with inference(self.device.type, inference_precision(self.device.type)):
            return self.text(sentences).float().numpy(force=True)


class TorchTower:
    """The image tower as a back end of the fast pass."""

    def __init__(self, towers: Towers, precision: str) -> None:
        device = towers.device.type
        self.size, self.precision = towers.image.size, inference_precision(device, precision)
        self.batch_size = 8 if device == "cpu" else 64
        self.workers = 2 if device == "cuda" else 1  # one batch travels while the other is encoded
        self._embed = ShrinkingBatches(
            lambda pictures: towers.embed_pictures(pictures, self.precision), "to embed a picture"
        )

    def __call__(self, pictures: Array) -> Array:
        return np.stack(self._embed(pictures))


def load_towers(checkpoint: Checkpoint, device: str) -> Towers:
    load = _from_open_clip if checkpoint.is_open_clip else _from_transformers
    try:
        towers = load(checkpoint)
    except LapError:
        raise
    except Exception as error:  # each reader of weights has errors of its own for a damaged file
        raise LapError(f"Cannot load the model '{checkpoint.name}': {error}") from error
    place(towers.image.eval().requires_grad_(False), checkpoint, device)
    return towers


def place(
    model: nn.Module, checkpoint: Checkpoint, device: str, dtype: torch.dtype | None = None
) -> None:
    with enough_memory(f"to load {checkpoint.name}"):
        model.to(device, dtype)


def load_pretrained(auto_class: Any, checkpoint: Checkpoint) -> Any:
    """A transformers model in fp32. Missing weights would be random, so they are refused."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with seeding:
        model, report = auto_class.from_pretrained(
            checkpoint.folder,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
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
    with seeding:
        model = open_clip.create_model(name, require_pretrained=True)
    config = open_clip.get_model_preprocess_cfg(model)
    height, width = np.broadcast_to(config["size"], 2).tolist()
    image = ImageTower(model, model.encode_image, (width, height), config["mean"], config["std"])
    tokenize = open_clip.get_tokenizer(name)
    return Towers(image, lambda texts: model.encode_text(tokenize(texts).to(image.mean.device)))
