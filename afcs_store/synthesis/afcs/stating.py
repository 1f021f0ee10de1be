"""Which facts a passage really states, and whether it gives a value to the wrong thing.

`rivals` are the facts that the passage was written from, and so could confuse with each other.
"""

import re
from collections.abc import Sequence

from afcs_store.synthesis.afcs.qualifiers import qualifiers
from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import (
    holds,
    numbers,
    share_known,
    share_named,
    spans,
    specifics,
    terms,
    tokens,
)

_PHRASE_BREAK = re.compile(r", |[;()]|\b(?:and|while|with|plus)\b")


def under_heading(heading: str, text: str) -> str:
    """A text that never names what it is about gets that above it, so that it reads alone."""
    return text if holds(text, heading) else f"{heading}\n{text}".strip()


def states(heading: str, sentences: Sequence[str], fact: Fact, rivals: Sequence[Fact]) -> bool:
    """Whether a sentence has the fact's value, tied to its subject and with its qualifiers."""
    subject = terms(fact.subject) - terms(heading)
    for index, sentence in enumerate(sentences):
        if not holds(sentence, fact.value):
            continue
        so_far = "\n".join((heading, *sentences[: index + 1]))
        is_named = 2 * len(subject & terms(sentence)) >= len(subject)
        is_implied = bool(PRONOUN.search(sentence)) and subject <= terms(so_far)
        if fact.slot is None:
            is_said = _says(sentence, so_far, fact)
        else:
            is_said = _names_row(so_far, fact) and _labels(sentence, fact, rivals)
        is_clear = not any(_gives_to(sentence, fact, rival) for rival in rivals)
        if (is_named or is_implied) and is_said and is_clear:
            return True
    return False


def misattributes(sentences: Sequence[str], fact: Fact, rivals: Sequence[Fact]) -> bool:
    """Whether the passage gives the fact's value to a rival, for a fact that it does not state."""
    if any(rival is not fact and holds(rival.statement, fact.value) for rival in rivals):
        return False
    return any(_gives_to(sentence, fact, rival) for sentence in sentences for rival in rivals)


def has_stray_number(heading: str, sentences: Sequence[str], rivals: Sequence[Fact]) -> bool:
    """Whether a passage about rows has a number that is no row's key and no column's value.

    Rows repeat the same few numbers, so being somewhere in the source says little about one.
    """
    keys = terms(heading).union(*(terms(f"{fact.subject}\n{fact.predicate}") for fact in rivals))
    for count, sentence in enumerate(sentences, start=1):
        told = [fact for fact in rivals if states(heading, sentences[:count], fact, rivals)]
        for phrase in _phrases(sentence, rivals):
            fitting = (f for f in told if not _is_bare(f) or _is_labelled(phrase, f, rivals))
            if not numbers(phrase) <= keys.union(*(numbers(fact.value) for fact in fitting)):
                return True
    return False


def _says(sentence: str, so_far: str, fact: Fact) -> bool:
    return (
        qualifiers(fact.statement) <= qualifiers(sentence)
        and numbers(fact.statement) <= terms(so_far)
        and share_known(fact.statement, terms(so_far)) >= 0.6
    )


def _names_row(text: str, fact: Fact) -> bool:
    """Whether the text has what picks out the fact's row. A long name may lose one word."""
    missing = specifics(fact.subject) - terms(text)
    return len(missing) <= len(specifics(fact.subject)) // 6 and not missing & numbers(fact.subject)


def _labels(sentence: str, fact: Fact, rivals: Sequence[Fact]) -> bool:
    """Whether a cell's value comes with its header, where it could be another column's."""
    row = [rival for rival in rivals if rival.segment_id == fact.segment_id]
    if any(holds(rival.subject, fact.value) for rival in row):
        return True  # a key cell: it is what the sentence is about
    if _is_bare(fact):
        phrases = _phrases(sentence, row)
        return any(holds(each, fact.value) and _is_labelled(each, fact, row) for each in phrases)
    alike = (r for r in row if r.value_type == fact.value_type and r.predicate != fact.predicate)
    is_alone = not any(rival for rival in alike if not holds(rival.value, fact.value))
    return is_alone or share_named(fact.predicate, sentence) >= 0.5


def _phrases(sentence: str, rivals: Sequence[Fact]) -> list[str]:
    """The sentence in parts, never cut within a header such as "Parks and gardens (km²)"."""
    headers = {rival.predicate for rival in rivals if _PHRASE_BREAK.search(rival.predicate)}
    whole = [span for header in headers for span in spans(sentence, header)]
    breaks = (match.span() for match in _PHRASE_BREAK.finditer(sentence))
    cuts = [cut for cut in breaks if not any(start <= cut[0] <= end for start, end in whole)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(sentence)]
    return [sentence[start:end] for start, end in zip(starts, ends, strict=True)]


def _is_bare(fact: Fact) -> bool:
    """A number with no unit means nothing without its header."""
    return fact.value_type == "number" and len(tokens(fact.value)) == 1


def _is_labelled(phrase: str, fact: Fact, rivals: Sequence[Fact]) -> bool:
    """Whether the phrase names the fact's header, and no other header better."""

    def fit(header: str) -> float:
        return min(share_named(part, phrase) for part in header.split(" / "))

    return fit(fact.predicate) >= max(0.5, *(fit(rival.predicate) for rival in (fact, *rivals)))


def _gives_to(sentence: str, fact: Fact, rival: Fact) -> bool:
    """Whether, wherever the value stands, the subject that it follows is the rival's."""
    if rival.predicate != fact.predicate or rival.value == fact.value:
        return False
    own = _places(sentence, fact.subject, rival.subject)
    other = _places(sentence, rival.subject, fact.subject)
    values = [start for start, _ in spans(sentence, fact.value)]
    if not other or not values:
        return False
    # In "12 for Sweden and 8 for Norway" the subjects come after their values instead.
    rival_values = [start for start, _ in spans(sentence, rival.value)]
    direction = -1 if min(values + rival_values) < min(own + other) else 1

    def distance(value: int, subjects: list[int]) -> float:
        gaps = (direction * (value - subject) for subject in subjects)
        return min((gap for gap in gaps if gap > 0), default=float("inf"))

    return all(distance(value, other) < distance(value, own) for value in values)


def _places(sentence: str, subject: str, other: str) -> list[int]:
    """Where the sentence has the words that tell one subject from the other."""
    telling = terms(subject) - terms(other)
    return [token.start for token in tokens(sentence) if token.term in telling]
