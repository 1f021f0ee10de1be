"""What a sentence's pronouns and definite nouns may refer to in the sentences before it."""

import re
from collections.abc import Sequence

from afcs_store.hashing import number
from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.grammar import before_verb, split_opening
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import holds, mentions, numbers, terms, value_type

_REFERENCE = re.compile(rf"{PRONOUN.pattern}|\b(?:this|these|those|latter|former)\b", re.IGNORECASE)
_PERSON = re.compile(r"(?:(He|She)|His|Her)\b", re.IGNORECASE)


def refers_back(sentence: str) -> bool:
    """Whether the sentence's opening words need an earlier sentence to be understood."""
    opening = " ".join(sentence.split()[:9])
    return bool(_REFERENCE.search(opening) or re.match(r"The [a-z]+ (?!of )", opening))


def referents(sentence: str, before: Sequence[str]) -> list[str]:
    """The subjects and names of as many earlier sentences as this one leads back through."""
    found: list[str] = []
    for earlier in reversed(before):
        if not refers_back(sentence):
            break
        subject = _subject(sentence := earlier)
        names = [n for n in mentions(earlier) if not numbers(n) and n not in subject]
        found[:0] = names if PRONOUN.match(subject) else [subject, *names]
    return list(dict.fromkeys(filter(None, found)))


def with_name(statement: str, before: Sequence[str]) -> str:
    """Replace an opening "he" or "her" that a model left in, where the last subject is a name.

    "It" and "they" are left alone, since they point to an object as often as to a subject.
    """
    if pronoun := _PERSON.match(statement):
        subjects = (_subject(earlier) for earlier in reversed(before))
        name = next((subject for subject in subjects if not _PERSON.match(subject)), "")
        if value_type(name) == "name" and mentions(name) == [name]:
            return name + ("" if pronoun[1] else "'s") + statement[pronoun.end() :]
    return statement


def antecedent(fact: Fact, place: Place) -> int | None:
    """Who a pronoun most likely points to, if the fact's subject may have been read from one.

    The guess need not be right. It only has to change when an edit brings in somebody else.
    """
    sentence = place.segment.text
    pronoun = PRONOUN.search(sentence)
    if not pronoun or holds(sentence[: pronoun.start()], fact.subject):
        return None
    for earlier in reversed(place.context.before):
        names = [name for name in mentions(earlier) if not any(map(str.isdigit, name))]
        if names and not PRONOUN.search(earlier[: earlier.index(names[0])]):
            is_subject = terms(names[0]) <= terms(fact.subject) | terms(place.context.title)
            return 0 if is_subject else number(sorted(terms(names[0])))
    return 0


def _subject(sentence: str) -> str:
    clause = split_opening(re.sub(r" ?\([^()]*\)", "", sentence))[1]
    return (before_verb(clause) or "").partition(", ")[0]
