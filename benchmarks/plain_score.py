"""What one would write with transformers to score a clip: `plain_score.py MODEL PROMPTS CLIP`."""

import sys
from pathlib import Path
from typing import Any

import av
import torch
from transformers import AutoModel, AutoProcessor


class PlainScorer:
    def __init__(self, name: str, prompts: list[str]) -> None:
        self._model = AutoModel.from_pretrained(name, local_files_only=True).eval()
        self._processor: Any = AutoProcessor.from_pretrained(name, local_files_only=True)
        tokens = self._processor(text=prompts, padding="max_length", return_tensors="pt")
        with torch.inference_mode():
            self._prompts = _unit(self._model.get_text_features(**tokens))

    def score(self, clip: Path | str) -> list[float]:
        with av.open(str(clip)) as container:
            container.streams.video[0].thread_type = "AUTO"
            frames = enumerate(container.decode(video=0))
            middles = [frame.to_ndarray(format="rgb24") for n, frame in frames if n % 16 == 8]
        pixels = self._processor(images=middles, return_tensors="pt")
        with torch.inference_mode():
            pictures = _unit(self._model.get_image_features(**pixels))
        return (pictures @ self._prompts.T).amax(dim=1).tolist()


def _unit(output: Any) -> torch.Tensor:
    return torch.nn.functional.normalize(output.pooler_output)


if __name__ == "__main__":
    model, prompts, clip = sys.argv[1:]
    print(PlainScorer(model, prompts.splitlines()).score(clip))
