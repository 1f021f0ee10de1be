"""What a sentence's pronouns and definite nouns may refer to in the sentences before it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from afcs_store.hashing import number
from afcs_store.synthesis.afcs.grammar import before_verb, split_opening
from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import holds, mentions, share_known, specifics, terms, value_type

_PERSON = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)
_THING = re.compile(r"\b(?:it|its|they|their|them)\b", re.IGNORECASE)
_POINTER = re.compile(r"(?:this|these|those|the latter|the former)\b", re.IGNORECASE)
_DEFINITE = re.compile(r"(?:[Tt]he|[Tt]his|[Tt]hese) ((?:[a-z]+ ?){1,2})(?:'s .*)?")


def refers_back(sentence: str) -> bool:
    """Whether the sentence needs an earlier one, or the title, to be understood."""
    return _has_open_pronoun(sentence) or bool(_DEFINITE.fullmatch(_subject(sentence)))


def referents(sentence: str, before: Sequence[str]) -> list[str]:
    """What the sentence may refer to, likeliest first. Each needless name draws invented facts."""
    if not before:
        return []
    *earlier, last = before
    if noun := _DEFINITE.fullmatch(_subject(sentence)):
        head = terms(noun[1].split()[-1])
        named = (name for each in before[::-1] for name in (*_names(each), _subject(each)))
        return [name for name in named if head and head < terms(name)][:1]
    if not _has_open_pronoun(sentence):
        return []
    subject = _subject(last)
    carried = referents(last, earlier) if PRONOUN.match(subject) else [subject]
    if _PERSON.match(subject) and _PERSON.search(sentence):
        return carried
    others = [name for name in _names(last) if name not in subject]
    return list(dict.fromkeys(filter(None, (*carried, *others))))


def is_in_reach(subject: str, place: Place) -> bool:
    """Whether a subject is in the sentence, or is something that the sentence can refer to."""
    sentence, before = place.segment.text, place.context.before
    if share_known(subject, terms(sentence)) >= 0.5:
        return True
    short_forms = map(terms, (_subject(sentence), *_names(sentence)))
    if any(short and short <= terms(subject) for short in short_forms):
        return True
    if not refers_back(sentence):
        return False
    found = referents(sentence, before)
    if any(share_known(subject, terms(each)) >= 0.5 or holds(subject, each) for each in found):
        return True
    # After "Corvane is a network", "it" is no longer the article's topic.
    has_moved_on = found and specifics(found[0]) and not _PERSON.search(sentence)
    return not has_moved_on and bool(terms(subject) & terms(place.topic))


def with_name(statement: str, place: Place) -> str:
    """Replace a pronoun that a model left as the subject, where the last subject was a name."""
    clause = split_opening(statement)[1]
    if not (pronoun := PRONOUN.match(clause)):
        return statement
    found = referents(place.segment.text, place.context.before)
    is_clear = not clause.lower().startswith("the") or len(found) == 1  # "they" can join several
    if not found or not is_clear or _names(found[0]) != [found[0].removeprefix("The ")]:
        return statement
    title = place.context.title
    name = title if terms(found[0]) < terms(title) and not found[0].startswith("The ") else found[0]
    owns = pronoun[0].lower() in ("his", "her", "its", "their")
    return statement.removesuffix(clause) + name + "'s" * owns + clause[pronoun.end() :]


def with_subjects(sentences: Sequence[str]) -> list[str]:
    """The sentences as a reader takes them, with an opening pronoun as the subject before it."""
    read: list[str] = []
    for sentence in sentences:
        pronoun = re.match(r"(?:He|She|It|They)\b", sentence)
        subject = _subject(read[-1]) if pronoun and read else ""
        read.append(subject + sentence[pronoun.end() :] if pronoun and subject else sentence)
    return read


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


@lru_cache(5000)
def _subject(sentence: str) -> str:
    clause = split_opening(re.sub(r" ?\([^()]*\)", "", sentence))[1]
    subject = (before_verb(clause) or "").partition(", ")[0]
    pronoun = re.search(r" (he|she|it|they)$", subject)  # "In 1785 he"
    return pronoun[1] if pronoun else subject


def _names(sentence: str) -> list[str]:
    return [name for name in mentions(sentence) if value_type(name) == "name" and len(name) > 1]


def _has_open_pronoun(sentence: str) -> bool:
    """An "it" or "their" that follows a subject in its own sentence points to that."""
    opening, clause = split_opening(sentence)
    if _PERSON.search(sentence):
        return not _names(_subject(sentence)) or " him" in clause
    return bool(
        _THING.match(clause) or _POINTER.match(clause) or re.search(r"\b(?:it|they)\b", opening)
    )
