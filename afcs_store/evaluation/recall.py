"""What a recipe made of labelled texts and tables: recall, the size of its facts, and the cost."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from afcs_store.evaluation.gold import GoldEntry, Passage
from afcs_store.evaluation.matching import all_words, words
from afcs_store.evaluation.rates import Rate
from afcs_store.sources import html, markdown
from afcs_store.sources.page import Identity, Page
from afcs_store.sources.record import Record
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.records import Sample

STATEMENT_SHARE = 0.8
"""The share of a gold statement's words that one text must have."""
_HIDDEN_DATE = re.compile(r"\( ?\d{4}(?:-\d\d){1,2} ?\)")
"""InfoTabS kept the machine-readable dates that a page does not show."""


class Usage(Struct, frozen=True):
    stage: str
    model: str
    calls: int
    prompt_tokens: int
    output_tokens: int


class RecipeRun(Struct, frozen=True):
    """One recipe's run on some documents."""

    recipe: str
    ledgers: list[Ledger]
    """In the order of the documents."""
    usage: list[Usage]
    seconds: float
    failures: int
    """Tasks, segments and facts that the model gave no usable reply for."""


class RecallReport(Struct, frozen=True, kw_only=True):
    recipe: str
    items: int
    in_facts: Rate
    in_samples: Rate | None
    supported: Rate
    facts_per_sentence: float | None
    """Supported facts for each sentence of prose."""
    median_fact_words: float | None
    usage: list[Usage]
    seconds: float
    failures: int


class Texts(NamedTuple):
    facts: list[str]
    samples: list[str]


def record_of(passage: Passage, position: int) -> Record:
    """A passage as a document. Its id is `position`, since a file's ids need not be unique."""
    identity = Identity(source_id=str(position), title=passage.title or "")
    place = f"item {passage.id}"
    if passage.html is None:
        return Page(identity, place, markdown.plain_blocks, passage.text or "").record()
    # InfoTabS stripped the class by which an infobox is known.
    marked = '<table class="infobox"' if passage.is_infobox else "<table"
    return Page(identity, place, html.blocks, passage.html.replace("<table", marked, 1)).record()


def report(passages: Sequence[Passage], run: RecipeRun, *, samples: bool) -> RecallReport:
    ledgers = run.ledgers
    found = [each for pair in zip(passages, ledgers, strict=True) for each in _found(*pair)]
    facts = (fact for ledger in ledgers for fact in ledger.facts.values())
    return RecallReport(
        recipe=run.recipe,
        items=len(passages),
        in_facts=Rate.of(in_facts for in_facts, _ in found),
        in_samples=Rate.of(in_samples for _, in_samples in found) if samples else None,
        supported=Rate.of(fact.status == "supported" for fact in facts),
        facts_per_sentence=facts_per_sentence(ledgers),
        median_fact_words=median_fact_words(ledgers),
        usage=run.usage,
        seconds=run.seconds,
        failures=run.failures,
    )


def current_samples(ledger: Ledger) -> list[Sample]:
    return [sample for sample in ledger.samples if sample.current]


def facts_per_sentence(ledgers: Sequence[Ledger]) -> float | None:
    sentences = sum(p.unit.is_prose for ledger in ledgers for p in ledger.places.values())
    facts = sum(ledger.place(f).unit.is_prose for ledger in ledgers for f in ledger.supported)
    return facts / sentences if sentences else None


def median_fact_words(ledgers: Sequence[Ledger]) -> float | None:
    lengths = [len(fact.statement.split()) for ledger in ledgers for fact in ledger.supported]
    return median(lengths) if lengths else None


def has_entry(texts: Iterable[str], wanted: GoldEntry) -> bool:
    """Whether one text has the answer's words in a row, or most words of the statement."""
    if wanted.answer is not None:
        phrase = f" {' '.join(words(str(wanted.answer)))} "
        return any(phrase in f" {' '.join(words(text))} " for text in texts)
    said = set(words(wanted.statement or ""))
    return any(len(said.intersection(words(text))) >= STATEMENT_SHARE * len(said) for text in texts)


def has_cell(texts: Iterable[str], cell: str) -> bool:
    """Whether the texts have every word of a cell between them, since it may hold many values."""
    return {word for text in texts for word in all_words(text)}.issuperset(words(cell))


def _found(passage: Passage, ledger: Ledger) -> Iterator[tuple[bool, bool]]:
    """For each gold entry or cell, whether it is in the facts and whether in the samples."""
    everything = _texts(ledger, set(ledger.places))
    for wanted in passage.gold or ():
        yield has_entry(everything.facts, wanted), has_entry(everything.samples, wanted)
    body = (passage.grid or [])[0 if passage.is_infobox else 1 :]
    for position, row in enumerate(body):
        texts = _texts(ledger, _segments_of(row, position, ledger))
        values = (_HIDDEN_DATE.sub(" ", unescape(cell)) for cell in row[1:])
        cells = values if passage.is_infobox else row
        for cell in filter(words, cells):
            yield has_cell(texts.facts, cell), has_cell(texts.samples, cell)


def _texts(ledger: Ledger, segment_ids: set[int]) -> Texts:
    return Texts(
        [fact.statement for fact in ledger.supported if fact.segment_id in segment_ids],
        [s.text for s in current_samples(ledger) if segment_ids.intersection(s.segment_ids)],
    )


def _segments_of(row: list[str], position: int, ledger: Ledger) -> set[int]:
    """The segment most like a gold row, so that a "2" elsewhere in the table does not count."""
    wanted = set(words(" ".join(row)))

    def likeness(numbered: tuple[int, Place]) -> tuple[float, int]:
        index, place = numbered
        has = set(words(place.segment.text))
        return len(wanted & has) / (len(wanted | has) or 1), -abs(index - position)

    best = max(enumerate(ledger.places.values()), key=likeness, default=None)
    # A gold infobox row can be a whole group of fields, under the group's name.
    key = words(row[0]) if row else []
    places = (p for p in ledger.places.values() if p.unit.section_type == "infobox")
    grouped = {place.id for place in places if key in map(words, place.segment.labels)}
    return grouped | ({best[1].id} if best else set())
