"""Rank samples for a budget. A lower priority goes in first.

A priority is 64 bits, of which the higher decide first:

    8    round   Round 1 states each fact once, or `realizations` times. Round 2 does so again.
    24   spent   The tokens that the document has had so far. So all documents fill up together,
                 and a large one gets more only when the smaller ones have nothing left to add.
    32   chance  From the seed.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.export.options import ExportOptions
from afcs_store.export.select.shuffle import random_keys

LAST_ROUND = (1 << 8) - 2
MOST_SPENT = (1 << 24) - 1
OVER_CAP = (1 << 64) - 1


class Entry(Struct, frozen=True, gc=False):
    """A sample, as far as ranking looks at it."""

    document_id: int
    chance: int
    row: int
    tokens: int
    format: str
    fact_ids: list[int]


def rank(samples: pa.Table, options: ExportOptions) -> NDArray[np.uint64]:
    """The priority of each sample of some whole documents."""
    share, budget = options.document_share, options.budget
    cap = share * budget if share and budget else math.inf
    entries = map(
        Entry,
        samples["document_id"].to_pylist(),
        random_keys(samples, "rank", options.seed).tolist(),
        count(),
        *(samples[name].to_pylist() for name in ("tokens", "format", "fact_ids")),
    )
    priorities = np.full(len(samples), OVER_CAP, np.uint64)
    in_order = sorted(entries, key=attrgetter("document_id", "chance"))
    for _, document in groupby(in_order, attrgetter("document_id")):
        spent = 0
        for number, group in _groups(list(document), options.realizations):
            tokens = sum(entry.tokens for entry in group)
            if spent + tokens <= cap:
                priority = number << 56 | min(spent, MOST_SPENT) << 32 | group[0].chance >> 32
                for entry in group:
                    priorities[entry.row] = priority
                spent += tokens
    return priorities


def _groups(entries: list[Entry], realizations: int) -> Iterator[tuple[int, list[Entry]]]:
    """One document's samples with their rounds, in groups that go in together or not at all."""
    unused: dict[int, dict[int, Entry]] = defaultdict(dict)
    for entry in entries:
        for fact in entry.fact_ids:
            unused[fact][entry.row] = entry
    stated = dict.fromkeys(unused, 0)
    for number in count(1):
        if not (facts := [fact for fact, choices in unused.items() if choices]):
            break
        goal = number * realizations
        for fact in facts:
            group = []
            while stated[fact] < goal and unused[fact]:
                group.append(best := _best(list(unused[fact].values()), stated, goal))
                for other in best.fact_ids:
                    stated[other] += 1
                    del unused[other][best.row]
            if group:
                yield min(number, LAST_ROUND), group
    # Recipes that extract no facts write such samples.
    yield from ((1, [entry]) for entry in entries if not entry.fact_ids)


def _best(choices: list[Entry], stated: dict[int, int], goal: int) -> Entry:
    """The sample that adds most and repeats least. A passage wins a tie with a question."""
    if len(choices) == 1:
        return choices[0]

    def worth(entry: Entry) -> tuple[int, bool]:
        gain = sum(1 if stated[fact] < goal else -1 for fact in entry.fact_ids)
        return gain, entry.format != "qa"

    return max(choices, key=worth)
