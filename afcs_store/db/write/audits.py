"""Stores a judge's verdicts, in place of its earlier ones on the same items."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from afcs_store.db.driver import Database, run
from afcs_store.hashing import number

_SAVE = """
    INSERT INTO afcs.audits (
        document_id, recipe, judge, item, kind, verdict, fact_id, sample_id, section_type, format,
        text
    )
    SELECT document_id, recipe, %(judge)s, item, kind, verdict, fact_id, sample_id, section_type,
           format, text
    FROM jsonb_populate_recordset(NULL::afcs.audits, %(rows)s::text::jsonb)
    ORDER BY document_id, recipe, item
    ON CONFLICT (document_id, recipe, judge, item) DO UPDATE
    SET kind = excluded.kind, verdict = excluded.verdict, sample_id = excluded.sample_id,
        audited_at = now()
"""


def save(database: Database, judge: str, verdicts: Sequence[Mapping[str, Any]]) -> None:
    """Each verdict has the columns of the view `audits`, except `judge` and `audited_at`."""
    by_item = {_item(each): each for each in verdicts}
    rows = msgspec.json.encode([{**each, "item": item} for item, each in by_item.items()])
    with database.begin() as connection:
        run(connection, _SAVE, judge=judge, rows=rows.decode())


def _item(verdict: Mapping[str, Any]) -> int:
    """A hash of what was judged. The sample that covers a source fact is no part of that."""
    sample_id = verdict["sample_id"] if verdict["kind"] == "sample" else None
    where = verdict["document_id"], verdict["recipe"]
    return number(*where, verdict["fact_id"], sample_id, verdict["text"])
