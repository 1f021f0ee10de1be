"""Passages that state a few neighbouring facts: summaries, rewrites and continuations."""

from random import Random

from afcs_store.document.sentences import sentences as split
from afcs_store.hashing import digest, number
from afcs_store.synthesis.afcs import plain
from afcs_store.synthesis.afcs.entries import entry_of
from afcs_store.synthesis.afcs.prose import MAX_CHARACTERS
from afcs_store.synthesis.afcs.questions import TOP_P
from afcs_store.synthesis.afcs.review import Brief, Review
from afcs_store.synthesis.afcs.stating import under_heading
from afcs_store.synthesis.currency import InputHashes
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.model import BYTES_PER_TOKEN
from afcs_store.synthesis.options import FactOptions, PassageFormat
from afcs_store.synthesis.records import Drop, Fact, Result, Sample
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import holds, terms

REGISTERS = ("simple", "formal", "conversational")


async def write_passage(
    facts: list[Fact],
    variant: int,
    ledger: Ledger,
    input_hashes: InputHashes,
    options: FactOptions,
    session: ModelSession,
) -> list[Result]:
    places = list({fact.segment_id: ledger.place(fact) for fact in facts}.values())
    brief = _brief(facts, places, variant, ledger, options)
    budget = 40 + len(brief.original or " ".join(brief.facts)) * 2 // 3
    answer = await session.ask(
        brief.prompt,
        brief._asdict(),
        max_tokens=budget,
        variant=variant,
        top_p=TOP_P,
        stop=("\n\n",),
    )
    written = " ".join(answer.text.split())
    body = written if written.startswith(brief.opening) else f"{brief.opening} {written}"
    sentences = [sentence for _, sentence in split(body, ledger.language)]

    finished = sentences[:-1] if answer.fault else sentences
    review = Review(brief, facts, places, ledger)
    kept, fault = await review.sound_opening(finished, session, options.passage_threshold)
    if kept and len(kept) < len(sentences):
        body = body[: body.index(kept[-1]) + len(kept[-1])]
    fault = answer.fault or fault
    stated = [fact for fact in review.stated(kept) if fact.status == "supported"]
    text = under_heading(brief.topic, body)
    sample = Sample(
        format=brief.format,
        text=text if written else "",
        hash=digest(text),
        failed=not text,
        tokens=max(answer.tokens + (len(text) - len(written)) // BYTES_PER_TOKEN, 1),
        segment_ids=tuple(place.id for place in places),
        input_hash=input_hashes.of(places),
        written_from=tuple(fact.id for fact in facts),
        states=tuple(fact.id for fact in stated),
        dropped=None if kept else fault,
    )
    return [sample, Drop(f"passage shortened ({fault})")] if kept and fault else [sample]


def _brief(
    facts: list[Fact], places: list[Place], variant: int, ledger: Ledger, options: FactOptions
) -> Brief:
    first, statements = places[0], _statements(facts)
    if all(fact.slot is not None for fact in facts):
        # Where free wording has failed, the writer is kept close to the plain one.
        prompt = "restate" if variant >= options.realizations else "summary_rows"
        return Brief("summary", prompt, first.heading, _rows(facts, ledger))
    topic = ledger.title if first.unit.is_prose else first.heading
    lots, original = Random(number(statements, variant)), _original(places, ledger)
    match format := _format(options, lots, original, facts):
        case "rewrite":
            return Brief(
                format, format, topic, statements, original, register=lots.choice(REGISTERS)
            )
        case "continuation":
            return Brief(format, format, topic, statements[1:], opening=statements[0])
        case _:
            return Brief(format, format, topic, statements)


def _rows(facts: list[Fact], ledger: Ledger) -> list[str]:
    """Each row's cells in one line, which is far shorter than a statement for each cell.

    A field or an item has few values, and reads better in the words of its plan.
    """
    lines = []
    for row in grouped(facts, lambda fact: fact.segment_id).values():
        is_table = ledger.place(row[0]).unit.section_type == "table"
        cells = (fact for fact in row if fact.plain or is_table)
        found = [entry for fact in cells if (entry := entry_of(fact, ledger))]
        lines += [plain.line(found)] if found else []
        lines += _statements([f for f in row if not any(holds(e.value, f.value) for e in found)])
    return lines


def _statements(facts: list[Fact]) -> list[str]:
    """What to show the writer: not a fact that a fuller one contains, such as a date's year."""
    distinct = {(fact.segment_id, terms(fact.statement)): fact.statement for fact in facts}
    return [
        statement
        for (segment, said), statement in distinct.items()
        if not any(segment == other and said < fuller for other, fuller in distinct)
    ]


def _original(places: list[Place], ledger: Ledger) -> str:
    """The sentences to rewrite, unless a user has overruled something that they say."""
    facts = (fact for place in places for fact in ledger.facts_by_segment[place.id])
    if not places[0].unit.is_prose or any(fact.status == "rejected" for fact in facts):
        return ""
    text = " ".join(place.segment.text for place in places)
    return text if len(text) <= MAX_CHARACTERS else ""


def _format(options: FactOptions, lots: Random, original: str, facts: list[Fact]) -> PassageFormat:
    weights = {format: weight for format, weight in options.passages.items() if weight}
    if not original:
        weights.pop("rewrite", None)
    if len(_statements(facts)) < 2 or any(fact.plain for fact in facts):
        weights.pop("continuation", None)
    return lots.choices(list(weights), list(weights.values()))[0] if weights else "summary"
