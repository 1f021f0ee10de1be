"""The store's running totals, which are exact and cost the same to read at any size.

A transaction adds to the rows of a slot that it has to itself, so no writer ever waits for
another's counter, and there are only as many slots as there have been writers at once.

    measure                          by                                 name
    documents                        all                                all
    facts                            status                             supported, ...
    supported, covered, in_passages  section_type, value_type, density  prose, date, 1-19, ...
    missed                           the same three, and reason         unsupported, no_fact, ...
    samples, tokens                  format                             qa, ...
    failures, drops                  the stage                          the reason
    tasks                            the stage                          pending, running, failed
    jobs                             the stage                          left, done
    made                             table                              facts, ...

Triggers count the queue, `results` counts what is done, made and dropped, and the rest is the sum
of the documents' `tallies`.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from afcs_store.db.driver import Connection, arrays, run

_ADD = """
    INSERT INTO afcs.totals AS t (slot, recipe, measure, by, name, count)
    SELECT %(slot)s, *
    FROM unnest(%(recipes)s::text[], %(measures)s::text[], %(bys)s::text[], %(names)s::text[],
                %(counts)s::bigint[])
    ON CONFLICT (slot, recipe, measure, by, name) DO UPDATE SET count = t.count + excluded.count
"""
_READ = """
    SELECT recipe, measure, by, name, count FROM public.totals
    WHERE %(recipes)s::text[] IS NULL OR recipe = ANY(%(recipes)s::text[])
    ORDER BY 1, 2, 3, 4
"""

Key = tuple[str, str, str, str]
"""A recipe, a measure, what it is broken down by, and the name of one group."""


class Total(NamedTuple):
    recipe: str
    measure: str
    by: str
    name: str
    amount: int


class Totals(NamedTuple):
    rows: list[Total]

    def of(self, measure: str, by: str) -> Counter[str]:
        """One breakdown, summed over the recipes."""
        found: Counter[str] = Counter()
        for row in self.rows:
            if (row.measure, row.by) == (measure, by):
                found[row.name] += row.amount
        return found


def add(connection: Connection, changes: Mapping[Key, int]) -> None:
    if rows := [(*key, change) for key, change in changes.items() if change]:
        [(slot,)] = run(connection, "SELECT afcs.free_slot()")
        run(connection, _ADD, slot=slot, **arrays("recipes measures bys names counts", rows))


def read(connection: Connection, recipes: Collection[str] | None = None) -> Totals:
    rows = run(connection, _READ, recipes=None if recipes is None else list(recipes))
    return Totals(list(map(Total._make, rows)))
