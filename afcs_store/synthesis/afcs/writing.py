"""The kinds of sample that a fact gets, and which of them it has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

from afcs_store.hashing import digest
from afcs_store.synthesis.currency import InputHashes, standing_samples, usable_among
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.records import Fact, Format, Result, Sample, folded

Style = Literal[
    "question",
    "statements",
    "row",
    "second_question",
    "wording",
    "reverse",
    "third_question",
    "second_wording",
    "fourth_question",
    "passage",
    "shuffled",
]
STYLES: tuple[Style, ...] = get_args(Style)
"""The most useful first. A realization gives a fact one sample of each, but several orders
and tellings of a row."""

QUESTIONS: tuple[Style, ...] = ("question", "second_question", "third_question")
OPTIONAL_QUESTIONS: tuple[Style, ...] = ("reverse", "fourth_question")
"""The writer gives the first where it has one answer, and else the second for a number or date."""
WORDINGS: tuple[Style, ...] = ("wording", "second_wording")
WORDED = (*QUESTIONS, *OPTIONAL_QUESTIONS, *WORDINGS)
"""What one call writes for a fact, in the order of its reply."""
_PASSAGES = ("statements", "shuffled", "passage", "row")

Slot = tuple[str | None, int, int]
"""A style, a realization or an order of statements, and a fact."""


@dataclass
class Progress:
    current: list[Sample] = field(default_factory=list)
    filled: set[Slot] = field(default_factory=set)
    tries: Counter[Slot] = field(default_factory=Counter)
    failed: set[Slot] = field(default_factory=set)
    """These wait for `afcs retry`."""

    @cached_property
    def by_fact(self) -> dict[int, list[Sample]]:
        """The current samples, by the id of the first fact that they state."""
        return grouped(filter(lambda sample: sample.states, self.current), lambda s: s.states[0])

    def is_open(self, style: Style, turn: int, fact: Fact, tries: int) -> bool:
        """A sample with no style is from release 0.1.0, and counts as a whole realization."""
        own = slot(style, turn, fact)
        if own in self.filled or own in self.failed or self.tries.get(own, 0) >= tries:
            return False
        return not fact.is_old or all(turn >= self.tries[None, qa, fact.dedup_key] for qa in (0, 1))


def slot(style: str | None, turn: int, fact: Fact) -> Slot:
    """Twins share their questions and wordings, but each is in a passage with its neighbours."""
    return style, turn, fact.id if style in _PASSAGES else fact.dedup_key


def progress(ledger: Ledger) -> Progress:
    """Of the samples that still stand, the oldest in each slot is current."""
    found, standing = Progress(), sorted(standing_samples(ledger), key=lambda sample: sample.id)

    own_slots, tried = {}, list[Slot]()
    for sample in standing:
        own_slots[sample.id] = aimed_at = _slots(sample, sample.states, ledger)
        if sample.style is None:
            aimed_at = aimed_at | _slots(sample, sample.written_from, ledger)
        if sample.failed and sample.style:
            found.failed |= aimed_at
        else:
            tried += aimed_at
    found.tries.update(tried)
    usable = usable_among(standing, ledger)
    ambiguous, texts = _ambiguous(usable), set()
    for sample in usable:
        own = own_slots[sample.id]
        is_wanted = not own <= found.filled or (sample.style is None and sample.current)
        if is_wanted and sample.hash not in texts and sample.question not in ambiguous:
            found.current.append(sample)
            found.filled.update(own)
            texts.add(sample.hash)
    return found


def _slots(sample: Sample, fact_ids: Sequence[int], ledger: Ledger) -> set[Slot]:
    """For a sample with no style, the place of the realization says whether it is a question."""
    turn = sample.part[0] if sample.style else sample.format == "qa"
    return {slot(sample.style, turn, ledger.facts[id]) for id in fact_ids}


def _ambiguous(samples: list[Sample]) -> set[str | None]:
    """The questions that have been given different answers."""
    asked = grouped((s for s in samples if s.question), lambda s: folded(s.question or ""))
    clashes = (same for same in asked.values() if len({s.answer for s in same}) > 1)
    return {sample.question for same in clashes for sample in same}


def new_sample(
    ledger: Ledger,
    style: Style,
    turn: int,
    format: Format,
    text: str,
    facts: Sequence[Fact],
    *,
    drawn_on: Sequence[Fact] = (),
    columns: tuple[int, ...] = (),
    stamp: int = 0,
    **fields: Any,
) -> Sample:
    """It states `facts`, and also retires with those that it only takes words from."""
    sources = (*facts, *drawn_on)
    segment_ids = tuple(dict.fromkeys([fact.segment_id for fact in sources]))
    return Sample(
        format=format,
        text=text,
        hash=digest(text),
        tokens=tokens_in(text),
        segment_ids=segment_ids,
        columns=columns,
        part=(turn, stamp),
        input_hash=ledger.kept(InputHashes).of(segment_ids, columns),
        written_from=tuple(fact.id for fact in sources),
        states=tuple(fact.id for fact in facts),
        style=style,
        rank=1 + turn * len(STYLES) + STYLES.index(style),
        **fields,
    )


def failure(
    ledger: Ledger, style: Style, turn: int, facts: Sequence[Fact], error: str
) -> list[Result]:
    """The record of a call about these facts that has failed."""
    return [new_sample(ledger, style, turn, "qa", "", facts, dropped=error, failed=True)]
