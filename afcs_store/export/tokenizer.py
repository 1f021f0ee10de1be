"""Turn texts into token ids, each text followed by one end-of-text token and holding no other."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

import fastokens
import msgspec
import numpy as np
import pyarrow as pa
import tokenizers
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export.files.manifest import Vocabulary, public_name

END_OF_TEXT = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>")
END_OF_TURN = ("<|im_end|>", "<|eot_id|>", "<|eot|>", "<end_of_turn>", "<|end|>", "<|return|>")
"""A chat model declares one of these as its end, but documents end otherwise."""
PROBE = "It's 1,204 km — ２０２４\r\n\n  naïve cafe\u0301\t東京 Ünï ﬁ 🙂\u00a0x=y_1;  "

DISPUTED = "\u180e"
"""The Mongolian vowel separator, which is a space to fastokens' regex engine alone."""
GPT2_SPLIT = {
    "type": "Split",
    "pattern": {
        "Regex": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
    },
    "behavior": "Isolated",
    "invert": False,
}

Spec = dict[str, Any]
"""The content of a `tokenizer.json`."""
Encoded = tuple[NDArray[np.uint32], NDArray[np.int64]]
"""Some texts' ids back to back, and the offsets between which each text's ids lie."""
Encode = Callable[[list[str]], Encoded]


class Tokenizer(Struct, frozen=True):
    vocabulary: Vocabulary
    encoder: Future[Encode]

    def encode(self, texts: list[str]) -> Encoded:
        return self.encoder.result()(texts)

    def tokenize(self, samples: pa.Table) -> pa.Table:
        """Add `input_ids`, and let `tokens` count them."""
        ids, offsets = self.encode(samples["text"].to_pylist())
        eos = self.vocabulary.eos_id
        if (stray := np.flatnonzero(ids == eos)).size:
            sample = samples["id"][np.searchsorted(offsets, stray[0], side="right") - 1]
            raise AfcsError(
                f"{self.vocabulary.name} puts {self.vocabulary.eos_token} inside sample {sample}, "
                "where a reader would cut it. Choose a token of its own with --eos-token."
            )
        ids = np.insert(ids, offsets[1:], eos).view(np.int32)
        offsets = offsets + np.arange(len(offsets))
        return (
            samples.drop_columns("tokens")
            .append_column("tokens", pa.array(np.diff(offsets), pa.int32()))
            .append_column("input_ids", pa.ListArray.from_arrays(offsets, ids))
        )


def load_tokenizer(name: str, eos_token: str | None = None) -> Tokenizer:
    """Load a `tokenizer.json`, a folder that holds one, or that of a model on the Hub."""
    try:
        source = _find(name, "tokenizer.json").read_bytes()
        reference = tokenizers.Tokenizer.from_buffer(source)
        declared = None if eos_token else _declared_eos(name)
    except Exception as error:  # `tokenizers` raises nothing narrower
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UsageError(
            f"Cannot load the tokenizer {name}: {cause}. "
            "Give a tokenizer.json, a folder with one, or a Hugging Face model that has one."
        ) from error
    spec: Spec = msgspec.json.decode(reference.to_str())
    added = {token["content"] for token in spec["added_tokens"]}
    if declared is None or declared in END_OF_TURN:
        declared = next(filter(added.__contains__, END_OF_TEXT), declared)
    eos_token = eos_token or declared
    eos_id = reference.token_to_id(eos_token) if eos_token else None
    if eos_token is None or eos_id is None:
        lack = f"no token {eos_token}" if eos_token else "no end-of-text token"
        raise UsageError(
            f"The tokenizer {name} has {lack} to put between samples. "
            "Name one of its tokens with --eos-token."
        )
    vocabulary = Vocabulary(
        name=public_name(name),
        sha256=sha256(source).hexdigest(),
        size=_size(spec),
        eos_token=eos_token,
        eos_id=eos_id,
    )
    # fastokens builds its tables without the GIL, so the export reads its samples meanwhile.
    thread = ThreadPoolExecutor(1)
    encoder = thread.submit(_fastest, _for_plain_text(spec, eos_token), reference)
    thread.shutdown(wait=False)
    return Tokenizer(vocabulary, encoder)


def _size(spec: Spec) -> int:
    """One more than the highest id. A Unigram model lists its pieces in the order of their ids."""
    pieces = spec["model"]["vocab"]
    ids = pieces.values() if isinstance(pieces, dict) else range(len(pieces))
    return int(max(chain(ids, (token["id"] for token in spec["added_tokens"])))) + 1


def _find(name: str, file: str) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        return path / file
    if path.is_file() or path.suffix == ".json":
        return path if file == "tokenizer.json" else path.with_name(file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file))


def _declared_eos(name: str) -> str | None:
    from huggingface_hub.errors import EntryNotFoundError

    try:
        config = msgspec.json.decode(_find(name, "tokenizer_config.json").read_bytes())
    except (FileNotFoundError, EntryNotFoundError):
        return None
    token: str | dict[str, str] | None = config.get("eos_token")
    return token["content"] if isinstance(token, dict) else token


def _for_plain_text(spec: Spec, eos_token: str) -> Spec:
    """Change a tokenizer so that it neither cuts a text nor finds a control token."""
    spec |= dict.fromkeys(("truncation", "padding", "post_processor", "decoder"))
    model, added = spec["model"], spec["added_tokens"]
    for token in added:
        token["special"] |= token["content"] == eos_token
    if model["type"] == "BPE":
        model["dropout"] = None
    if model["type"] == "Unigram":
        # Its control tokens are also pieces of the model. No text in Postgres can match a NUL.
        hidden = {token["content"]: "\0" + token["content"] for token in added if token["special"]}
        model["vocab"] = [(hidden.get(piece, piece), score) for piece, score in model["vocab"]]
        for token in added:
            token["content"] = hidden.get(token["content"], token["content"])
    return spec


def _fastest(spec: Spec, original: tokenizers.Tokenizer) -> Encode:
    """fastokens where it reads this kind of tokenizer and gives the original's ids."""
    try:
        fast = _with_fastokens(spec)
        probed = fast([PROBE])[0].tolist()
    except ValueError:
        return _with_tokenizers(spec)
    original.no_truncation()
    original.no_padding()
    if probed != original.encode(PROBE, add_special_tokens=False).ids:
        return _with_tokenizers(spec)
    slow = cache(lambda: _with_tokenizers(spec))
    return lambda texts: (slow() if any(DISPUTED in text for text in texts) else fast)(texts)


def _with_tokenizers(spec: Spec) -> Encode:
    tokenizer = tokenizers.Tokenizer.from_buffer(msgspec.json.encode(spec))
    tokenizer.encode_special_tokens = True

    def encode(texts: list[str]) -> Encoded:
        rows = [row.ids for row in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        return np.fromiter(chain.from_iterable(rows), np.uint32), np.cumsum([0, *map(len, rows)])

    return encode


def _with_fastokens(spec: Spec) -> Encode:
    source = msgspec.json.encode(_with_explicit_split(spec)).decode()
    tokenizer = fastokens.Tokenizer.from_json_str(source)

    def encode(texts: list[str]) -> Encoded:
        ids, offsets = tokenizer.encode_batch_flat(texts, split_special_tokens=True)
        return np.frombuffer(ids, "<u4"), np.frombuffer(offsets, "<i8")

    return encode


def _with_explicit_split(spec: Spec) -> Spec:
    """Spell out the split that a last ByteLevel step implies. fastokens runs that 1.7x as fast."""
    match spec["pre_tokenizer"]:
        case {"pretokenizers": [*steps, {"use_regex": True, "add_prefix_space": False} as last]}:
            steps += [GPT2_SPLIT, last | {"use_regex": False}]
            return spec | {"pre_tokenizer": spec["pre_tokenizer"] | {"pretokenizers": steps}}
    return spec
