"""Extraction by reading: numbered sentences go in, and one short line a fact comes out."""

import asyncio
import re
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.synthesis.asking import Answer, Asker
from afcs_store.synthesis.fact_checks import antecedent, fact_fault, with_years
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Drop, Fact, new_fact
from afcs_store.synthesis.terms import mentions, terms

MAX_CHARACTERS = 900
"""Of the sentences in one call. A longer sentence is read in parts."""

_LINE = re.compile(r"[-*|\s]*(\d{1,4})\s*[|.):]\s*(.+?)[|\s]*")


class Sentence(NamedTuple):
    """Text to be read: a sentence, a long item or cell, or a part of one."""

    place: Place
    start: int
    end: int
    about: str = ""
    """The row and column that it stands in, or the items above it."""

    @property
    def text(self) -> str:
        return self.place.segment.text[self.start : self.end]


class Reading(NamedTuple):
    """What came of one sentence."""

    sentence: Sentence
    facts: list[Fact]
    drops: list[Drop]
    error: str | None
    """Why the model's answer for it is missing or incomplete."""


def in_parts(sentence: Sentence) -> list[Sentence]:
    """Cut overlong text after a full stop or else between words."""
    parts = []
    while sentence.end - sentence.start > MAX_CHARACTERS:
        window = sentence.text[:MAX_CHARACTERS]
        cuts = (window.rfind(mark, MAX_CHARACTERS // 3) + 1 for mark in (". ", "; ", ", ", " "))
        cut = sentence.start + next(filter(None, cuts), MAX_CHARACTERS)
        parts.append(sentence._replace(end=cut))
        sentence = sentence._replace(start=cut)
    return [*parts, sentence]


def in_calls(sentences: list[Sentence], size: int) -> list[list[Sentence]]:
    """Group neighbours. Each must follow the one before it, or a pronoun would be misread."""
    calls: list[list[Sentence]] = []
    for sentence in sentences:
        call = calls[-1] if calls else []
        fits = sum(len(each.text) for each in (*call, sentence)) <= MAX_CHARACTERS
        if 0 < len(call) < size and fits and _follows(call[-1], sentence):
            call.append(sentence)
        else:
            calls.append([sentence])
    return calls


def _follows(first: Sentence, second: Sentence) -> bool:
    if second.place.unit.is_prose:
        return second.place.context.before[-1:] == (first.text,)
    return (first.place.context, first.about) == (second.place.context, second.about)


async def read(asker: Asker, sentences: list[Sentence]) -> list[Reading]:
    """Read sentences together, then go back to each for whatever that call left out."""
    readings = await _ask(asker, "extract", sentences)
    return await asyncio.gather(*(_complete(asker, reading) for reading in readings))


async def _complete(asker: Asker, reading: Reading) -> Reading:
    sentence = reading.sentence
    if reading.error:
        [again] = await _ask(asker, "extract", [sentence], again=True)
        reading = _merged(reading, again)._replace(error=again.error)
    held = terms(sentence.place.context.title).union(*(terms(f.statement) for f in reading.facts))
    if missed := [name for name in mentions(sentence.text) if not terms(name) <= held]:
        [more] = await _ask(asker, "extract_missed", [sentence], missed=missed)
        reading = _merged(reading, more)
    return reading._replace(
        facts=with_years(reading.facts), error=None if reading.facts else reading.error
    )


def _merged(first: Reading, second: Reading) -> Reading:
    known = {fact.gist for fact in first.facts}
    new = [fact for fact in second.facts if fact.gist not in known]
    return first._replace(facts=first.facts + new, drops=first.drops + second.drops)


async def _ask(
    asker: Asker,
    prompt: str,
    sentences: list[Sentence],
    missed: list[str] | None = None,
    again: bool = False,
) -> list[Reading]:
    first = sentences[0]
    context = first.place.context
    before = (*context.before, context.lead_in, first.about)
    values: dict[str, object] = {
        "topic": first.place.topic,
        "before": " ".join(filter(None, before))[-MAX_CHARACTERS:],
        "sentences": [" ".join(sentence.text.split()) for sentence in sentences],
        "missed": missed,
        "again": again,
    }
    characters = sum(len(sentence.text) for sentence in sentences)
    budget = 20 + 30 * len(missed) if missed else 40 * len(sentences) + characters * 2 // 3
    answer = await asker.ask(prompt, values, max_tokens=min(budget, 700) * (1 + again))
    return parse_facts(answer, sentences)


def parse_facts(answer: Answer, sentences: list[Sentence]) -> list[Reading]:
    """Keep the good lines of a reply, and mark the sentences that it did not finish."""
    facts: list[dict[int, Fact]] = [{} for _ in sentences]
    drops = [Drop(answer.fault.partition(":")[0])] if answer.fault else []
    answered: list[int] = []
    for line in answer.lines:
        match = _LINE.fullmatch(line)
        parts = [part.strip() for part in re.split(r"(?<!\\)\|", match[2])] if match else []
        has_no_fact = [part.lower().rstrip(".") for part in parts] == ["none"]
        if not match or not (has_no_fact or (len(parts) >= 3 and all(parts))):
            drops.append(Drop("malformed line"))
        elif (index := int(match[1]) - 1) not in range(len(sentences)):
            drops.append(Drop("invented id"))
        else:
            answered.append(index)
            if not has_no_fact:
                drops += _add(facts[index], _fact(sentences[index], parts), sentences[index])
    # A reply that loops to its cap has said all that it will; one cut in mid-flow has not.
    if answer.fault and answered and Drop("repeated line") not in drops:
        answered = [index for index in answered if index != answered[-1]]
    error = answer.fault or ("omitted from reply" if answered else "malformed reply")
    if not answer.fault:
        drops += [Drop(error)] * (len(sentences) - len(set(answered)))
    return [
        Reading(each, list(facts[i].values()), [] if i else drops, None if i in answered else error)
        for i, each in enumerate(sentences)
    ]


def _add(facts: dict[int, Fact], fact: Fact, sentence: Sentence) -> list[Drop]:
    if fault := "repeated line" if fact.gist in facts else fact_fault(fact, sentence.place):
        return [Drop(fault)]
    facts[fact.gist] = fact
    return []


def _fact(sentence: Sentence, parts: list[str]) -> Fact:
    subject, predicate, value = parts[0], " ".join(parts[1:-1]), parts[-1]
    if value not in sentence.text:
        value = value.removesuffix(".")
    statement = f"{subject} {predicate} {value}".removesuffix(".") + "."
    statement = statement[0].upper() + statement[1:]
    span = (sentence.start, sentence.end)
    fact = new_fact(sentence.place.id, span, (subject, predicate, value), statement)
    return replace(fact, antecedent=antecedent(fact, sentence.place))
