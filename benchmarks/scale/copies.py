"""Multiply all that a store holds, in SQL. Each copy of a document has a title of its own.

The title is part of most hashes, so those are made anew: a copy's ledger is then as valid as the
original's, and can be edited and worked on. Facts keep their words, and samples get the new title.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import sqlalchemy as sa

from afcs_store.db import ledgers, tables
from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.synthesis.currency import Bases
from afcs_store.synthesis.entries import entries, entry_of
from afcs_store.synthesis.ledger import Ledger

COPIED = (
    *("documents", "units", "segments", "edits", "edited_segments", "extractions", "plans"),
    *("facts", "verdicts", "samples", "sample_facts", "tasks", "tallies"),
)

_SETUP = """
    SET session_replication_role = replica;  -- no foreign keys or triggers: copies hold as they are
    SET synchronous_commit = off;
    SET temp_buffers = '1GB';
    CREATE TEMPORARY TABLE hashes (old bytea PRIMARY KEY, new bytea);
    CREATE TEMPORARY TABLE slots (old bigint PRIMARY KEY, new bigint);
"""
_MAPS = (
    "TRUNCATE hashes, slots",
    """
    INSERT INTO hashes
    SELECT old, new FROM unnest(%(old)b::bytea[], %(new)b::bytea[]) pairs (old, new)
    UNION ALL SELECT afcs.short(old), afcs.short(new)
    FROM unnest(%(old)b::bytea[], %(new)b::bytea[]) pairs (old, new)
    """,
    "INSERT INTO slots SELECT * FROM unnest(%(old_slots)b::bigint[], %(new_slots)b::bigint[])",
)
_MULTIPLY = (
    "UPDATE afcs.totals SET count = count * %(times)s",
    """
    UPDATE afcs.usage SET calls = calls * %(times)s, prompt_tokens = prompt_tokens * %(times)s,
                          output_tokens = output_tokens * %(times)s
    """,
)
_GIN = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE schemaname = 'afcs' AND strpos(indexdef, 'USING gin') > 0
"""

_IDS = {"id", "document_id", "unit_id", "segment_id", "fact_id", "sample_id", "edit_id"}
_ID_ARRAYS = {"segment_ids", "written_from", "states"}
_HASHES = {"context", "old_context", "new_context", "basis"}
_TITLE = "(SELECT title FROM seed_documents d WHERE d.id = seed.document_id) || ' ' || {copy}"
_QUESTION = f"'In ' || {_TITLE} || ': ' || question"
_TEXT = f"""
    CASE WHEN text = '' THEN '' WHEN question <> '' THEN replace(text, question, {_QUESTION})
         ELSE {_TITLE} || E'\\n' || text END
"""
_CHANGED = {
    ("documents", "title"): "title || ' ' || {copy}",
    ("documents", "source_id"): "source_id || ' ' || {copy}",
    ("samples", "question"): _QUESTION,
    ("samples", "text"): _TEXT,
    ("samples", "hash"): f"decode(md5({_TEXT}), 'hex')",
}


def multiply(connection: Connection, times: int) -> Iterator[int]:
    """Takes a connection in autocommit, and yields how often the store holds its rows so far."""
    connection.exec_driver_sql(_SETUP)
    seed = ledgers.load(connection, column(connection, "SELECT id FROM afcs.documents")).values()
    copied = [tables.metadata.tables[f"afcs.{name}"] for name in COPIED]
    numbered = [table.fullname for table in copied if "id" in table.c]
    stride = max(column(connection, f"SELECT nextval('{name}_id_seq')")[0] for name in numbered)
    for table in copied:
        key = ", ".join(each.name for each in table.primary_key)
        run(connection, f"CREATE TEMP TABLE seed_{table.name} AS TABLE {table} ORDER BY {key}")
    run(connection, "CREATE UNIQUE INDEX ON seed_documents (id)")
    with _without_text_indexes(connection):
        for copy in range(2, times + 1):
            maps = _maps(seed, copy)
            for sql in _MAPS:
                run(connection, sql, **maps)
            for table in copied:
                run(connection, _insert(table).format(copy=copy, shift=(copy - 1) * stride))
            yield copy
    for name in numbered:
        run(connection, f"SELECT setval('{name}_id_seq', {times * stride})")
    for sql in _MULTIPLY:
        run(connection, sql, times=times)


def _insert(table: sa.Table) -> str:
    def value(name: str) -> str:
        if name in _IDS:
            return f"{name} + {{shift}}"
        if name in _ID_ARRAYS:
            return f"ARRAY(SELECT unnest({name}) + {{shift}})"
        if name in _HASHES:  # one of retired text has no new form
            return f"coalesce((SELECT new FROM hashes WHERE old = {name}), {name})"
        if name == "slot":
            return "coalesce((SELECT new FROM slots WHERE old = slot), slot)"
        return _CHANGED.get((table.name, name), f'"{name}"')

    names = table.c.keys()
    quoted, values = ", ".join(f'"{name}"' for name in names), ", ".join(map(value, names))
    return f"INSERT INTO {table} ({quoted}) SELECT {values} FROM seed_{table.name} seed"


def _maps(seed: Iterable[Ledger], copy: int) -> dict[str, list[object]]:
    """The new form of each hash that depends on the title."""
    hashes: dict[bytes, bytes] = {}
    slots: dict[int, int] = {}
    for old in seed:
        new = _retitled(old, f"{old.title} {copy}")
        hashes |= {old.places[id].context_hash: new.places[id].context_hash for id in new.places}
        bases = Bases(new)
        for sample in old.samples:
            if sample.basis not in hashes and all(id in new.places for id in sample.segment_ids):
                places = [new.places[id] for id in sample.segment_ids]
                hashes[sample.basis] = bases.of(places, sample.columns)
        for fact in old.facts.values():
            if fact.slot is not None and fact.slot not in slots and entry_of(fact, old):
                key = old.plans[fact.slot].key_columns
                both = (entries(each.place(fact), key) for each in (old, new))
                slots |= {was.slot: now.slot for was, now in zip(*both, strict=True)}
    return arrays("old new", hashes.items()) | arrays("old_slots new_slots", slots.items())


def _retitled(ledger: Ledger, title: str) -> Ledger:
    places = {}
    for id, place in ledger.places.items():
        context = msgspec.structs.replace(place.context, title=title)
        places[id] = msgspec.structs.replace(place, context=context, context_hash=context.hash)
    return replace(ledger, title=title, places=places)


@contextmanager
def _without_text_indexes(connection: Connection) -> Iterator[None]:
    """The other indexes stay, so that they come to the size that they would in use."""
    indexes = run(connection, _GIN)
    for name, _ in indexes:
        run(connection, f"DROP INDEX afcs.{name}")
    yield
    for _, definition in indexes:
        run(connection, definition)
