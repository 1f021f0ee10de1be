"""Questions whose answer is a fact's value, written by the model or filled in from a plan."""

import re

from afcs_store.hashing import digest
from afcs_store.synthesis.afcs.entries import entry_of
from afcs_store.synthesis.afcs.sample_checks import question_fault
from afcs_store.synthesis.currency import InputHashes, row_parts
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import BYTES_PER_TOKEN
from afcs_store.synthesis.records import Fact, Result, Sample, question_and_answer
from afcs_store.synthesis.session import Answer, ModelSession
from afcs_store.synthesis.terms import holds, spans, terms

TOP_P = 0.7
"""Embellishments begin with an unlikely word, and each one costs a whole sample."""
"""For the part of a sample that code wrote, which no engine has counted."""
MAX_ANSWER = 80


def is_askable(fact: Fact) -> bool:
    """Not where the answer is long, or where the question would be "What does it use?"."""
    is_vague = fact.slot is None and fact.value_type == "text" and len(terms(fact.predicate)) < 2
    return len(fact.value) <= MAX_ANSWER and not is_vague


async def ask_question(
    session: ModelSession, fact: Fact, place: Place, variant: int | None
) -> Answer:
    """The writer sees a blank, since one that sees the answer is apt to put it in the question."""
    values: dict[str, object] = {
        "title": place.context.title,
        "statement": _with_blank(fact),
        "answer": fact.value,
        "kind": "year" if fact.value_type == "date" and fact.value.isdecimal() else fact.value_type,
    }
    budget = 30 + min(len(fact.statement) // 3, 150)
    return await session.ask(
        "question", values, max_tokens=budget, variant=variant, top_p=TOP_P, stop=("\n",)
    )


def _with_blank(fact: Fact) -> str:
    """The last place that has the value, but not in the brackets that a plan may have added."""
    statement = fact.statement
    exact = re.finditer(rf"(?<![\d,.–]){re.escape(fact.value)}(?![,.–]?\d)", statement)
    found = [match.span() for match in exact] or list(spans(statement, fact.value))
    outside = [(a, b) for a, b in found if statement.count("(", 0, a) == statement.count(")", 0, a)]
    start, end = (outside or found or [(len(statement), len(statement))])[-1]
    return f"{statement[:start]}___{statement[end:]}"


async def write_question(
    fact: Fact, variant: int, ledger: Ledger, input_hashes: InputHashes, session: ModelSession
) -> list[Result]:
    place = ledger.place(fact)
    filled = None if variant else _filled(fact, ledger)
    answer = Answer(text=filled) if filled else await ask_question(session, fact, place, variant)
    question = answer.text.strip().removeprefix("Question:").strip()
    columns = () if fact.slot is None else _named_parts(question, fact, place)
    fault = answer.fault or question_fault(question, fact, place)
    if not fault and _has_other_answers(question, fact, columns, ledger, input_hashes):
        fault = "has several answers"
    text = (
        question_and_answer(question, fact.value)
        if session.is_english
        else f"{question}\n{fact.value}"
    )
    uncounted = len(text) - (len(question) if answer.tokens else 0)
    sample = Sample(
        format="qa",
        text=text if question else "",
        hash=digest(text),
        failed=not text,
        tokens=answer.tokens + uncounted // BYTES_PER_TOKEN,
        question=question,
        answer=fact.value,
        filled=bool(filled),
        segment_ids=(place.id,),
        columns=columns,
        input_hash=input_hashes.of([place], columns),
        written_from=(fact.id,),
        states=() if fault else (fact.id,),
        dropped=fault,
    )
    return [sample]


def _filled(fact: Fact, ledger: Ledger) -> str | None:
    entry = None if fact.plain else entry_of(fact, ledger)
    pattern = entry and ledger.plans[entry.slot].question
    return entry.fill(pattern) if entry and pattern else None


def _named_parts(question: str, fact: Fact, place: Place) -> tuple[int, ...]:
    parts = row_parts(place)
    named = {index for index, part in enumerate(parts) if part and holds(question, part)}
    if not parts[0]:
        named.add(0)  # having no band or parent also narrows the rows down
    if place.unit.section_type == "infobox":
        named.add(1)  # the question asks for the field, in whatever words
    return tuple(sorted(index for index in named if parts[index] != fact.value))


def _has_other_answers(
    question: str, fact: Fact, columns: tuple[int, ...], ledger: Ledger, input_hashes: InputHashes
) -> bool:
    """Whether another row, or another fact of the same sentence or field, fits the question too."""
    place = ledger.place(fact)
    if fact.slot is not None and not columns:
        return True
    rows = input_hashes.fitting(place, columns) if columns else [place]
    asked = terms(question) & terms(fact.statement)
    for other in (other for row in rows for other in ledger.facts_by_segment[row.id]):
        is_same = holds(other.value, fact.value) or holds(fact.value, other.value)
        if is_same or other.status != "supported":
            continue
        if other.segment_id != fact.segment_id:
            if other.predicate == fact.predicate:
                return True
        elif other.value_type == fact.value_type and asked <= terms(other.statement) - terms(
            other.value
        ):
            return True
    return False
