"""Fit ranked samples to a number of tokens and a mix of formats, without holding them in memory."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.errors import AfcsError
from afcs_store.export.options import SAMPLE_FORMATS, ExportOptions
from afcs_store.export.select.shuffle import random_keys

DIGIT = 16


class Part(Struct, frozen=True):
    """Formats that share one part of the budget. With no formats named, it takes any."""

    formats: tuple[str, ...]
    share: float

    def of(self, samples: pa.Table) -> pa.Table:
        if not self.formats:
            return samples
        return samples.filter(pc.is_in(samples["format"], pa.array(self.formats)))


class Quota(Struct, frozen=True):
    """What a part gets: every sample `passes` times, and those ranked before `cut` once more."""

    part: Part
    passes: int
    cut: int
    length: float
    """The passes in all, the last one as a fraction."""


def parts_of(mix: dict[str, float]) -> list[Part]:
    """The formats that a mix does not name share what it leaves."""
    if not mix:
        return [Part((), 1.0)]
    rest = Part(tuple(name for name in SAMPLE_FORMATS if name not in mix), 1 - sum(mix.values()))
    named = [Part((name,), share) for name, share in sorted(mix.items())]
    return [part for part in (*named, rest) if round(part.share, 6) > 0]


def allot(ranked: Iterable[pa.Table], options: ExportOptions) -> list[Quota]:
    """Divide the budget among the samples to train on. `ranked` is read several times."""
    supply = {
        part: sum(pc.sum(part.of(samples)["tokens"], min_count=0).as_py() for samples in ranked)
        for part in parts_of(options.mix)
    }
    if options.since and options.budget is None:  # an edit need not bring every format
        supply = {part: tokens for part, tokens in supply.items() if tokens}
    most = min((tokens / part.share for part, tokens in supply.items()), default=0)
    # OLMo-core refuses a mix whose source is short, so a share is a floor and not a ceiling.
    is_floor = options.share is not None
    whole = math.ceil if is_floor else math.floor
    quotas = []
    for part, tokens in supply.items():
        wanted = whole(round(part.share * (options.budget or most), 3))
        if not tokens or (wanted > tokens and not options.repeat):
            raise AfcsError(_shortage(part, tokens, wanted, options))
        passes, rest = divmod(wanted, tokens)
        cut = _first_not_to_fit(ranked, part, rest - is_floor) + is_floor if rest else 0
        quotas.append(Quota(part, passes, cut, wanted / tokens))
    return quotas


def copies(samples: pa.Table, quota: Quota, seed: int) -> Iterator[pa.Table]:
    """The samples that a quota takes, pass by pass, with keys that put the passes end to end.

    Each part's passes are stretched over all keys, so the mix holds all through the release.
    """
    own = quota.part.of(samples)
    for number in range(math.ceil(quota.length)):
        if number == 1:  # validation samples leave once
            own = for_training(own)
        chosen = own if number < quota.passes else own.filter(_priorities(own) < quota.cut)
        if len(chosen):
            width = min(1, quota.length - number)
            within = random_keys(chosen, seed, number) / 2.0**64
            place = (number + width * within) / quota.length
            keys = (np.minimum(place, np.nextafter(1, 0)) * 2.0**64).astype(np.uint64)
            yield (
                chosen.drop_columns(["shuffle_key", "copy"])
                .append_column("shuffle_key", pa.array(keys))
                .append_column("copy", pa.array(np.full(len(chosen), number, np.int32)))
            )


def for_training(samples: pa.Table) -> pa.Table:
    return samples.filter(pc.equal(samples["split"], "train"))


def _first_not_to_fit(ranked: Iterable[pa.Table], part: Part, room: int) -> int:
    """The priority at which the tokens pass `room`, found one 16-bit digit at a time."""
    found = 0
    for shift in range(64 - DIGIT, -1, -DIGIT):
        tokens = np.zeros(1 << DIGIT)
        for samples in map(part.of, ranked):
            digits = _priorities(samples) >> shift
            near = digits >> DIGIT == found
            weights = samples["tokens"].to_numpy()[near]
            tokens += np.bincount(digits[near].astype(np.uint16), weights, len(tokens))
        digit = int(np.searchsorted(tokens.cumsum(), room, side="right"))
        room -= int(tokens[:digit].sum())
        found = found << DIGIT | digit
    return found


def _priorities(samples: pa.Table) -> NDArray[np.uint64]:
    return np.asarray(samples["priority"], np.uint64)


def _shortage(part: Part, tokens: int, wanted: int, options: ExportOptions) -> str:
    kind = f" of {', '.join(part.formats)}" if part.formats else ""
    if not tokens:
        return f"The selection has no samples{kind} to train on. Widen it, or change the budget."
    remedy = "raise --document-share" if options.document_share else "add --repeat"
    return (
        f"The budget needs {wanted:,} tokens{kind}, and the selection has {tokens:,}. "
        f"Ask for fewer, or {remedy}."
    )
