"""The lines that the model reads and writes: `3 [Ina Holt] was elected mayor in {1921}.`"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afcs_store.synthesis.session import Answer

NOTHING = ("-", "–", "—", "none", "")
"""What a model writes where it has nothing to say."""

_NUMBERED = re.compile(r"(?:[-*] )?(\d{1,3})[.:)]?(?:\s+|$|(?=[\[{]))(.*)")
_SUBJECT = re.compile(r"\[([^\[\]{}]+)\]")
_LISTED = re.compile(r"}([^\w\[\]{}]{0,3}\w{0,4} ?){")
"""Between the items of a list: punctuation and at most one short word, such as ", and "."""
_BRACES = str.maketrans("", "", "{}")
_NESTED = re.compile(r"{[^}]*{")
"""A brace inside another, as in a formula."""
_EDGES = " ,.;:!。，、।"


class Marked(NamedTuple):
    """A statement without its marks, and its three parts."""

    statement: str
    subject: str
    predicate: str
    value: str


class Stretches(NamedTuple):
    """A line, cut at its two marks."""

    head: str
    first: str
    middle: str
    second: str
    tail: str
    subject_first: bool

    def marked(self) -> Marked | None:
        """`None` unless there is a subject, a value and something said of them.

        The predicate has "…" where a part stood, unless that is a subject that opens the line or a
        value that ends it.
        """
        head, first, middle, second, tail, subject_first = self
        subject, value = (first, second) if subject_first else (second, first)
        words = [stretch.strip(_EDGES) for stretch in (head, middle, tail)]
        if not (subject.strip() and value.strip() and any(words)):
            return None
        if words[2] or not subject_first:
            words.insert(2, "…")
        if words[0] or not subject_first:
            words.insert(1, "…")
        statement = " ".join(f"{head}{first}{middle}{second}{tail}".split())
        return Marked(statement, subject.strip(), " ".join(filter(None, words)), value.strip())


def numbered(answer: Answer, count: int) -> Iterator[tuple[int, str]]:
    """The finished lines about `count` items, each with an index from 0, which may be too high.

    With one item, a line needs no number.
    """
    for line in answer.lines:
        match = _NUMBERED.fullmatch(line)
        if match and int(match[1]):
            yield int(match[1]) - 1, match[2]
        elif count == 1 and not match:
            yield 0, line.removeprefix("- ")


def cut(line: str, source: str = "") -> Stretches | None:
    """A list that is marked item by item, as in `{red} and {pink}`, is one value.

    Of values that stand further apart, only the first counts, and so does only the first subject.
    Other brackets go, unless the source has them.
    """

    def plain(*texts: str) -> Iterator[str]:
        return (_SUBJECT.sub(lambda m: m[0] if m[0] in source else m[1], text) for text in texts)

    if _NESTED.search(line):
        start, end = line.find("{"), line.rfind("}")
    else:
        line = _LISTED.sub(r"\1", line)
        start, end = line.find("{"), line.find("}")
    if not 0 <= start < end:
        return None
    head, value, tail = line[:start], line[start + 1 : end], line[end + 1 :].translate(_BRACES)
    if subject := _SUBJECT.search(head):
        before, after = head[: subject.start()], head[subject.end() :]
        return Stretches._make([*plain(before, subject[1], after, value, tail), True])
    if subject := _SUBJECT.search(tail):
        before, after = tail[: subject.start()], tail[subject.end() :]
        return Stretches._make([*plain(head, value, before, subject[1], after), False])
    return None


def read_marks(line: str, source: str = "") -> Marked | None:
    stretches = cut(line, source)
    return stretches.marked() if stretches else None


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
