"""Finds what was written for a fact before an edit, so that the model need not write it again.

An edited sentence is a new segment with new facts, though many of them are twins of the old ones.
"""

from afcs_store.synthesis.afcs.drafts import Draft, Item
from afcs_store.synthesis.afcs.writing import WORDED, Slot, Style, slot
from afcs_store.synthesis.currency import usable_among
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Fact


def earlier_drafts(fact: Fact, turn: int, ledger: Ledger) -> dict[Style, Draft]:
    """The newest text of each style. As drafts, they are checked and verified like any other."""
    written = ledger.kept(_written)
    found = {style: written.get(slot(style, turn, fact)) for style in WORDED}
    return {
        style: Draft(Item([fact]), style, turn, *text_and_sources, ledger)
        for style, text_and_sources in found.items()
        if text_and_sources
    }


def _written(ledger: Ledger) -> dict[Slot, tuple[str, list[Fact]]]:
    """By slot, each text whose facts all have a twin today, with those twins."""
    today = {fact.dedup_key: fact for fact in ledger.supported}
    keys = ledger.retired | {id: fact.dedup_key for id, fact in ledger.facts.items()}
    twins = {id: today[key] for id, key in keys.items() if key in today}
    found = {}
    for sample in sorted(usable_among(ledger.samples, ledger), key=lambda sample: sample.id):
        is_worded = sample.style in WORDED and not sample.filled
        if is_worded and all(id in twins for id in sample.written_from):
            own, *others = (twins[id] for id in sample.written_from)
            text = sample.question or sample.text
            found[slot(sample.style, sample.part[0], own)] = text, others
    return found
