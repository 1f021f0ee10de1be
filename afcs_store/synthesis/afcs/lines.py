"""The lines that the model reads and writes: `3 [Ina Holt] was elected mayor in {1921}.`"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afcs_store.synthesis.session import Answer

NOTHING = ("-", "–", "—", "none", "")
"""What a model writes where it has nothing to say."""

_NUMBERED = re.compile(r"(?:[-*] )?(\d{1,3})[.:)]?(?:\s+|$|(?=[\[{]))(.*)")
_SUBJECT = re.compile(r"\[([^\[\]{}]+)\]")
_BETWEEN_VALUES = re.compile(r"}([^{}]*){")
_EDGES = " ,.;:!。，、।"


class Marked(NamedTuple):
    """A statement without its marks, and its three parts."""

    statement: str
    subject: str
    predicate: str
    value: str


def numbered(answer: Answer, count: int) -> Iterator[tuple[int, str]]:
    """The finished lines about items 1 to `count`, each with its item's index from 0.

    With one item, a line needs no number.
    """
    for line in answer.lines:
        match = _NUMBERED.fullmatch(line)
        if match and 1 <= int(match[1]) <= count:
            yield int(match[1]) - 1, match[2]
        elif count == 1 and not match:
            yield 0, line.removeprefix("- ")


def cut(line: str) -> tuple[str, str, str, str, str, bool] | None:
    """The five stretches of a line around its two marks, and whether the subject comes first.

    Values that are marked one by one, as in `{red} and {pink}`, are one value.
    """
    start, end = line.find("{"), line.rfind("}")
    if not 0 <= start < end:
        return None
    value = _BETWEEN_VALUES.sub(r"\1", line[start + 1 : end]) if _is_flat(line) else None
    head, value, tail = line[:start], value or line[start + 1 : end], line[end + 1 :]
    if subject := _SUBJECT.search(head):
        return head[: subject.start()], subject[1], head[subject.end() :], value, tail, True
    if subject := _SUBJECT.search(tail):
        return head, value, tail[: subject.start()], subject[1], tail[subject.end() :], False
    return None


def read_marks(line: str) -> Marked | None:
    """`None` unless the line marks a subject and a value, and says something between them."""
    stretches = cut(line)
    return joined(*stretches) if stretches else None


def joined(
    head: str, first: str, middle: str, second: str, tail: str, subject_first: bool
) -> Marked | None:
    subject, value = (first, second) if subject_first else (second, first)
    # What stands before the subject, such as "In 1921,", reads better at the predicate's end.
    stretches = (middle, tail, head) if subject_first else (head, middle, tail)
    predicate = " ".join(filter(None, (stretch.strip(_EDGES) for stretch in stretches)))
    if not (subject.strip() and value.strip() and predicate):
        return None
    statement = " ".join(f"{head}{first}{middle}{second}{tail}".split())
    return Marked(statement, subject.strip(), predicate, value.strip())


def with_marks(statement: str, subject: str, value: str) -> str:
    """Undo `read_marks`. A part that is not in the statement is named after it."""
    head, found, tail = statement.partition(subject)
    if not found:
        return f"{statement} [{subject}] {{{value}}}"
    if value in tail:
        start, _, end = tail.rpartition(value)
        return f"{head}[{subject}]{start}{{{value}}}{end}"
    if value in head:
        return f"{head.replace(value, f'{{{value}}}', 1)}[{subject}]{tail}"
    return f"{head}[{subject}]{tail} {{{value}}}"


def _is_flat(line: str) -> bool:
    """Whether no brace stands inside another, as it does in a formula."""
    return re.search(r"{[^}]*{", line) is None
