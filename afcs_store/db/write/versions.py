"""Keeps the last few earlier versions of each document, for `rollback` and `remove --undo`."""

import zlib

import msgspec

from afcs_store.db import tables
from afcs_store.db.core import ledgers
from afcs_store.db.driver import Connection, copy, run, value
from afcs_store.document.tree import Document, Link

KEPT = 3

_DOCUMENTS = """
    SELECT id, to_jsonb(d) - '{fingerprint,refused}'::text[] FROM afcs.documents d
    WHERE id = ANY(%(ids)s)
"""
_TRIM = """
    DELETE FROM afcs.versions WHERE id IN (
        SELECT old.id FROM unnest(%(ids)s::bigint[]) d (id) CROSS JOIN LATERAL (
            SELECT id FROM afcs.versions WHERE document_id = d.id ORDER BY id DESC OFFSET %(kept)s
        ) old
    )
"""
_FORGET = "DELETE FROM afcs.versions WHERE document_id = ANY(%(ids)s) RETURNING 1"
_TAKE = """
    DELETE FROM afcs.versions
    WHERE id = (SELECT max(id) FROM afcs.versions WHERE document_id = %(id)s)
    RETURNING content
"""


def keep(connection: Connection, document_ids: list[int]) -> None:
    """Keep what these locked documents hold now, before it is replaced."""
    if not document_ids:
        return
    units, _ = ledgers.layouts(connection, document_ids)
    rows = []
    for id, fields in run(connection, _DOCUMENTS, ids=document_ids):
        fields |= {"units": units[id], "links": [Link(*link) for link in fields["links"]]}
        rows.append((id, zlib.compress(msgspec.json.encode(fields), level=1)))
    copy(connection, tables.versions, "document_id content", rows)
    run(connection, _TRIM, ids=document_ids, kept=KEPT)


def take(connection: Connection, document_id: int) -> Document | None:
    """Remove a locked document's latest kept version, and return it."""
    content = value(connection, _TAKE, id=document_id)
    return msgspec.json.decode(zlib.decompress(content), type=Document) if content else None


def forget(connection: Connection, document_ids: list[int]) -> int:
    """Delete these documents' kept versions, and count them."""
    return len(run(connection, _FORGET, ids=document_ids)) if document_ids else 0
