"""Finds the subject, predicate and value in a one-sentence fact.

Models write better sentences than records, and in fewer tokens. So the prompt asks for a sentence
with its value in brackets, and code does the rest, also where the brackets are missing.
"""

import re
from typing import NamedTuple

from afcs_store.synthesis import english
from afcs_store.synthesis.terms import holds, mentions, terms

_MARKED = re.compile(r"\[([^\[\]]+)\]")
_UNIT = re.compile(r"%|(?: (?![A-Z])[^\W\d]+\b){0,2}")


class Triple(NamedTuple):
    subject: str
    predicate: str
    value: str


def read_line(line: str, sentence: str) -> tuple[Triple, str] | None:
    """The triple and the statement in a line that a model wrote about a sentence."""
    marked = [value for value in _MARKED.findall(line) if f"[{value}]" not in sentence]
    statement = _MARKED.sub(lambda match: match[1] if match[1] in marked else match[0], line)
    opening, clause = english.split_opening(statement.rstrip(".。"))
    subject = _subject(clause)
    rest = f"{clause.removeprefix(subject)} {opening}".strip(" ,")
    candidates = (
        *marked[::-1],
        *_specific_values(rest)[::-1],
        *_endings(clause.removeprefix(subject)),
    )
    for value in (candidate.strip(" ,.") for candidate in candidates):
        before, found, after = rest.rpartition(value) if value else ("", "", "")
        predicate = " ".join(f"{before} {after}".split()).strip(" ,")
        if found and predicate and terms(value) - terms(subject) and holds(sentence, value):
            return Triple(subject, predicate, value), statement
    return None


def _subject(clause: str) -> str:
    """All before the verb or, where no verb is known, the name or word that the clause opens with."""
    if before := english.before_verb(clause):
        return before.rstrip(" ,")
    first = [name for name in mentions(clause)[:1] if clause.index(name) < 5]
    return (
        clause[: clause.index(first[0]) + len(first[0])]
        if first
        else clause.split(" ")[0][: 12 if " " in clause else 2]
    )


def _specific_values(text: str) -> list[str]:
    """Each date, name and number, the last with its currency and unit."""
    found = []
    for mention in mentions(text):
        start = text.rindex(mention)
        end = start + len(mention)
        if not re.fullmatch(r"[\d,.]*\d", mention) or re.fullmatch(r"1\d{3}|20\d\d", mention):
            found.append(mention)
            continue
        unit = _UNIT.match(text, end)
        words = english.until_function_word(unit[0] if unit else "")
        found.append(text[start - text[:start].endswith(tuple("$€£¥")) : end] + words)
    return found


def _endings(text: str) -> list[str]:
    """Ever longer ends of a clause: after each preposition, and last of all after its verb."""
    starts = [match.end() for match in english.PREPOSITION.finditer(text)][::-1]
    words = [match.end() for match in re.finditer(r"\S+ +", text)] or [len(text) // 2]
    return [text[start:] for start in (*starts, *words)]
