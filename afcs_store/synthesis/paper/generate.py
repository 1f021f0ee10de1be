"""Generation as published: for each fact, one or two questions and one sample of another format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from afcs_store.document.sentences import sentences as split
from afcs_store.hashing import digest
from afcs_store.synthesis.currency import InputHashes, standing_samples
from afcs_store.synthesis.failures import guarded
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.model import UnusableReplyError, tokens_in
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.paper.chunks import shown
from afcs_store.synthesis.paper.filters import QUESTIONS_PER_FACT, deduplicated, degeneration
from afcs_store.synthesis.paper.replies import INTEGER, TEXT, Schema, array, objects, one_of, record
from afcs_store.synthesis.records import Drop, Fact, Format, Result, Sample, question_and_answer
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.synthesis.terms import holds, share_known, terms, under_heading

FACTS_PER_BATCH = 4
MAX_TOKENS = 1000
TRIES = 2
"""Only a fact that a reply left out is asked for again."""

FIELDS: dict[Format, tuple[str, str]] = {
    "summary": ("input_text", "summary"),
    "continuation": ("prefix", "continuation"),
    "rewrite": ("original", "rewritten"),
}
"""What each format calls its input span and its output."""


@dataclass(frozen=True)
class Batch:
    """A few facts of one unit, which one call writes about."""

    facts: list[Fact]
    ledger: Ledger
    input_hashes: InputHashes

    @cached_property
    def places(self) -> list[Place]:
        """Their segments, and the sentences before any that does not name its fact's subject."""
        ledger = self.ledger
        order = list(ledger.places)
        ids = {fact.segment_id for fact in self.facts}
        for fact in self.facts:
            place = ledger.place(fact)
            if not holds(f"{place.topic} {place.segment.text}", fact.subject):
                earlier = (ledger.places[id] for id in order[: order.index(place.id)])
                prose = [each.id for each in earlier if each.unit.is_prose]
                ids.update(prose[len(prose) - len(place.context.before) :])
        return [ledger.places[id] for id in order if id in ids]

    def sample(self, fact: Fact, format: Format, text: str, **fields: Any) -> Sample:
        """It depends on all the text that its writer saw."""
        sample = Sample(
            format=format,
            text=text,
            hash=digest(text),
            tokens=tokens_in(text),
            segment_ids=tuple(place.id for place in self.places),
            input_hash=self.input_hashes.of(tuple(place.id for place in self.places)),
            written_from=(fact.id,),
            states=(),
            style=WRITERS[format == "qa"].prompt,
        )
        return replace(sample, **fields)


def _question(found: dict[str, str], fact: Fact, batch: Batch) -> Sample | None:
    if not (question := found.get("question")):
        return None
    fault = degeneration([question])
    is_stated = not (fault or holds(question, fact.value)) and _names(question, fact)
    return batch.sample(
        fact,
        "qa",
        question_and_answer(question, fact.value),
        question=question,
        answer=fact.value,
        states=(fact.id,) if is_stated else (),
        dropped=fault,
    )


def _passage(found: dict[str, str], fact: Fact, batch: Batch) -> Sample | None:
    format = next((name for name, (_, output) in FIELDS.items() if found.get(output)), None)
    if format is None:
        return None
    span, body = (found.get(name, "") for name in FIELDS[format])
    if format == "continuation" and not body.startswith(span):
        body = f"{span} {body}"
    ledger, place = batch.ledger, batch.ledger.place(fact)
    topic = ledger.title if place.unit.is_prose else place.topic
    sentences = [sentence for _, sentence in split(body, ledger.language)]
    nearby = [other for each in batch.places for other in ledger.facts_by_segment[each.id]]
    stated = [other for other in nearby if _states(f"{topic}\n{body}", other)]
    is_overruled = any(other.status == "rejected" for other in stated)
    fault = degeneration(sentences) or ("states a rejected fact" if is_overruled else None)
    supported = {other.id for other in ledger.supported}
    return batch.sample(
        fact,
        format,
        under_heading(topic, body),
        hash=digest(ledger.title, format, span or body),  # repeats are known by their input span
        states=() if fault else tuple(other.id for other in stated if other.id in supported),
        dropped=fault,
    )


def _names(text: str, fact: Fact) -> bool:
    return share_known(fact.subject, terms(text)) >= 0.5


def _states(text: str, fact: Fact) -> bool:
    """Whether a text has a fact's value, its subject and most of its other words."""
    is_about = _names(text, fact) and share_known(fact.statement, terms(text)) >= 0.6
    return is_about and holds(text, fact.value)


class Writer(NamedTuple):
    """One of the two generation prompts."""

    prompt: str
    schema: Schema
    per_fact: int
    tokens_per_fact: int
    read: Callable[[dict[str, str], Fact, Batch], Sample | None]


def _shape(format: Format, **more: Schema) -> Schema:
    texts = dict.fromkeys(FIELDS[format], TEXT)
    return record(fact_id=INTEGER, output_type=one_of(format), **more, **texts)


_STYLE = one_of("simplified", "formal", "paraphrase")
_QUESTION = record(fact_id=INTEGER, question=TEXT, answer=TEXT)
_PASSAGE = {"anyOf": [_shape("summary"), _shape("continuation"), _shape("rewrite", style=_STYLE)]}
WRITERS = {
    True: Writer("paper_qa", _QUESTION, QUESTIONS_PER_FACT, 150, _question),
    False: Writer("paper_passage", _PASSAGE, 1, 250, _passage),
}
"""By whether they write questions."""


def generate(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    input_hashes = InputHashes(ledger)
    tries: Counter[tuple[bool, int]] = Counter()
    for sample in standing_samples(ledger):
        dedup_key = ledger.facts[sample.written_from[0]].dedup_key
        tries[sample.format == "qa", dedup_key] += TRIES if sample.text or sample.failed else 1
    distinct = [
        twins[0] for twins in grouped(ledger.writable, lambda fact: fact.dedup_key).values()
    ]
    wanted = _tries_wanted(ledger, options)
    for is_question in WRITERS if any(options.passages.values()) else [True]:
        due = (
            f
            for f in distinct
            if tries[is_question, f.dedup_key] < wanted[is_question, f.dedup_key]
        )
        due = (f for f in due if not is_question or options.asks_about(f, ledger.place(f)))
        for facts in grouped(due, lambda fact: _batch_key(ledger.place(fact))).values():
            for start in range(0, len(facts), FACTS_PER_BATCH):
                batch = Batch(facts[start : start + FACTS_PER_BATCH], ledger, input_hashes)
                write = partial(
                    _write, batch, is_question, tries[is_question, facts[start].dedup_key]
                )
                yield guarded(write, partial(_unwritten, batch, batch.facts, is_question, True))


def _tries_wanted(ledger: Ledger, options: FactOptions) -> dict[tuple[bool, int], int]:
    """One reply is enough, unless a fact is short of a set number of different questions."""
    wanted: dict[tuple[bool, int], int] = defaultdict(lambda: TRIES)
    if options.questions:
        questions = (sample for sample in deduplicated(ledger, options) if sample.format == "qa")
        asked = Counter(ledger.facts[sample.written_from[0]].dedup_key for sample in questions)
        for dedup_key, count in asked.items():
            if count < options.questions:
                wanted[True, dedup_key] = 2 * options.questions * TRIES
    return wanted


def _batch_key(place: Place) -> tuple[int, tuple[str, ...]]:
    return place.unit.start, place.context.header


async def _write(
    batch: Batch, is_question: bool, variant: int, session: ModelSession
) -> list[Result]:
    writer, count = WRITERS[is_question], len(batch.facts)
    facts = {str(number): fact for number, fact in enumerate(batch.facts, 1)}
    values: dict[str, object] = {
        "topic": batch.places[-1].topic,
        "context": shown(batch.places),
        "facts": [(fact, batch.ledger.place(fact)) for fact in batch.facts],
    }
    answer = await session.ask(
        writer.prompt,
        values,
        max_tokens=min(100 + writer.tokens_per_fact * count, MAX_TOKENS),
        variant=variant,
        schema=array(writer.schema, count, count * writer.per_fact),
    )
    results: list[Result] = []
    for found in objects(answer.text):
        fact = facts.get(found.get("fact_id", ""))
        sample = writer.read(found, fact, batch) if fact else None
        results.append(sample or Drop("malformed record" if fact else "invented id"))
    written = {each.written_from[0] for each in results if isinstance(each, Sample)}
    if not written:
        raise UnusableReplyError(answer.fault or "malformed reply")
    missing = [fact for fact in batch.facts if fact.id not in written]
    return results + _unwritten(
        batch, missing, is_question, False, answer.fault or "omitted from reply"
    )


def _unwritten(
    batch: Batch, facts: list[Fact], is_question: bool, failed: bool, reason: str
) -> list[Result]:
    format: Format = "qa" if is_question else "summary"
    return [batch.sample(fact, format, "", dropped=reason, failed=failed) for fact in facts]
