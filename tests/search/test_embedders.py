"""Embedders give each text its own unit vector, and explain what goes wrong."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from aiohttp import web
from huggingface_hub import snapshot_download

from afcs_store.embedders import DEFAULT_MODEL, open_embedder
from afcs_store.errors import AfcsError, UsageError
from afcs_store.settings import Settings


def served(url):
    return open_embedder(Settings(embed_url=url))


def test_vectors_keep_the_order_of_the_texts_across_calls(server):
    texts = [f"text {number} " * (number + 1) for number in range(70)]
    server.tamper = lambda _, reply: reply | {"data": reply["data"][::-1]}
    embedder = served(f"{server.url}/")
    together = embedder.embed(texts).vectors
    assert np.array_equal(together, [embedder.embed([text]).vectors[0] for text in texts])
    assert np.linalg.norm(together, axis=1) == pytest.approx(1)
    assert len(embedder.embed([]).vectors) == 0


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"choices": []}, "holds no embeddings"),
        ({"data": []}, "one whole vector a text"),
        ({"data": [{"index": 0, "embedding": []}]}, "one whole vector a text"),
        ({"data": [{"index": 0, "embedding": [0, 0]}]}, "zero or not finite"),
    ],
)
def test_a_reply_without_usable_vectors_is_an_error(server, reply, message):
    server.tamper = lambda *_: reply
    with pytest.raises(AfcsError, match=message):
        served(server.url).embed(["text"])


def test_only_its_own_login_is_sent_and_none_is_shown(server, monkeypatch):
    monkeypatch.setenv("AFCS_API_KEY", "chat-key")
    served(server.url).embed(["text"])
    monkeypatch.setenv("AFCS_EMBED_API_KEY", "sesame")
    server.tamper = lambda *_: web.Response(status=401, text="bad login sesame")
    with pytest.raises(AfcsError, match=r"bad login \*\*\*"):
        served(server.url).embed(["text"])
    monkeypatch.delenv("AFCS_EMBED_API_KEY")
    with pytest.raises(AfcsError) as refusal:
        served(server.url.replace("//", "//me:sesame@")).embed(["text"])
    assert "sesame" not in str(refusal.value)
    assert server.logins == [None, "Bearer sesame", "Basic bWU6c2VzYW1l"]


@pytest.mark.parametrize("url", ["localhost:8000/v1", "http://", "http://me:se/same@host/v1"])
def test_a_malformed_url_is_refused_unquoted(url):
    with pytest.raises(UsageError, match="embed_url is not of the form") as refusal:
        served(url)
    assert "same" not in str(refusal.value)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(AfcsError, match=r"needs torch.*afcs-store\[local\]"):
        open_embedder(Settings()).embed(["text"])


@pytest.mark.model
def test_the_local_model_pads_cuts_and_pools_as_it_should(tmp_path):
    texts = ["A long text. " * 400, "The cat sat.", "A kitten was sitting.", "Rates rose in 1981."]
    embedder = open_embedder(Settings())
    vectors = embedder.embed(texts).vectors
    assert vectors[1] == pytest.approx(embedder.embed(texts[1:2]).vectors[0], abs=1e-4)
    assert vectors[1] @ vectors[2] > 0.5 > vectors[1] @ vectors[3]

    files = ["config.json", "tokenizer*", "model.safetensors"]
    cached = snapshot_download(DEFAULT_MODEL, allow_patterns=files)
    for file in Path(cached).glob("*.*"):
        (tmp_path / file.name).symlink_to(file)
    own = Settings(embed_model=str(tmp_path))
    assert open_embedder(own).embed(texts[1:]).vectors == pytest.approx(vectors[1:], abs=1e-4)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert open_embedder(own).embed(texts[1:]).vectors[0] @ vectors[1] < 0.9
