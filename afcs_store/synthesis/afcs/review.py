"""Reads a passage against its brief, to find how much of it is sound and which facts it states."""

import asyncio
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from afcs_store.synthesis.afcs.qualifiers import qualifiers
from afcs_store.synthesis.afcs.references import with_subjects
from afcs_store.synthesis.afcs.sample_checks import passage_fault
from afcs_store.synthesis.afcs.stating import has_stray_number, misattributes, states
from afcs_store.synthesis.afcs.verifier import judge
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.options import PassageFormat
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import follows, holds, numbers, terms

FREE_WORDS = 2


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


class Review:
    def __init__(
        self, brief: Brief, facts: list[Fact], places: list[Place], ledger: Ledger
    ) -> None:
        self._brief, self._facts = brief, facts
        texts = [place.segment.text for place in places]
        self._originals = [*texts[1:], *accumulate(texts, "{} {}".format)]
        self._nearby = [fact for place in places for fact in ledger.facts_by_segment[place.id]]
        self._is_rows = all(fact.slot is not None for fact in facts)
        self._rivals = self._nearby if self._is_rows else facts
        self._stated: dict[int, list[Fact]] = {}

    async def sound_opening(
        self, sentences: Sequence[str], session: ModelSession, threshold: float
    ) -> tuple[Sequence[str], str | None]:
        """The most sentences from the start that pass every check, and the first fault found.

        Writers tend to go astray at the end, and what came before is paid for already.
        """
        kept, fault = self._trimmed(sentences)
        checks = (self._is_supported(claim, session, threshold) for claim in with_subjects(kept))
        supported = await asyncio.gather(*checks)
        if all(supported):
            return kept, fault
        return self._trimmed(kept[: supported.index(False)])[0], "not supported by its source"

    def stated(self, sentences: Sequence[str]) -> list[Fact]:
        """The facts that an opening of the passage states."""
        if len(sentences) not in self._stated:
            topic, rivals = self._brief.topic, self._rivals
            found = [fact for fact in self._nearby if states(topic, sentences, fact, rivals)]
            self._stated[len(sentences)] = found
        return self._stated[len(sentences)]

    def _trimmed(self, sentences: Sequence[str]) -> tuple[Sequence[str], str | None]:
        first_fault = None
        least = 2 if self._brief.opening else 1  # an opening alone is not the model's writing
        for count in range(len(sentences), least - 1, -1):
            if not (fault := self._fault(sentences[:count])):
                return sentences[:count], first_fault
            first_fault = first_fault or fault
        return [], first_fault or "states none of its facts"

    def _fault(self, sentences: Sequence[str]) -> str | None:
        brief = self._brief
        fault = passage_fault(sentences, brief.source, self._originals)
        if fault := fault or self._meaning_fault(sentences):
            return fault
        is_astray = self._is_rows and has_stray_number(brief.topic, sentences, self._rivals)
        return "gives a number to the wrong column" if is_astray else None

    def _meaning_fault(self, sentences: Sequence[str]) -> str | None:
        brief, facts, stated = self._brief, self._facts, self.stated(sentences)
        text = " ".join(sentences)
        if any(fact.status == "rejected" for fact in stated):
            return "states a rejected fact"
        used = (f.statement if f.slot is None else f.value for f in facts if holds(text, f.value))
        if lost := qualifiers("\n".join((brief.original, *used))) - qualifiers(text):
            return f"{min(lost)} lost"
        if any(misattributes(sentences, fact, facts) for fact in facts if fact not in stated):
            return "gives a value to the wrong subject"
        if not any(fact in stated for fact in facts):
            return "states none of its facts"
        accounted = (brief.topic, brief.original, *(f"{f.subject} {f.statement}" for f in stated))
        return None if numbers(text) <= terms("\n".join(accounted)) else "misplaces a number"

    async def _is_supported(self, sentence: str, session: ModelSession, threshold: float) -> bool:
        """The verifier reads a sentence that has several words of its own.

        An NLI model is cheap, so it reads every one that goes beyond a single fact or row.
        """
        source, lines = self._brief.source, (self._brief.opening, *self._brief.facts)
        own = terms(sentence) - terms(self._brief.topic)
        if not session.nli:
            is_doubtful = len(own - terms(source)) > FREE_WORDS
        elif self._is_rows:
            is_doubtful = not any(own <= terms(line) for line in lines)
        else:
            is_doubtful = not any(follows(sentence, line) for line in lines)
        if not is_doubtful:
            return True
        judgement = await judge(session, " ".join(source.split()), sentence, threshold)
        return judgement.status == "supported"
