"""Just enough English grammar to cut a short statement."""

import re

from afcs_store.synthesis.english import stem

_PREPOSITIONS = (
    "of|in|on|at|to|for|from|by|with|as|into|after|before|during|since|until|between|among|under"
    "|over|above|below|about|near|against|through|including"
)
_AUXILIARIES = (
    "is|are|was|were|has|have|had|do|does|did|will|would|can|cannot|could|may|might|must|should"
    "|be|been|not|also|never|often|still|then|later|[a-z]{4,}ly"
)
_PAST = (
    "[a-z]{2,}ed|won|led|made|became|began|wrote|took|gave|got|held|left|lost|met|ran|said|saw"
    "|sold|sent|spent|went|came|built|grew|fell|found|kept|paid|rose|stood|taught|told|beat"
    "|bought|brought|chose|drew|sang|spoke"
)
_PLURAL = (
    "include|contain|consist|provide|remain|occur|exist|become|make|take|tend|vary|differ|require"
    "|allow|involve|produce|represent|serve|appear|lack|live|grow|eat|lie|come|give|receive"
)
"""Common verbs in the present plural, which no ending marks."""
_MORE_SUBJECT = r" (?!that)[a-z]{4,}(?: [a-z]+)? (?:is|are|was|were)\b"  # "the nested dolls were"
_NAME = r"(?:[A-Z]\S* )*[A-Z][^\s']*"
_PRESENT = r"[a-z]{2,}[^\Wsu]s"

BOUND = re.compile(
    r"\b(?:than|over|under|above|below|before|after|at least|at most|up to|prior to)"
    r"(?: [A-Z][a-z]+| the| \W)? [$€£]?\d[\w.,%]*(?:(?: [A-Z][a-z]+)?(?: ?,)? \d+)?"
    r"|\b\d{3}0'?s\b|\b\d\d?(?:st|nd|rd|th)[ -]century"
)
"""A number or date that is a limit or a period, and not a value."""

_PREPOSITION = re.compile(rf" (?:{_PREPOSITIONS}) ")
_OPENING = re.compile(
    rf"((?:{_PREPOSITIONS}|according|although|however|if|when|while|first|second|today|soon|later|[a-z]{{6,}}ly)"
    r"\b(?:[^,]|,(?= ?\d))*), (.+)",
    re.IGNORECASE,
)
_SUBJECTS = (
    re.compile(rf"(.+?),? (?:{_AUXILIARIES}|{_PLURAL}|(?:{_PAST})(?!{_MORE_SUBJECT}))\b(?!-)"),
    # A word in -s is a verb after a name or "the" and one noun, or before an article or a number.
    re.compile(rf"({_NAME}|(?:The|An?) [a-z]+) {_PRESENT} (?!(?:of|{_AUXILIARIES})\b)"),
    re.compile(rf"(.+?) {_PRESENT} (?:(?:an?|the|its|his|her|their)\b|\d)"),
)
_VERB = re.compile(rf"(?:(?:{_AUXILIARIES}) )+(?:(?:{_PAST}|\w+en) )?|\S+ ")


def split_opening(statement: str) -> tuple[str, str]:
    """Gives "in 1911" and "it opened" for "In 1911, it opened". The first can be empty."""
    found = _OPENING.fullmatch(statement)
    return (found[1][0].lower() + found[1][1:], found[2]) if found else ("", statement)


def before_verb(clause: str) -> str | None:
    """The words before the first that looks like a verb."""
    found = [match[1] for pattern in _SUBJECTS if (match := pattern.match(clause))]
    return min((words for words in found if words not in ("The", "A", "An")), key=len, default=None)


def phrase_starts(predicate: str) -> list[int]:
    """Where each phrase after a preposition starts, last first, and then where the verb ends."""
    verb = _VERB.match(predicate)
    after_prepositions = [match.end() for match in _PREPOSITION.finditer(predicate)]
    return after_prepositions[::-1] + ([verb.end()] if verb else [])


def ends_in_preposition(text: str) -> bool:
    return bool(_PREPOSITION.fullmatch(f" {text.rpartition(' ')[2]} "))


def unit_opening(text: str) -> str:
    """The unit that the text after a number opens with, such as "%" or " square miles"."""
    unit = re.match(r"%|(?: [a-z]+\b){0,2}", text)
    for word in re.finditer(r" ([a-z]+)", unit[0] if unit else ""):
        if not stem(word[1]) or _PREPOSITION.match(f"{word[0]} "):
            return text[: word.start()]
    return unit[0] if unit else ""
