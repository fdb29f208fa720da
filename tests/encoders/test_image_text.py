import shutil

import numpy as np
import pytest
from PIL import Image

from lap_core.encoders import compute, conversion
from lap_core.encoders.checkpoints import locate
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import ImageTextEncoder
from lap_core.encoders.quantise import generated_pictures
from lap_core.encoders.vectors import unit
from lap_core.errors import LapError
from tests import tiny_models
from tests.support import Recorder, python

PICTURES = list(generated_pictures((64, 64), 6, seed=7))
SENTENCES = ["something is on fire.", "a fall."]


def encoder(folder, precision="auto"):
    return ImageTextEncoder(locate(str(folder)), Compute("cpu", precision))


def cosines(first, second):
    return (unit(first) * unit(second)).sum(axis=1)


def by_transformers(folder, **padding):
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    pixels = AutoImageProcessor.from_pretrained(folder)(PICTURES, return_tensors="pt")
    tokens = AutoTokenizer.from_pretrained(folder)(SENTENCES, return_tensors="pt", **padding)
    output = AutoModel.from_pretrained(folder)(**pixels, input_ids=tokens["input_ids"])
    return output.image_embeds, output.text_embeds


def by_open_clip(folder):
    import open_clip
    import torch

    model, preprocess = open_clip.create_model_from_pretrained(name := f"local-dir:{folder}")
    pixels = torch.stack([preprocess(Image.fromarray(picture)) for picture in PICTURES])
    tokens = open_clip.get_tokenizer(name)(SENTENCES)
    return model.eval().encode_image(pixels), model.encode_text(tokens)


KINDS = {
    "siglip": (tiny_models.save_siglip, lambda at: by_transformers(at, padding="max_length")),
    "clip": (tiny_models.save_clip, lambda at: by_transformers(at, padding=True)),
    "open_clip": (tiny_models.save_open_clip, by_open_clip),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_gives_what_its_own_library_gives(tmp_path, kind):
    save, reference = KINDS[kind]
    pictures, sentences = (each.numpy(force=True) for each in reference(save(tmp_path)))
    exact, fast = encoder(tmp_path, "fp32"), encoder(tmp_path).pictures()

    assert exact.pictures().submit(PICTURES).result() == pytest.approx(unit(pictures), abs=1e-4)
    assert cosines(exact.embed_sentences(SENTENCES), sentences).min() > 0.999
    assert type(fast.backend).__name__ == "CompiledTower"
    assert cosines(fast.submit(PICTURES).result(), pictures).min() > 0.99


@pytest.mark.parametrize("precision", ["int8", "bf16", "fp16"])
def test_a_chosen_precision_is_used_and_agrees_with_fp32(tiny_encoder, precision):
    exact = encoder(tiny_encoder, "fp32").pictures().submit(PICTURES).result()
    embedder = encoder(tiny_encoder, precision).pictures()
    embeddings = embedder.submit(PICTURES).result()

    assert embedder.backend.precision == precision
    assert not np.array_equal(embeddings, exact)
    assert cosines(embeddings, exact).min() > 0.99
    assert (embeddings @ exact.T).argmax(axis=1).tolist() == list(range(len(PICTURES)))


def test_conversion_happens_once_and_later_runs_load_no_torch_or_telemetry(
    tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setenv("LAP_CACHE", str(tmp_path))
    first, progress = encoder(tiny_encoder), Recorder()
    first.pictures(progress)
    first.embed_sentences(SENTENCES, progress)
    later = f"""
import sys
from lap_core.encoders.compute import Compute
from lap_core.encoders.image_text import open_encoder
encoder = open_encoder(sys.argv[1], Compute("cpu"))
encoder.pictures(), encoder.embed_sentences({SENTENCES})
loaded = (name for name, module in sys.modules.items() if module)
print([name for name in loaded if name == "torch" or name.startswith("openvino_telemetry")])
import huggingface_hub.constants
print(huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY)
"""

    assert [counts for stage, *counts in progress.stages if "Converting" in stage] == [[4, 4]]
    assert python(later, tiny_encoder).split() == ["[]", "True"]


def test_an_unfaithful_conversion_is_never_used(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("LAP_CACHE", str(tmp_path))
    monkeypatch.setattr(conversion, "_MIN_COSINE", 2)

    assert type(encoder(tiny_encoder).pictures().backend).__name__ != "CompiledTower"
    with pytest.raises(LapError, match=r"not accurate in int8.*--precision auto"):
        encoder(tiny_encoder, "int8").pictures()


def test_a_model_with_missing_or_cut_off_weights_is_refused(tiny_encoder, tmp_path):
    from safetensors.torch import load_file, save_file

    weights = shutil.copytree(tiny_encoder, tmp_path / "model") / "model.safetensors"
    tensors = load_file(f"{tiny_encoder}/model.safetensors")
    save_file({name: each for name, each in tensors.items() if "fc1" not in name}, weights)
    with pytest.raises(LapError, match=r"lack weights.*fc1"):
        encoder(weights.parent, "fp32").pictures()

    weights.write_bytes(weights.read_bytes()[:-1000])
    with pytest.raises(LapError, match="Cannot load the model"):
        encoder(weights.parent, "fp32").pictures()


@pytest.mark.parametrize(
    ("device", "precision", "message"),
    [
        ("gpu", "auto", "Unknown device 'gpu'. Use auto, cpu"),
        ("cpu", "int4", "Unknown precision 'int4'. Use auto, int8"),
        ("cuda:99", "auto", "no device 'cuda:99'. It finds: cpu"),
        ("cuda", "int8", "CPU only"),
    ],
)
def test_a_bad_device_or_precision_says_what_is_allowed(device, precision, message):
    with pytest.raises(LapError, match=message):
        Compute(device, precision).resolve_device()


def test_a_gpu_is_chosen_when_there_is_one(monkeypatch):
    monkeypatch.setattr(compute, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(compute, "_gpus", lambda: ["cuda", "cuda:0"])

    assert (Compute().resolve_device(), Compute("auto", "int8").resolve_device()) == ("cuda", "cpu")
