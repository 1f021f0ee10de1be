"""Ids are those of the reference tokenizer, and text never turns into a control token."""

import functools
import json
import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import models, pre_tokenizers

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export.tokenizer import Tokenizer, load_tokenizer
from tests.export.vocabularies import EOS, byte_level

BYTE_LEVEL = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
PIECES = [
    EOS,
    "<|im_end|>",
    "'s",
    "'LL",
    " ",
    "  ",
    "\n",
    "\r\n",
    "1,204",
    "e\u0301",
    " the",
    "東京",
]
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(CHARACTERS, max_size=5)).map("".join)


def encode(tokenizer: Tokenizer, texts: list[str]) -> list[list[int]]:
    numbers = list(range(len(texts)))
    samples = tokenizer.tokenize(pa.table({"id": numbers, "text": texts, "tokens": numbers}))
    rows: list[list[int]] = samples["input_ids"].to_pylist()
    assert samples["tokens"].to_pylist() == list(map(len, rows))
    return rows


@functools.cache
def both(name: str) -> tuple[Tokenizer, tokenizers.Tokenizer]:
    reference = tokenizers.Tokenizer.from_pretrained(name)
    reference.encode_special_tokens = True
    return load_tokenizer(name), reference


@pytest.mark.parametrize("name", BYTE_LEVEL)
@settings(max_examples=150)
@given(texts=st.lists(TEXTS, min_size=1, max_size=5))
def test_the_fast_ids_are_the_reference_ids(name: str, texts: list[str]) -> None:
    tokenizer, reference = both(name)
    assert "_fastest" in tokenizer.encoder.result().__qualname__
    expected = reference.encode_batch(texts, add_special_tokens=False)
    assert encode(tokenizer, texts) == [[*row.ids, tokenizer.vocabulary.eos_id] for row in expected]


@pytest.mark.parametrize("name", BYTE_LEVEL)
def test_they_are_for_every_space_and_number_in_unicode(name: str) -> None:
    tokenizer, reference = both(name)
    for character in map(chr, range(1, 0x20000)):
        if unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cc", "Cf", "Nl", "No"):
            text = f"a{character}'s {character}1  {character}."
            assert encode(tokenizer, [text])[0][:-1] == reference.encode(text).ids


def test_the_end_of_text_token_is_the_one_that_the_model_declares(tmp_path: Path) -> None:
    path = byte_level(tmp_path / "tokenizer.json")
    assert load_tokenizer(path).vocabulary.eos_token == EOS
    config = {"eos_token": {"content": "<|im_start|>"}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    assert load_tokenizer(path).vocabulary.eos_id == 399
    assert load_tokenizer(str(tmp_path)).vocabulary.eos_id == 399
    assert load_tokenizer(path, EOS).vocabulary.eos_id == 398


@pytest.mark.parametrize(
    ("special", "chosen"), [((EOS, "<|im_end|>"), EOS), (("<|im_end|>",), "<|im_end|>")]
)
def test_a_chat_model_s_end_of_turn_gives_way(tmp_path: Path, special, chosen: str) -> None:
    path = byte_level(tmp_path / "tokenizer.json", special=special)
    (tmp_path / "tokenizer_config.json").write_text('{"eos_token": "<|im_end|>"}')
    assert load_tokenizer(path).vocabulary.eos_token == chosen


def test_saved_truncation_and_padding_are_ignored(tmp_path: Path) -> None:
    saved = tokenizers.Tokenizer.from_file(path := byte_level(tmp_path / "tokenizer.json"))
    saved.enable_truncation(4)
    saved.enable_padding(length=4)
    saved.save(path)
    assert [len(row) for row in encode(load_tokenizer(path), ["a", "abcdefg"])] == [2, 8]


def test_an_end_of_text_token_that_is_not_special_stays_text(tmp_path: Path) -> None:
    saved = tokenizers.Tokenizer.from_file(path := byte_level(tmp_path / "t.json", special=()))
    saved.add_tokens([EOS])
    saved.save(path)
    (row,) = encode(load_tokenizer(path), [f"a{EOS}b"])
    assert (row.index(400), saved.decode(row[:-1])) == (len(row) - 1, f"a{EOS}b")


def test_a_unigram_model_does_not_find_its_control_pieces(tmp_path: Path) -> None:
    pieces = [("<unk>", 0.0), ("</s>", 0.0), *((letter, -5.0) for letter in "</s>a")]
    saved = tokenizers.Tokenizer(models.Unigram(pieces, 0))
    saved.add_special_tokens(["<unk>", "</s>"])
    saved.save(path := str(tmp_path / "tokenizer.json"))
    assert encode(load_tokenizer(path), ["a</s>", "?"]) == [[6, 2, 3, 4, 5, 1], [0, 1]]


def test_an_end_of_text_token_that_is_a_word_stops_the_export(tmp_path: Path) -> None:
    saved = tokenizers.Tokenizer(models.WordLevel({"a": 0, "end": 1, "?": 2}, "?"))
    saved.pre_tokenizer = pre_tokenizers.Whitespace()
    saved.save(path := str(tmp_path / "tokenizer.json"))
    with pytest.raises(AfcsError, match="puts end inside sample 1"):
        encode(load_tokenizer(path, "end"), ["a a", "end a"])


def test_a_tokenizer_that_cannot_be_used_is_named(tmp_path: Path) -> None:
    plain = byte_level(tmp_path / "plain.json", special=())
    with pytest.raises(UsageError, match=r"plain\.json has no end-of-text token.*--eos-token"):
        load_tokenizer(plain)
    with pytest.raises(UsageError, match="has no token <stop>"):
        load_tokenizer(plain, "<stop>")
    (tmp_path / "broken.json").write_text("{")
    for name in ("broken.json", "missing.json", "."):
        with pytest.raises(UsageError, match=f"Cannot load the tokenizer {name}"):
            load_tokenizer(name)
