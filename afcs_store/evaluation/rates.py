"""Shares that were counted on a sample, with their 95% intervals."""

from collections.abc import Hashable, Iterable, Sequence
from math import hypot, sqrt
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from afcs_store.synthesis.ledger import grouped

Z = 1.96
DRAWS = 2000
DRAWS_AT_ONCE = 50


class Estimate(Struct, frozen=True):
    share: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.share:.1%} (95% interval {self.low:.1%} to {self.high:.1%})"

    @property
    def brief(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


def bootstrap(amounts: ArrayLike, sizes: ArrayLike = 1) -> Estimate:
    """The sum of `amounts` over the sum of `sizes`, with a percentile interval.

    Each position is one unit that is drawn whole, such as a document with all its facts. For a
    paired comparison, give each unit's difference. The draws are seeded.
    """
    above, below = np.broadcast_arrays(np.asarray(amounts, float), np.asarray(sizes, float))
    chance = np.random.default_rng(0)
    shape = (DRAWS_AT_ONCE, len(above))
    draws = (chance.integers(len(above), size=shape) for _ in range(DRAWS // DRAWS_AT_ONCE))
    ratios = [above[drawn].sum(axis=1) / below[drawn].sum(axis=1) for drawn in draws]
    low, high = np.quantile(ratios, [0.025, 0.975], method="inverted_cdf")
    return Estimate(float(above.sum() / below.sum()), float(low), float(high))


class Rate(Struct, frozen=True):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        seen = list(outcomes)
        return cls(sum(seen), len(seen))

    @property
    def estimate(self) -> Estimate | None:
        """With Wilson's interval, which stays honest for small samples and for shares near 1."""
        if not self.total:
            return None
        share, pull = self.hits / self.total, Z**2 / self.total
        centre = (share + pull / 2) / (1 + pull)
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return Estimate(share, max(centre - reach, 0), min(centre + reach, 1))

    def __str__(self) -> str:
        counts = f"{self.hits:,} of {self.total:,}"
        return f"{self.hits / self.total:.1%} ({counts})" if self.total else counts


def clustered(values: Sequence[float], clusters: Sequence[Hashable]) -> Estimate:
    """The mean of values that come in clusters, such as the facts of a document.

    The bootstrap draws whole clusters. With few of them it is too sure of itself, so the interval
    is never narrower than for independent values: Wilson's, if they are booleans.
    """
    groups = grouped(zip(values, clusters, strict=True), lambda pair: pair[1]).values()
    drawn = bootstrap([sum(value for value, _ in group) for group in groups], [*map(len, groups)])
    is_rate = all(isinstance(value, bool) for value in values)
    plain = Rate.of(map(bool, values)).estimate if is_rate else None
    plain = plain or bootstrap(values)
    return Estimate(drawn.share, min(drawn.low, plain.low), max(drawn.high, plain.high))


class Agreement(Struct, frozen=True):
    """How a verifier's or a judge's decisions compare with labels."""

    keeps_true: Rate
    rejects_false: Rate

    @classmethod
    def of(cls, labels_and_decisions: Iterable[tuple[bool | None, bool]]) -> Self:
        pairs = list(labels_and_decisions)
        return cls(
            Rate.of(kept for label, kept in pairs if label is True),
            Rate.of(not kept for label, kept in pairs if label is False),
        )

    @property
    def balanced_accuracy(self) -> Estimate | None:
        """The mean of the two rates. Their intervals add as independent errors do."""
        true, false = self.keeps_true.estimate, self.rejects_false.estimate
        if true is None or false is None:
            return None
        mean = (true.share + false.share) / 2
        below = hypot(true.share - true.low, false.share - false.low) / 2
        above = hypot(true.high - true.share, false.high - false.share) / 2
        return Estimate(mean, mean - below, mean + above)

    def __str__(self) -> str:
        balanced = self.balanced_accuracy or "needs both true and false items"
        return (
            f"Keeps true: {self.keeps_true}\nRejects false: {self.rejects_false}\n"
            f"Balanced accuracy: {balanced}"
        )
