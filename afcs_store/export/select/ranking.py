"""Rank samples for a budget. A lower priority goes in first.

A priority is 64 bits, of which the higher decide first:

    8    round   Round 1 states each fact once, or `realizations` times. Round 2 does so again.
    24   spent   The tokens that the document has had so far. So all documents fill up together,
                 and a large one gets more only when the smaller ones have nothing left to add.
    32   chance  From the seed.

In each round a fact takes its most useful sample, which is the one of lowest `rank`. A question
waits while it would bring questions to half of its document's tokens, since questions alone teach
less than a mix. Only the first round takes one regardless, for a fact that no passage states.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.export.options import ExportOptions
from afcs_store.export.select.shuffle import random_keys

ROUNDS = 127
"""The rounds that are told apart. As many again follow, for the questions that had to wait."""
MOST_SPENT = (1 << 24) - 1
OVER_CAP = (1 << 64) - 1


class Entry(Struct, frozen=True, gc=False):
    """A sample, as far as ranking looks at it."""

    document_id: int
    chance: int
    row: int
    is_question: bool
    tokens: int
    rank: int
    fact_ids: list[int]


def priorities(samples: pa.Table, options: ExportOptions) -> NDArray[np.uint64]:
    """The priority of each sample of some whole documents."""
    share, budget = options.document_share, options.budget
    cap = share * budget if share and budget else math.inf
    entries = map(
        Entry,
        samples["document_id"].to_pylist(),
        random_keys(samples, "rank", options.seed).tolist(),
        count(),
        pc.equal(samples["format"], "qa").to_pylist(),
        *(samples[name].to_pylist() for name in ("tokens", "rank", "fact_ids")),
    )
    found = np.full(len(samples), OVER_CAP, np.uint64)
    in_order = sorted(entries, key=attrgetter("document_id", "rank", "chance"))
    for _, document in groupby(in_order, attrgetter("document_id")):
        spent = 0
        for number, group in _Document(list(document), options).groups():
            tokens = sum(entry.tokens for entry in group)
            if spent + tokens <= cap:
                priority = number << 56 | min(spent, MOST_SPENT) << 32 | group[0].chance >> 32
                for entry in group:
                    found[entry.row] = priority
                spent += tokens
    return found


class _Document:
    """Deals out one document's samples, which come sorted by rank."""

    def __init__(self, entries: list[Entry], options: ExportOptions) -> None:
        self._entries, self._realizations = entries, options.realizations
        self._unused: dict[int, dict[int, Entry]] = defaultdict(dict)
        for entry in entries:
            for fact in entry.fact_ids:
                self._unused[fact][entry.row] = entry
        self._stated: Counter[int] = Counter()
        self._allowance = math.inf if options.mix else 0
        """By how many tokens the passages lead the questions. A mix sets the shares itself."""

    def groups(self) -> Iterator[tuple[int, list[Entry]]]:
        """The samples with their rounds, in groups that go in together or not at all."""
        # Recipes that extract no facts write such samples.
        yield from ((1, [entry]) for entry in self._entries if not entry.fact_ids)
        yield from self._rounds()
        self._allowance = math.inf
        yield from ((ROUNDS + number, group) for number, group in self._rounds())

    def _rounds(self) -> Iterator[tuple[int, list[Entry]]]:
        for number in count(1):
            facts = [fact for fact, choices in self._unused.items() if choices]
            if not any(self._next(fact, math.inf) for fact in facts):
                return
            goal = number * self._realizations
            for fact in sorted(facts, key=self._lowest_rank):
                group: list[Entry] = []
                while self._stated[fact] < goal and (chosen := self._next(fact, goal)):
                    group += map(self._take, chosen)
                if group:
                    yield min(number, ROUNDS), group

    def _next(self, fact: int, goal: float) -> list[Entry]:
        """What a fact takes next: a passage, questions, or for now nothing."""
        passage, question = self._passage(fact, goal), self._question(fact)
        if passage is None:
            is_needed = self._stated[fact] < self._realizations
            return [question] if question and (is_needed or self._fit([question])) else []
        # Until a fact is stated, questions stand in for all that the passage adds, or for nothing.
        # Otherwise its other facts would bring it in after all, and repeat this one.
        others = [x for x in passage.fact_ids if not self._stated[x]]
        asked = [question] if self._stated[fact] else list(map(self._question, others))
        better = [each for each in asked if each and each.rank < passage.rank]
        if len(better) == len(asked) and self._fit(better):
            return list({each.row: each for each in better}.values())
        return [passage]

    def _passage(self, fact: int, goal: float) -> Entry | None:
        """The passage that repeats least, then the most useful, then the one that adds most."""

        def cost(entry: Entry) -> tuple[int, int, int]:
            repeats = sum(self._stated[other] >= goal for other in entry.fact_ids)
            return repeats, entry.rank, -len(entry.fact_ids)

        passages = (entry for entry in self._unused[fact].values() if not entry.is_question)
        return min(passages, key=cost, default=None)

    def _question(self, fact: int) -> Entry | None:
        return next((entry for entry in self._unused[fact].values() if entry.is_question), None)

    def _lowest_rank(self, fact: int) -> int:
        return next(iter(self._unused[fact].values())).rank

    def _fit(self, questions: list[Entry]) -> bool:
        return sum(question.tokens for question in questions) < self._allowance

    def _take(self, entry: Entry) -> Entry:
        self._allowance += -entry.tokens if entry.is_question else entry.tokens
        for fact in entry.fact_ids:
            self._stated[fact] += 1
            del self._unused[fact][entry.row]
        return entry
