"""Finds what was written for a fact before an edit, so that it is neither lost nor paid for twice.

An edited sentence is a new segment with new facts, though many of them are twins of the old ones.
"""

from collections import defaultdict
from typing import cast

from afcs_store.synthesis.afcs.drafts import Draft, Item
from afcs_store.synthesis.afcs.writing import WORDED, Slot, Style, progress, slot
from afcs_store.synthesis.currency import usable_among
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Fact, Sample


def lost_styles(fact: Fact, turn: int, ledger: Ledger) -> set[Style]:
    """Those in which the fact or a twin has a sample that is no longer current."""
    return ledger.kept(_lost).get((turn, fact.dedup_key), set())


def earlier_drafts(fact: Fact, turn: int, ledger: Ledger) -> dict[Style, Draft]:
    """The newest text of each style that was written from the same title, language and words.

    As drafts, they are checked and verified like any other.
    """
    written, found = ledger.kept(_written), {}
    for style in WORDED:
        for sample, others in written[slot(style, turn, fact)]:
            draft = Draft(Item([fact]), style, turn, sample.question or sample.text, others, ledger)
            if sample.part == (turn, draft.stamp):
                found[style] = draft
    return found


def _lost(ledger: Ledger) -> dict[tuple[int, int], set[Style]]:
    twins, found = ledger.kept(_twins), defaultdict(set)
    for sample in ledger.kept(_retired):
        if twin := twins.get(sample.states[0]):
            found[sample.part[0], twin.dedup_key].add(cast(Style, sample.style))
    return found


def _written(ledger: Ledger) -> dict[Slot, list[tuple[Sample, list[Fact]]]]:
    """By slot, the samples whose facts all have a twin today, with those that they drew on."""
    twins, found = ledger.kept(_twins), defaultdict(list)
    for sample in ledger.kept(_retired):
        if not sample.filled and all(id in twins for id in sample.written_from):
            own, *others = (twins[id] for id in sample.written_from)
            found[slot(sample.style, sample.part[0], own)].append((sample, others))
    return found


def _retired(ledger: Ledger) -> list[Sample]:
    """The questions and wordings that passed their checks but are not current, oldest first."""
    current = {sample.id for sample in ledger.kept(progress).current}
    gone = (s for s in ledger.samples if s.id not in current and s.style in WORDED)
    return usable_among(sorted(gone, key=lambda sample: sample.id), ledger)


def _twins(ledger: Ledger) -> dict[int, Fact]:
    """By the id of a fact of any revision, the supported fact that says the same today."""
    today = {fact.dedup_key: fact for fact in ledger.supported}
    keys = ledger.retired | {id: fact.dedup_key for id, fact in ledger.facts.items()}
    return {id: today[key] for id, key in keys.items() if key in today}
