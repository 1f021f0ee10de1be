"""Cuts text into the runs that the page highlights."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from afcs_store.db.read.articles import SegmentRow
from afcs_store.db.read.history import FactRow
from afcs_store.document.rows import read_row

_GRAVEST_FIRST = ("rejected", "unsupported", "not_found", "pending", "supported")
_WORD = re.compile(r"(\w+(?:[.,]\d+)*)")


class Run(NamedTuple):
    text: str
    kind: str
    """Its classes in the style sheet. Plain text has none."""


def evidence(
    segment: SegmentRow, wanted: int | None = None, start: int = 0, end: int | None = None
) -> list[Run]:
    """Cut part of a segment into runs, by the facts that each is evidence for.

    The value of the fact with the id `wanted` gets a class of its own.
    """
    end = len(segment.text) if end is None else end
    found = (span for fact in segment.facts for span in _spans(fact, fact.id == wanted))
    spans = {(a - segment.char_start, b - segment.char_start, name) for a, b, name in found}
    cuts = {start, end} | {cut for span in spans for cut in span[:2] if start < cut < end}
    return _joined(
        Run(segment.text[left:right], _kind({name for a, b, name in spans if a <= left < b}))
        for left, right in pairwise(sorted(cuts))
    )


def _spans(fact: FactRow, is_wanted: bool) -> Iterator[tuple[int, int, str]]:
    if fact.char_start is None or fact.char_end is None:
        return
    yield fact.char_start, fact.char_end, fact.status
    if is_wanted:  # a cell's evidence can span most of its row
        start = fact.char_start + fact.evidence.rfind(fact.value)
        is_there = start >= fact.char_start
        span = (start, start + len(fact.value)) if is_there else (fact.char_start, fact.char_end)
        yield *span, "wanted"


def cells(row: SegmentRow, wanted: int | None = None) -> list[list[Run]]:
    runs = (evidence(row, wanted, cell.start, cell.end) for cell in read_row(row.text))
    return [[Run(text.replace(r"\|", "|"), kind) for text, kind in cell] for cell in runs]


def differences(texts: Sequence[str], others: Sequence[str]) -> list[list[Run]]:
    """One side of an edit, marked where it has words that the other side lacks."""
    known = {word for other in others for word in _WORD.findall(other)}

    def run(part: str) -> Run:
        return Run(part, "differs" if known and _WORD.match(part) and part not in known else "")

    return [_joined(map(run, _WORD.split(text))) for text in texts]


def _kind(names: set[str]) -> str:
    """The CSS classes of a run: its gravest status, and whether a supported fact shares it."""
    statuses = [status for status in _GRAVEST_FIRST if status in names]
    classes = statuses[:1] + ["partly"] * ("supported" in statuses[1:])
    return " ".join(classes + ["wanted"] * ("wanted" in names))


def _joined(runs: Iterator[Run]) -> list[Run]:
    alike = groupby(runs, lambda run: run.kind)
    return [Run("".join(run.text for run in same), kind) for kind, same in alike]
