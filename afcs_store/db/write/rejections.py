"""Rejects facts and samples, and holds each rejection when its document is edited or read again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from afcs_store.db.core.reconcile import changing, in_batches
from afcs_store.db.driver import Connection, Database, arrays, column, run
from afcs_store.db.write.likeness import Claim, repeats
from afcs_store.errors import UsageError
from afcs_store.synthesis.ledger import grouped

View = Literal["facts", "samples"]

_OWNERS = {
    "facts": """
        SELECT s.document_id, f.id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
        WHERE f.id = ANY(%(ids)s) AND NOT f.superseded
    """,
    "samples": "SELECT document_id, id FROM afcs.samples WHERE id = ANY(%(ids)s)",
}
# A fact that is superseded by now may be an earlier wording of this one, and is marked as such.
_REJECT_FACTS = """
    UPDATE afcs.facts f SET rejected = NOT f.superseded, rejection = chosen.id
    FROM (
        SELECT min(id) AS id, segment_id, recipe, subject, predicate, value
        FROM afcs.facts WHERE id = ANY(%(ids)s) GROUP BY 2, 3, 4, 5, 6
    ) chosen
    WHERE (f.segment_id, f.recipe) = (chosen.segment_id, chosen.recipe) AND NOT f.rejected AND (
        f.superseded
        OR (f.subject, f.predicate, f.value) = (chosen.subject, chosen.predicate, chosen.value)
    )
    RETURNING f.id
"""
_RESTORE_FACTS = """
    UPDATE afcs.facts SET rejected = false, rejection = NULL
    WHERE rejected AND rejection IN (SELECT rejection FROM afcs.facts WHERE id = ANY(%(ids)s))
    RETURNING id
"""
_REJECT_SAMPLES = """
    UPDATE afcs.samples SET rejected = true, superseded = false
    WHERE id = ANY(%(ids)s) AND NOT rejected RETURNING id
"""
_RESTORE_SAMPLES = """
    UPDATE afcs.samples SET rejected = false WHERE id = ANY(%(ids)s) AND rejected RETURNING id
"""
_REJECT = {"facts": _REJECT_FACTS, "samples": _REJECT_SAMPLES}
_RESTORE = {"facts": _RESTORE_FACTS, "samples": _RESTORE_SAMPLES}
_WITH_SAME_TEXT = """
    SELECT DISTINCT other.document_id FROM afcs.samples chosen
    JOIN afcs.samples other ON afcs.short(other.hash) = afcs.short(chosen.hash)
    WHERE chosen.id = ANY(%(ids)s) AND other.dropped IS NULL
      AND other.document_id <> chosen.document_id
"""

_WITH_REJECTIONS = """
    SELECT DISTINCT s.document_id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
    WHERE f.rejected AND s.document_id = ANY(%(ids)s)
"""
_FACTS = """
    SELECT s.document_id, f.recipe, f.rejection, s.unit_id IS NOT NULL AND NOT f.superseded,
           f.id, s.id, s.text, f.subject, f.value, f.statement
    FROM afcs.segments s JOIN afcs.facts f ON f.segment_id = s.id
    WHERE s.document_id = ANY(%(ids)s) AND (f.rejection IS NULL OR f.rejected)
"""
_SEGMENTS = """
    SELECT id, text FROM afcs.segments WHERE document_id = %(id)s AND unit_id IS NOT NULL
"""
# Where the rejected fact is itself still current, its repeat is not kept beside it.
_HOLD = """
    UPDATE afcs.facts f SET rejected = is_heir, superseded = NOT is_heir, rejection = held.rejection
    FROM unnest(%(ids)s::bigint[], %(rejections)s::bigint[], %(heirs)s::bool[])
        held (id, rejection, is_heir)
    WHERE f.id = held.id
"""


class Row(NamedTuple):
    document_id: int
    recipe: str
    rejection: int | None
    is_current: bool
    claim: Claim


def reject(database: Database, view: View, ids: list[int], *, undo: bool) -> int:
    """Overrule facts or samples, or take that back. Counts those that changed."""
    with database.begin() as connection:
        found = run(connection, _OWNERS[view], ids=ids)
    if unknown := set(ids).difference(id for _, id in found):
        raise UsageError(
            f"None of the {view} has the id {min(unknown)}, so nothing was changed. "
            f"Look it up in the {view} view."
        )
    owned = grouped(found, lambda row: row[0])

    def write(connection: Connection, batch: list[int]) -> int:
        chosen = [id for document_id in batch for _, id in owned[document_id]]
        others = column(connection, _WITH_SAME_TEXT, ids=chosen) if view == "samples" else []
        with changing(connection, batch + others):
            changed = column(connection, (_RESTORE if undo else _REJECT)[view], ids=chosen)
        return len(set(changed).intersection(chosen))

    return in_batches(database, owned, write)


@contextmanager
def holding(connection: Connection, document_ids: list[int]) -> Iterator[None]:
    """Around a write to locked documents: reject the facts it brings that repeat a rejected one."""
    ids = column(connection, _WITH_REJECTIONS, ids=document_ids) if document_ids else []
    if not ids:
        yield
        return
    before = _facts(connection, ids)
    yield
    held: list[tuple[int, int, bool]] = []
    for key, rows in _facts(connection, ids).items():
        known = {row.claim.id for row in before[key] if row.is_current or row.rejection}
        new = [row.claim for row in rows if row.is_current and row.claim.id not in known]
        if new:
            segments: dict[int, str] = dict(run(connection, _SEGMENTS, id=key[0]))
            held += _repeated(before[key], new, segments)
    if held:
        run(connection, _HOLD, **arrays("ids rejections heirs", held))


def _facts(connection: Connection, document_ids: list[int]) -> dict[tuple[int, str], list[Row]]:
    found = run(connection, _FACTS, ids=document_ids)
    rows = (Row._make((*row[:4], Claim._make(row[4:]))) for row in found)
    return grouped(rows, lambda row: (row.document_id, row.recipe))


def _repeated(
    old: Sequence[Row], new: Sequence[Claim], segments: dict[int, str]
) -> Iterator[tuple[int, int, bool]]:
    """Each repeat's id, its rejection, and whether it is in another segment than that."""
    siblings = grouped((r.claim for r in old if not r.rejection), lambda claim: claim.segment_id)
    for rejection, rows in grouped(old, lambda row: row.rejection).items():
        if rejection is None:
            continue
        claims = (row.claim for row in rows)
        latest = max(claims, key=lambda claim: (claim.segment_id in segments, claim.id))
        for each in repeats(latest, siblings[latest.segment_id], new, segments):
            yield each.id, rejection, each.segment_id != latest.segment_id
