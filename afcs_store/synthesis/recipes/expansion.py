"""Holds what a recipe writes about each document to a multiple of that document's length."""

from collections.abc import Sequence
from math import ceil
from typing import TypeVar

from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Sample

Job = TypeVar("Job")

FIRST_GUESS = 1000
"""The characters that a job is expected to write before one has been seen."""


def cap_expansion(
    jobs: Sequence[Job], ledger: Ledger, current: Sequence[Sample], expansion: float
) -> list[Job]:
    """About as many generating jobs as still fit, spread evenly over the document."""
    written = sum(len(sample.text) for sample in current)
    source = sum(len(place.segment.text) for place in ledger.places.values())
    each = written / len(current) if written else FIRST_GUESS
    count = min(ceil((expansion * source - written) / each), len(jobs))
    return [jobs[number * len(jobs) // count] for number in range(count)]
