"""Cuts text into the runs that the page highlights."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from afcs_store.db.read.articles import SegmentRow
from afcs_store.document.rows import read_row

_GRAVEST_FIRST = ("rejected", "unsupported", "not_found", "pending", "supported")
_WORD = re.compile(r"(\w+(?:[.,]\d+)*)")


class Run(NamedTuple):
    text: str
    kind: str
    """Its classes in the style sheet. Plain text has none."""


def evidence(segment: SegmentRow, start: int = 0, end: int | None = None) -> list[Run]:
    """Part of a segment, by the statuses of the facts that each stretch is evidence for."""
    end = len(segment.text) if end is None else end
    spans = {
        (fact.char_start - segment.char_start, fact.char_end - segment.char_start, fact.status)
        for fact in segment.facts
        if fact.char_start is not None and fact.char_end is not None
    }
    cuts = {start, end} | {cut for span in spans for cut in span[:2] if start < cut < end}
    return _joined(
        Run(segment.text[left:right], _kind({status for a, b, status in spans if a <= left < b}))
        for left, right in pairwise(sorted(cuts))
    )


def cells(row: SegmentRow) -> list[list[Run]]:
    return [
        [Run(text.replace(r"\|", "|"), kind) for text, kind in evidence(row, cell.start, cell.end)]
        for cell in read_row(row.text)
    ]


def differences(texts: Sequence[str], others: Sequence[str]) -> list[list[Run]]:
    """One side of an edit, marked where it has words that the other side lacks."""
    known = {word for other in others for word in _WORD.findall(other)}

    def run(part: str) -> Run:
        return Run(part, "differs" if known and _WORD.match(part) and part not in known else "")

    return [_joined(map(run, _WORD.split(text))) for text in texts]


def _kind(statuses: set[str]) -> str:
    """The CSS classes of text that is evidence for facts of these statuses."""
    gravest = min(statuses, key=_GRAVEST_FIRST.index, default="")
    return f"{gravest} partly" if "supported" in statuses and len(statuses) > 1 else gravest


def _joined(runs: Iterator[Run]) -> list[Run]:
    alike = groupby(runs, lambda run: run.kind)
    return [Run("".join(run.text for run in same), kind) for kind, same in alike]
