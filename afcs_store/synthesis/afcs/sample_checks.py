"""The checks on a sample: that it is good training text, and adds nothing to its source."""

import re
from collections.abc import Sequence
from itertools import combinations

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from afcs_store.synthesis.afcs.grammar import ends_in_preposition
from afcs_store.synthesis.afcs.qualifiers import qualifiers
from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import holds, loops, numbers, share_known, specifics, terms

COPY = 95
"""The similarity, out of 100, from which one text is a copy of another."""

_LEAK = re.compile(
    r"\b(?:the|this|these|given|above|following) "
    r"(?:passage|text|article|facts|table|list|excerpt|context|summary|source|sentences?)\b"
    r"|\bas an AI\b|\bhere(?: is|'s| are)\b",
    re.IGNORECASE,
)
_RECORD = re.compile(r"^(?:[-*•#{\[]|\d+[.)] |\w+:(?:\s|$))| \| |: [^:;]+;[^:;]+: ")
_ASKING_WORDS = terms("kind type sort year date many much long old")
_YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will)\b", re.I)


def is_copy(text: str, other: str) -> bool:
    return bool(fuzz.ratio(text, other, processor=default_process, score_cutoff=COPY))


def addition_fault(text: str, source: str) -> str | None:
    """Why text says more than its source does."""
    if any(leak.lower() not in source.lower() for leak in _LEAK.findall(text)):
        return "speaks of its prompt"
    if not specifics(text) <= terms(source):
        return "adds a name or number"
    if added := qualifiers(text) and qualifiers(text) - qualifiers(source):
        return f"{min(added)} added"
    return None


def passage_fault(sentences: Sequence[str], source: str, originals: Sequence[str]) -> str | None:
    """Why a passage is no training text. `originals` are the texts that it must not just repeat."""
    text = " ".join(sentences)
    if any(_RECORD.search(sentence) for sentence in sentences):
        return "is a record, not prose"
    # A sentence that an earlier one contains adds nothing, and has often shed its speaker.
    repeats = any(terms(later) <= terms(earlier) for earlier, later in combinations(sentences, 2))
    if repeats or (any(map(loops, sentences)) and not any(map(loops, originals))):
        return "loops"
    if PRONOUN.match(text) and not re.match(r"It (?:is|was) .*\bthat\b", sentences[0]):
        return "opens with a pronoun"
    if fault := addition_fault(text, source):
        return fault
    if any(is_copy(text, original) for original in originals):
        return "copies its source"
    if any(share_known(sentence, terms(source)) < 0.5 for sentence in sentences):
        return "strays from its source"
    return None


def question_fault(question: str, fact: Fact, place: Place) -> str | None:
    question = question.strip()
    if not question.endswith(("?", "？", "؟")) or question.count("?") > 1:
        return "is not one question"
    if _YES_OR_NO.match(question):
        return "asks for yes or no"
    if holds(question, fact.value):
        return "holds its answer"
    if fault := addition_fault(question, f"{place.topic}\n{fact.statement}"):
        return fault
    if lost := qualifiers(fact.statement) - qualifiers(f"{question} {fact.value}"):
        return f"{min(lost)} lost"
    is_anchored = specifics(question) or terms(question) & terms(place.context.title)
    if not is_anchored or share_known(fact.subject, terms(question)) < 0.5:
        return "does not name its subject"
    if not numbers(fact.statement) <= numbers(f"{question} {fact.value}"):
        return "leaves out a number"
    fits = _fits_answer(question, fact) and _keeps_to(question, fact, place)
    if not fits or _fills_the_blank(question, fact):
        return "asks for something else"
    return None


def _keeps_to(question: str, fact: Fact, place: Place) -> bool:
    """Whether it has half of the predicate or, where that is only "is", adds nothing."""
    known = terms(f"{place.topic} {fact.subject}")
    said = terms(fact.statement) - terms(fact.value) - known
    if fact.slot is None and fact.value_type == "text":  # any drift changes what answers it
        return said - _ASKING_WORDS == terms(question) - known - _ASKING_WORDS
    if said:
        return 2 * len(said & terms(question)) >= len(said)
    return terms(question) <= known | _ASKING_WORDS


def _fills_the_blank(question: str, fact: Fact) -> bool:
    """Whether something else stands where the answer did, as in "designed by the town?"."""
    before, _, after = fact.statement.rpartition(fact.value)
    lead = " ".join(before.split()[-2:])
    if lead.endswith(" by") and "by" not in question.lower().rstrip("?").split():
        return bool(re.search(r" (?:do|does|did) ", question))  # the doer has become the object
    if not ends_in_preposition(lead) or f"{lead} " not in question:
        return False
    follows = question.rpartition(f"{lead} ")[2]
    is_asked = re.match(r"(?:wh\w+|how)\b", follows, re.IGNORECASE)
    return not is_asked and not terms(follows) <= terms(after)


def _fits_answer(question: str, fact: Fact) -> bool:
    """Whether the question word fits the answer, where the question is English and has one."""
    if re.search(r"\bhow (?:many|much|long|old|far|tall|high)\b", question, re.IGNORECASE):
        return bool(numbers(fact.value))
    if re.search(r"\b(?:what|which) year\b", question, re.IGNORECASE) and not numbers(fact.value):
        return False
    if re.search(r"^when\b|\b(?:what|which) (?:year|date|day)\b", question, re.IGNORECASE):
        return fact.value_type == "date" or (
            fact.value_type == "text" and bool(numbers(fact.value))
        )
    if re.match(r"(?:who|where|why)\b", question, re.IGNORECASE):
        return fact.value_type in ("name", "text")
    return share_known(question, terms(fact.statement)) >= 0.5
