"""Passages that state a few neighbouring facts: summaries, rewrites and continuations."""

import asyncio
import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from afcs_store.document.sentences import sentences as split
from afcs_store.hashing import digest, number
from afcs_store.synthesis.asking import Asker
from afcs_store.synthesis.currency import Bases
from afcs_store.synthesis.entries import entry_of
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.options import Options, PassageFormat
from afcs_store.synthesis.prose import MAX_CHARACTERS
from afcs_store.synthesis.qualifiers import qualifiers
from afcs_store.synthesis.questions import CHARACTERS_PER_TOKEN, TOP_P
from afcs_store.synthesis.records import Fact, Result, Sample
from afcs_store.synthesis.sample_checks import is_copy, passage_fault
from afcs_store.synthesis.stating import has_stray_number, misattributes, states
from afcs_store.synthesis.terms import holds, numbers, terms
from afcs_store.synthesis.verifier import judge

REGISTERS = ("simple", "formal", "conversational")
FREE_WORDS = 2

_HE_OR_SHE = re.compile(r"^S?[Hh]e\b")  # the facts do not say which, so an NLI model would doubt it


class Brief(NamedTuple):
    """All that the writer of a passage is shown."""

    format: PassageFormat
    prompt: str
    topic: str
    facts: list[str]
    original: str = ""
    opening: str = ""
    register: str = ""

    @property
    def source(self) -> str:
        return "\n".join((self.topic, self.original, self.opening, *self.facts))


async def write_passage(
    facts: list[Fact], variant: int, ledger: Ledger, bases: Bases, options: Options, asker: Asker
) -> list[Result]:
    places = list({fact.segment_id: ledger.place(fact) for fact in facts}.values())
    brief = _brief(facts, places, variant, ledger, options)
    budget = 40 + len(brief.original or " ".join(brief.facts)) * 2 // 3
    answer = await asker.ask(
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

    verbatim = " ".join(place.segment.text for place in places)
    nearby = [fact for place in places for fact in ledger.facts_by_segment[place.id]]
    rivals = nearby if brief.prompt == "summary_rows" else facts
    stated = [fact for fact in nearby if states(brief.topic, sentences, fact, rivals)]
    fault = (
        answer.fault
        or passage_fault(sentences, brief.source, [verbatim])
        or _meaning_fault(sentences, brief, facts, stated)
        or await _detail_fault(asker, sentences, brief, rivals, options)
    )
    text = body if holds(body, brief.topic) else f"{brief.topic}\n{body}".strip()
    sample = Sample(
        format=brief.format,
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


def _brief(
    facts: list[Fact], places: list[Place], variant: int, ledger: Ledger, options: Options
) -> Brief:
    first, statements = places[0], _statements(facts)
    if first.unit.section_type == "table" and all(fact.slot is not None for fact in facts):
        return Brief("summary", "summary_rows", first.heading, _rows(facts, ledger))
    topic = ledger.title if first.unit.is_prose else first.topic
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
    """Each row's cells in one line, which is far shorter than a statement for each cell."""
    lines = []
    for row in grouped(facts, lambda fact: fact.segment_id).values():
        found = [entry for fact in row if (entry := entry_of(fact, ledger))]
        cells = [*(a for e in found[-1:] for a in e.anchors), *((e.label, e.value) for e in found)]
        said = (f"{label}: {text}" if label else text for label, text in dict.fromkeys(cells))
        worded = [f.statement for f in row if not any(holds(text, f.value) for _, text in cells)]
        lines.append("; ".join((*said, *worded)))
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


def _format(options: Options, lots: Random, original: str, facts: list[Fact]) -> PassageFormat:
    weights = {format: weight for format, weight in options.passages.items() if weight}
    if not original:
        weights.pop("rewrite", None)
    if len(_statements(facts)) < 2 or any(fact.plain for fact in facts):
        weights.pop("continuation", None)
    return lots.choices(list(weights), list(weights.values()))[0] if weights else "summary"


def _meaning_fault(
    sentences: Sequence[str], brief: Brief, facts: list[Fact], stated: list[Fact]
) -> str | None:
    text = " ".join(sentences)
    if any(fact.status == "rejected" for fact in stated):
        return "states a rejected fact"
    if any(is_copy(each, fact.statement) for each in sentences for fact in facts if fact.plain):
        return "is a record, not prose"
    used = (f.statement if f.slot is None else f.value for f in facts if holds(text, f.value))
    if lost := qualifiers("\n".join((brief.original, *used))) - qualifiers(text):
        return f"{min(lost)} lost"
    if any(misattributes(sentences, fact, facts) for fact in facts if fact not in stated):
        return "gives a value to the wrong subject"
    if not any(fact in stated for fact in facts):
        return "states none of its facts"
    accounted = (brief.topic, brief.original, *(f"{f.subject} {f.statement}" for f in stated))
    return None if numbers(text) <= terms("\n".join(accounted)) else "misplaces a number"


async def _detail_fault(
    asker: Asker, sentences: Sequence[str], brief: Brief, rivals: list[Fact], options: Options
) -> str | None:
    """The verifier reads each sentence that has several words of its own.

    An NLI model is cheap, so outside tables it also reads those that only join facts.
    """
    is_rows = brief.prompt == "summary_rows"
    if is_rows and has_stray_number(brief.topic, sentences, rivals):
        return "gives a number to the wrong column"

    def is_doubtful(sentence: str) -> bool:
        if asker.nli and not is_rows:
            return not any(terms(sentence) <= terms(fact.statement) for fact in rivals)
        return len(terms(sentence) - terms(brief.source)) > FREE_WORDS

    premise = " ".join(brief.source.split())
    doubtful = filter(is_doubtful, sentences)
    claims = (_HE_OR_SHE.sub(lambda _: rivals[0].subject, sentence) for sentence in doubtful)
    verdicts = await asyncio.gather(*(judge(asker, premise, c, options.threshold) for c in claims))
    return None if all(v.status == "supported" for v in verdicts) else "not supported by its source"
