"""The order in which a run sees its samples. Every recipe gets the same steps and tokens."""

import random
from collections.abc import Iterator, Sequence

PRIMER_SHARE = 0.1
"""Of the tokens, for questions about other films."""

Tokens = list[int]


def batches(
    corpus: Sequence[Tokens], primer: Sequence[Tokens], tokens: int, size: int, seed: int
) -> list[list[Tokens]]:
    """Whole samples, `size` tokens a step on average. A corpus is shuffled anew for each pass.

    Cutting samples into windows would part long ones from their subject, and so favour short ones.
    With no corpus, the run has only the primer's share of the tokens.
    """
    own, primed = _passes(corpus, seed), _passes(primer, seed)
    budget = tokens if corpus else int(PRIMER_SHARE * tokens)
    steps: dict[int, list[Tokens]] = {}
    total = primer_total = 0
    while total < budget:
        is_primer = not corpus or primer_total < PRIMER_SHARE * total
        sample = next(primed if is_primer else own)
        steps.setdefault(total // size, []).append(sample)
        total += len(sample)
        primer_total += len(sample) * is_primer
    return list(steps.values())


def _passes(samples: Sequence[Tokens], seed: int) -> Iterator[Tokens]:
    chance = random.Random(seed)
    while True:
        yield from chance.sample(samples, len(samples))
