"""Small tokenizers that need no download."""

from itertools import islice, pairwise, product
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

EOS = "<|endoftext|>"


def byte_level(
    path: Path, size: int = 400, special: tuple[str, ...] = (EOS, "<|im_start|>")
) -> str:
    """A BPE of this size. The letters get the top ids, so a narrow integer would lose them."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("i", "n")]
    used = [*alphabet, *map("".join, merges)]
    unused = ("ÿ" + "".join(letters) for letters in product(alphabet, repeat=3))
    tokens = [*islice(unused, size - len(used) - len(special)), *used]
    tokenizer = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(special))
    tokenizer.save(str(path))
    return str(path)


def decode(path: str, ids: list[int]) -> list[str]:
    """The texts in a run of ids, which must end in the end-of-text token."""
    tokenizer = Tokenizer.from_file(path)
    ends = [at + 1 for at, token in enumerate(ids) if token == tokenizer.token_to_id(EOS)]
    assert ends[-1] == len(ids)
    return [tokenizer.decode(ids[start : end - 1]) for start, end in pairwise([0, *ends])]
