import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from lap_core import CaptionPass, Compute, Spans, Timeline, add, caption, list_videos
from lap_core.encoders import sentences
from lap_core.encoders.checkpoints import locate
from lap_core.semantics.shots import choose_shots
from lap_core.workspace.timelines import Timelines
from tests import tiny_models
from tests.footage import clip
from tests.generated import CAPTIONS, write_dataset, write_footage
from tests.support import Recorder


@given(st.lists(st.integers(1, 30), min_size=1, max_size=8), st.integers(1, 12))
def test_shots_start_where_the_picture_changes_and_keep_the_budget(lengths, budget):
    rows = np.repeat(np.eye(8)[: len(lengths)], lengths, axis=0)
    shots = choose_shots(Timeline(Spans.at_rate(16 * len(rows), 25).snippets(), rows), budget)
    firsts = [first for first, _ in shots]

    assert (firsts[0], len(shots)) == (0, min(budget, len(lengths)))
    assert set(firsts) <= {0, *np.cumsum(lengths)}
    assert all(a <= n < b for (a, n), b in zip(shots, [*firsts[1:], len(rows)], strict=True))


def test_captions_describe_their_own_frames_and_imported_ones_stay(workspace, tmp_path, captioned):
    (tmp_path / "d/captions").mkdir(parents=True)
    clip(tmp_path / "d/a.mp4", 100)
    clip(tmp_path / "d/b.mp4", 200)
    (tmp_path / "d/captions/b.json").write_text(json.dumps({0: "Imported"}))
    add(workspace, [tmp_path / "d"], "site")
    assert caption(workspace, "site").captions == 1
    caption(workspace, "site", CaptionPass(every_snippet=True))
    a, b = (Timelines(workspace.root, video).captions for video in list_videos(workspace, "site"))

    assert a.values.tolist() == ["Frame 108", "Frame 124", "Frame 136"]
    assert (a.spans.frames.tolist(), b.values.tolist()) == ([0, 16, 32, 40], ["Imported"])


def test_an_interrupted_pass_goes_on_where_it_stopped(workspace, tmp_path, captioned):
    class Interrupting(Recorder):
        def advance(self, amount=1):
            raise KeyboardInterrupt

    add(workspace, [write_footage(tmp_path / "d")], "site")
    with pytest.raises(KeyboardInterrupt):
        caption(workspace, "site", progress=Interrupting())

    assert [caption(workspace, "site").videos for _ in range(2)] == [2, 0]
    assert len(captioned) == len(set(captioned)) == 4


def test_each_distinct_sentence_is_embedded_once(workspace, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setenv("LAP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        sentences, "_load", lambda _: lambda s: seen.extend(s) or np.ones((len(s), 4))
    )
    add(workspace, [write_dataset(tmp_path / "d")], "site")
    caption(workspace, "site")

    assert sorted(seen) == sorted(CAPTIONS.values())


@pytest.mark.parametrize("pooling", ["mean", "cls", None])
def test_pooling_follows_the_checkpoint(tmp_path, monkeypatch, pooling):
    monkeypatch.setenv("LAP_CACHE", str(tmp_path / "cache"))
    folder = tiny_models.save_bert(tmp_path / "bert", pooling=pooling)
    texts = ["Fire", "A much longer sentence, which pads the other"]
    found = sentences.open_sentence_encoder(str(folder)).embed_sentences(texts)
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    for text, vector in zip(texts, found, strict=True):
        with torch.no_grad():
            output = model(**tokenizer(text, return_tensors="pt"))
        tokens = output.last_hidden_state[0]
        expected = {"mean": tokens.mean(0), "cls": tokens[0], None: output.pooler_output[0]}[
            pooling
        ]
        assert vector == pytest.approx((expected / expected.norm()).numpy(), abs=0.02)


@pytest.mark.slow
def test_the_real_sentence_encoder_matches_by_meaning():
    texts = ["Something is on fire", "Flames rise from a house", "A woman buys bread"]
    prompt, flames, bread = sentences.open_sentence_encoder().embed_sentences(texts)

    assert prompt @ flames > prompt @ bread + 0.25


@pytest.mark.slow
def test_the_real_captioner_describes_each_picture_of_a_batch():
    from lap_core.encoders.captioner import open_captioner
    from lap_core.ingest.captions import DEFAULT_CAPTIONER

    red, blue = np.full((2, 240, 320, 3), 255, np.uint8)
    red[60:180, 100:220], blue[60:180, 100:220] = (255, 0, 0), (0, 0, 255)
    first, second = open_captioner(locate(DEFAULT_CAPTIONER), Compute())([red, blue])

    assert "red" in first.lower()
    assert "blue" in second.lower()
