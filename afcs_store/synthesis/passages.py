"""Passages that state a few neighbouring facts: summaries, rewrites and continuations."""

import asyncio
from collections.abc import Sequence
from random import Random

from afcs_store.document.sentences import sentences as split
from afcs_store.hashing import digest, number
from afcs_store.synthesis.asking import Asker
from afcs_store.synthesis.currency import Bases
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.options import Options, PassageFormat
from afcs_store.synthesis.prose import MAX_CHARACTERS
from afcs_store.synthesis.qualifiers import qualifiers
from afcs_store.synthesis.questions import CHARACTERS_PER_TOKEN
from afcs_store.synthesis.records import Fact, Result, Sample
from afcs_store.synthesis.sample_checks import is_copy, misattributes, passage_fault, states
from afcs_store.synthesis.terms import holds, terms

REGISTERS = ("simple", "formal", "conversational")


async def write_passage(
    facts: list[Fact], variant: int, ledger: Ledger, bases: Bases, options: Options, asker: Asker
) -> list[Result]:
    places = list({fact.segment_id: ledger.place(fact) for fact in facts}.values())
    statements = _statements(facts)
    original = _original(places, ledger)
    lots = Random(number(statements, variant))
    format = _format(options, lots, original, facts)
    shown = original if format == "rewrite" else ""
    opening = statements[0] if format == "continuation" else ""
    topic = ledger.title if places[0].unit.is_prose else places[0].topic
    values: dict[str, object] = {
        "topic": topic,
        "facts": statements[1:] if opening else statements,
        "original": shown,
        "opening": opening,
        "register": lots.choice(REGISTERS),
    }
    budget = 40 + len(shown or " ".join(statements)) // 2
    answer = await asker.ask(format, values, max_tokens=budget, variant=variant, stop=("\n\n",))
    written = " ".join(answer.text.split())
    body = written if written.startswith(opening) else f"{opening} {written}"
    heading = "" if holds(body, topic) else topic
    sentences = [sentence for _, sentence in split(body, ledger.language)]

    source = "\n".join((topic, shown, *statements))
    verbatim = " ".join(place.segment.text for place in places)
    records = [" ".join(statements)] if any(fact.plain for fact in facts) else []
    nearby = [fact for place in places for fact in ledger.facts_by_segment[place.id]]
    stated = [fact for fact in nearby if states(topic, sentences, fact, facts)]
    fault = (
        answer.fault
        or passage_fault(sentences, source, [verbatim, *records])
        or _meaning_fault(sentences, shown, facts, stated)
        or await _entailment_fault(asker, sentences, statements, source, options)
    )
    text = f"{heading}\n{body}".strip()
    sample = Sample(
        format=format,
        text=text if written else "",
        hash=digest(text),
        tokens=answer.tokens + (len(text) - len(written)) // CHARACTERS_PER_TOKEN,
        segment_ids=tuple(place.id for place in places),
        basis=bases.of(places),
        written_from=tuple(fact.id for fact in facts),
        states=() if fault else tuple(fact.id for fact in stated if fact.status == "supported"),
        dropped=fault,
    )
    return [sample]


def _statements(facts: list[Fact]) -> list[str]:
    """What to show the writer: not a fact that a fuller one contains, such as a date's year."""
    return [
        fact.statement
        for fact in facts
        if not any(
            other.segment_id == fact.segment_id
            and terms(fact.statement) < terms(other.statement)
            and holds(other.value, fact.value)
            for other in facts
        )
    ]


def _original(places: list[Place], ledger: Ledger) -> str:
    """The sentences to rewrite, unless a user has overruled something that they say."""
    facts = (fact for place in places for fact in ledger.facts_by_segment[place.id])
    if not places[0].unit.is_prose or any(fact.status == "rejected" for fact in facts):
        return ""
    text = " ".join(place.segment.text for place in places)
    return text if len(text) <= MAX_CHARACTERS else ""


def _format(options: Options, lots: Random, original: str, facts: list[Fact]) -> PassageFormat:
    weights = {format: weight for format, weight in options.passages.items() if weight}
    if not original:
        weights.pop("rewrite", None)
    if len(_statements(facts)) < 2 or any(fact.plain for fact in facts):
        weights.pop("continuation", None)
    return lots.choices(list(weights), list(weights.values()))[0] if weights else "summary"


def _meaning_fault(
    sentences: Sequence[str], original: str, facts: list[Fact], stated: list[Fact]
) -> str | None:
    text = " ".join(sentences)
    if any(fact.status == "rejected" for fact in stated):
        return "states a rejected fact"
    used = (fact.statement for fact in facts if holds(text, fact.value))
    if lost := qualifiers("\n".join((original, *used))) - qualifiers(text):
        return f"{min(lost)} lost"
    if any(misattributes(sentences, fact, facts) for fact in facts if fact not in stated):
        return "gives a value to the wrong subject"
    return None if any(fact in stated for fact in facts) else "states none of its facts"


async def _entailment_fault(
    asker: Asker, sentences: Sequence[str], statements: list[str], source: str, options: Options
) -> str | None:
    """An NLI model, where there is one, reads each sentence that is not a verified statement."""
    premise = " ".join(source.split())
    new = [each for each in sentences if not any(is_copy(each, known) for known in statements)]
    scores = await asyncio.gather(*(asker.entail(premise, sentence) for sentence in new))
    if any(score and score.entails < options.threshold for score in scores):
        return "not entailed by its source"
    return None
