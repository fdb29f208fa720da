"""Real architectures with a few random weights, which load in a moment and need no download."""

import json


def character_tokenizer():
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = ["<pad>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: n for n, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", model_max_length=64
    )


def save_siglip(folder, seed=0):
    import torch
    from transformers import SiglipConfig, SiglipImageProcessor, SiglipModel

    torch.manual_seed(seed)
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    config = SiglipConfig(
        text_config=tower | {"vocab_size": 257, "bos_token_id": None, "eos_token_id": None},
        vision_config=tower | {"image_size": 64, "patch_size": 16},
    )
    SiglipModel(config).save_pretrained(folder)
    SiglipImageProcessor(size={"height": 64, "width": 64}).save_pretrained(folder)
    character_tokenizer().save_pretrained(folder)
    return folder


def save_clip(folder):
    import torch
    from transformers import CLIPConfig, CLIPImageProcessor, CLIPModel

    torch.manual_seed(0)
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    tower["num_attention_heads"] = 2
    tokenizer = character_tokenizer()
    # CLIP pools at the token that ends a sentence; the tests' sentences end in a full stop.
    end = {"bos_token_id": None, "eos_token_id": tokenizer.convert_tokens_to_ids(".")}
    config = CLIPConfig(
        text_config=tower | {"vocab_size": 257, "max_position_embeddings": 48} | end,
        vision_config=tower | {"image_size": 64, "patch_size": 16},
        projection_dim=24,
    )
    CLIPModel(config).save_pretrained(folder)
    sizes = {"size": {"shortest_edge": 64}, "crop_size": {"height": 64, "width": 64}}
    CLIPImageProcessor(**sizes).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_open_clip(folder):
    import open_clip
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    model = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 64, "patch_size": 16, "width": 64, "layers": 1},
        "text_cfg": {"context_length": 16, "width": 16, "heads": 2, "layers": 1},
    }
    preprocess = {"mean": [0.3, 0.5, 0.7], "std": [0.2, 0.3, 0.4]}
    config = {"model_cfg": model, "preprocess_cfg": preprocess}
    folder.mkdir(exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    save_file(open_clip.CLIP(**model).state_dict(), folder / "open_clip_model.safetensors")
    return folder


def save_bert(folder, seed=0, pooling="mean"):
    """With no `pooling`, it is laid out as SimCSE is."""
    import torch
    from transformers import BertConfig, BertModel

    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "max_position_embeddings": 64}
    config = BertConfig(
        vocab_size=257, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.3, **sizes
    )
    BertModel(config).save_pretrained(folder)
    character_tokenizer().save_pretrained(folder)
    if pooling:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": pooling}))
    return folder


def save_detr(folder):
    """It is sure of an object near the middle of every picture."""
    import torch
    from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessor, ResNetConfig

    torch.manual_seed(0)
    backbone = ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], out_features=["stage2"]
    )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    halves = {f"{half}_{name}": n for half in ("encoder", "decoder") for name, n in sizes.items()}
    config = DetrConfig(backbone_config=backbone, d_model=16, num_queries=1, num_labels=2, **halves)
    model = DetrForObjectDetection(config)
    model.class_labels_classifier.bias.data[0] = 5
    model.save_pretrained(folder)
    DetrImageProcessor(size={"shortest_edge": 48, "longest_edge": 64}).save_pretrained(folder)
    return folder


def save_blip(folder):
    """A captioner whose nonsense depends on the picture."""
    import torch
    from transformers import (
        BlipConfig,
        BlipForConditionalGeneration,
        BlipImageProcessor,
        BlipProcessor,
    )

    torch.manual_seed(0)
    tower = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    tower |= {"num_attention_heads": 2, "initializer_range": 0.5}
    tokens = {"vocab_size": 257, "bos_token_id": 1, "sep_token_id": 2, "eos_token_id": 2}
    config = BlipConfig(
        text_config=tower | tokens,
        vision_config=tower | {"image_size": 64, "patch_size": 16},
        initializer_range=0.5,
    )
    BlipForConditionalGeneration(config).save_pretrained(folder)
    pictures = BlipImageProcessor(size={"height": 64, "width": 64})
    BlipProcessor(pictures, character_tokenizer()).save_pretrained(folder)
    return folder
