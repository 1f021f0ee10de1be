"""Draws cells and infobox fields that hold a digit, with their typed values, for a judge to label.

    python -m benchmarks.values SOURCE... [--draw 400] [--seed 0]

It prints one a line, and then the speed. At most `PER_PAGE` come from one page, so that no long
table decides the result.
"""

import argparse
import random
import time
from collections.abc import Iterator
from datetime import date, timedelta

from afcs_store import sources
from afcs_store.document.rows import read_row
from afcs_store.document.tree import Document
from afcs_store.sources.record import Parsed, Record
from afcs_store.values import Typed, typed_value
from afcs_store.values.typed import day_of

PER_PAGE = 20

Cell = tuple[str, str, str]
"""A value, its label and its language."""


def cells(document: Document) -> Iterator[Cell]:
    for unit in document.units:
        for segment in unit.segments if unit.section_type in ("table", "infobox") else ():
            texts = [cell.text for cell in read_row(segment.text)]
            is_field = unit.section_type == "infobox"
            labels = texts[:1] * len(texts) if is_field else segment.header or unit.header
            for label, text in list(zip(labels, texts, strict=False))[is_field:]:
                if any(map(str.isdecimal, text)) and not segment.hole:
                    yield text, label, document.language


def written(day: int) -> str:
    cycles, rest = divmod(day, day_of(2400))
    found = date(2000, 1, 1) + timedelta(rest)
    year = found.year + 400 * cycles
    return f"{year if year > 0 else f'{1 - year}BC'}-{found:%m-%d}"


def described(typed: Typed) -> str:
    """Such as `5..10 km ~` or `1921-05-01 month`, and `-` for an untyped value."""
    numbers = [f"{each.normalize():f}" for each in typed[:2] if each is not None]
    days = [written(day) for day in (typed.value_date, typed.value_date_end) if day is not None]
    parts = ("..".join(numbers + days), typed.value_unit, typed.date_precision)
    return " ".join(filter(None, (*parts, "~" * bool(typed.is_approximate)))) or "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--draw", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    lots = random.Random(given.seed)
    pool: list[Cell] = []
    for record in sources.read(given.sources):
        if isinstance(record, Record) and isinstance(parsed := record.parse(), Parsed):
            own = list(cells(parsed.document))
            pool += lots.sample(own, min(len(own), PER_PAGE))
    for value, label, language in lots.sample(pool, min(len(pool), given.draw)):
        print(f"{label} | {value} => {described(typed_value(value, label, language))}")
    start = time.process_time()
    for value, label, language in pool:
        typed_value(value, label, language, f"Its {label} was {value} at that time.")
    print(f"{len(pool) / (time.process_time() - start):,.0f} a CPU second, of {len(pool):,}")


if __name__ == "__main__":
    main()
