"""Has the model word each fact again and ask for it both ways, and verifies all that it wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

from afcs_store.synthesis.afcs import lines
from afcs_store.synthesis.afcs.drafts import Draft, Item
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.premises import likeness
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.afcs.verify import verify_alike
from afcs_store.synthesis.afcs.writing import WORDED, Style, failure, progress, slot
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.records import Drop, Fact, Result, Sample
from afcs_store.synthesis.session import ModelSession, together

KNOWN_FACTS = 4
"""How many facts of the first sentence the writer may use to say which subject is meant."""


class Wanted(NamedTuple):
    """The styles that a fact lacks."""

    due: set[Style]
    """Those that a job is run for."""
    welcome: set[Style]
    """Those, and the others that come with them or not at all."""
    reusable: dict[Style, Draft]
    """What it or a twin had before an edit, where that has not been tried."""


@dataclass(frozen=True)
class Wordings:
    """One call's items, all of one run."""

    items: list[Item]
    turn: int
    wanted: dict[int, Wanted]
    """By fact id."""
    ledger: Ledger
    options: AfcsOptions

    async def write(self, session: ModelSession) -> list[Result]:
        reused = [self._reused(item).values() for item in self.items]
        new = [item for item in self.items if self._to_write(item)]
        calls = [[item] for item in new] if session.is_small else [new]
        replies = await together(self._ask(items, session) for items in calls if items)
        groups = [alike for draft in chain(*reused, *replies) for alike in self._samples(draft)]
        results: list[Result] = []
        least = self.options.passage_threshold
        for sample in await verify_alike(groups, self.ledger, least, session):
            # A refusal counts as a try only where a call would be made for it.
            if not sample.dropped or sample.style in self.wanted[sample.states[0]].due:
                results.append(sample)
            elif sample.text:
                results.append(Drop(sample.dropped))
        return results

    def failed(self, error: str) -> list[Result]:
        facts = [fact for item in self.items for fact in item.facts]
        results: list[Result] = []
        for style in WORDED:
            if own := [fact for fact in facts if style in self.wanted[fact.id].due]:
                results += failure(self.ledger, style, self.turn, own, error)
        return results

    def _reused(self, item: Item) -> dict[Style, Draft]:
        return {} if item.pattern else self.wanted[item.facts[0].id].reusable

    def _to_write(self, item: Item) -> set[Style]:
        return self.wanted[item.facts[0].id].due - self._reused(item).keys()

    def _tries(self, fact: Fact) -> int:
        tries = self.ledger.kept(progress).tries
        return max(tries[slot(style, self.turn, fact)] for style in self.wanted[fact.id].due)

    async def _ask(self, items: list[Item], session: ModelSession) -> list[Draft]:
        """What a cut-off reply lacks counts as a try."""
        done = self.ledger.kept(progress)
        known = [] if session.is_small else self._known
        had = (sample for item in items for sample in done.by_fact[item.facts[0].id])
        earlier = [sample for sample in had if sample.style in WORDED]
        # A minor fact gets only one question, so none is minor where more is due.
        is_more_due = any(self._to_write(item) != {"question"} for item in items)
        values: dict[str, object] = {
            "every_part": bool(self.options.questions) or is_more_due,
            "title": self.ledger.title,
            "known": [fact.statement for fact in known],
            "facts": [item.line for item in items],
            "earlier": [each.question or each.text for each in earlier],
        }
        budget = sum(70 + 9 * tokens_in(item.facts[0].statement) for item in items)
        variant = 100 * self.turn + self._tries(items[0].facts[0]) or None
        answer = await session.ask("wordings", values, max_tokens=budget, variant=variant)
        found = dict(reversed(list(lines.numbered(answer.or_fail(), len(items)))))
        seen = [*(item.facts[0] for item in items if not item.pattern), *known]
        seen += [self.ledger.facts[id] for sample in earlier for id in sample.written_from[1:]]
        return [
            Draft(item, style, self.turn, text.strip(), seen, self.ledger)
            for index, item in enumerate(items)
            for style, text in zip(WORDED, _parts(found.get(index, "")), strict=False)
            if style not in self._reused(item)
        ]

    @cached_property
    def _known(self) -> list[Fact]:
        """The facts of the first sentence, unless the items are those."""
        about = self.ledger.kept(Source).about
        own = {fact.id for item in self.items for fact in item.facts}
        facts = self.ledger.supported_by_segment[about.id] if about else []
        return [fact for fact in facts if fact.id not in own][:KNOWN_FACTS]

    def _samples(self, draft: Draft) -> list[list[Sample]]:
        """A sample for each fact that wants one, in groups of rows that read alike."""
        facts = [fact for fact in draft.item.facts if draft.style in self.wanted[fact.id].welcome]
        if draft.item.pattern is None:
            return [[draft.sample(fact)] for fact in facts]
        shapes = grouped(facts, lambda f: (likeness(f, self.ledger), draft.words_shared_with(f)))
        return [list(map(draft.sample, alike)) for alike in shapes.values()]


def _parts(line: str) -> Iterator[str]:
    """Those that a line lacks are empty."""
    return chain(line.split("|"), repeat(""))
