"""Multiply all that a store holds, in SQL. Each copy of a document has a title of its own.

The title is part of most hashes, so those are made anew: a copy's ledger is then as valid as the
original's, and can be edited and worked on. Facts keep their words, and samples get the new title.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import sqlalchemy as sa

from afcs_store.db import tables
from afcs_store.db.core import ledgers
from afcs_store.db.driver import Database, arrays, column, run
from afcs_store.synthesis.afcs.premises import Premise, premise
from afcs_store.synthesis.currency import InputHashes
from afcs_store.synthesis.ledger import Ledger

COPIED = (
    *(tables.facts, tables.samples, tables.verdicts, tables.sample_facts, tables.segments),
    *(tables.extractions, tables.documents, tables.units, tables.plans, tables.tallies),
    *(tables.tasks, tables.edits, tables.edited_segments),
)
SEQUENCES = [f"{table}_id_seq" for table in COPIED if "id" in table.c]
WRITERS = 3
"""Each takes a table, so that every table is still written in the order of its ids."""

_SETUP = (
    "CREATE SCHEMA seed",
    "CREATE UNLOGGED TABLE seed.hashes (old bytea PRIMARY KEY, new bytea)",
    "CREATE UNLOGGED TABLE seed.premises (old bigint PRIMARY KEY, new bigint)",
)
_IN_BULK = (
    "SET LOCAL session_replication_role = replica",  # no foreign keys or triggers
    "SET LOCAL synchronous_commit = off",
)
_MAPS = (
    "TRUNCATE seed.hashes, seed.premises",
    "INSERT INTO seed.premises SELECT * FROM unnest(%(was)b::bigint[], %(now)b::bigint[])",
    """
    INSERT INTO seed.hashes
    SELECT * FROM unnest(%(old)b::bytea[], %(new)b::bytea[])
    UNION ALL SELECT afcs.short(old), afcs.short(new)
    FROM unnest(%(old_contexts)b::bytea[], %(new_contexts)b::bytea[]) pairs (old, new)
    """,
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
_TITLE = "(SELECT title FROM seed.documents d WHERE d.id = original.document_id) || ' ' || {copy}"
_QUESTION = f"'In ' || {_TITLE} || ': ' || question"
_TEXT = f"""
    CASE WHEN failed THEN '' WHEN question <> '' THEN replace(text, question, {_QUESTION})
         ELSE {_TITLE} || E'\\n' || text END
"""
_CHANGED = {
    ("documents", "title"): "title || ' ' || {copy}",
    ("documents", "source_id"): "source_id || ' ' || {copy}",
    # The text opens with its title, as a heading.
    ("documents", "text"): "overlay(text PLACING ' ' || {copy} FROM length(title) + 3 FOR 0)",
    ("facts", "subject_entity"): "subject_entity || ' ' || {copy}",
    ("facts", "value_entity"): "value_entity || ' ' || {copy}",
    ("units", "char_start"): "char_start + length(' ' || {copy})",
    ("units", "char_end"): "char_end + length(' ' || {copy})",
    ("samples", "question"): _QUESTION,
    ("samples", "text"): _TEXT,
    ("samples", "hash"): f"decode(md5({_TEXT}), 'hex')",
}


def multiply(database: Database, times: int) -> Iterator[int]:
    """Yields how many times the store holds its rows so far."""
    with database.begin() as connection:
        ids = column(connection, "SELECT id FROM afcs.documents")
        seed = ledgers.load(connection, ids).values()
        stride = max(column(connection, f"SELECT nextval('{name}')")[0] for name in SEQUENCES)
    _execute(database, (*_SETUP, *map(_snapshot, COPIED), "CREATE INDEX ON seed.documents (id)"))
    with _without_text_indexes(database), ThreadPoolExecutor(WRITERS) as writers:
        maps = _maps(seed, 2)
        for copy in range(2, times + 1):
            _execute(database, _MAPS, **maps)
            inserts = (_insert(t).format(copy=copy, shift=(copy - 1) * stride) for t in COPIED)
            written = writers.map(lambda sql: _execute(database, (*_IN_BULK, sql)), inserts)
            maps = _maps(seed, copy + 1)
            list(written)
            yield copy
    moved = (f"SELECT setval('{name}', {times * stride})" for name in SEQUENCES)
    _execute(database, (*moved, *_MULTIPLY, "DROP SCHEMA seed CASCADE"), times=times)


def _execute(database: Database, statements: Iterable[str], **values: object) -> None:
    with database.begin() as connection:
        for sql in statements:
            run(connection, sql, **values)


def _snapshot(table: sa.Table) -> str:
    key = ", ".join(each.name for each in table.primary_key)
    return f"CREATE UNLOGGED TABLE seed.{table.name} AS TABLE {table} ORDER BY {key}"


def _insert(table: sa.Table) -> str:
    def value(name: str) -> str:
        if name in _IDS:
            return f"{name} + {{shift}}"
        if name in _ID_ARRAYS:
            return f"ARRAY(SELECT unnest({name}) + {{shift}})"
        if name in _HASHES:  # one of retired text has no new form
            return f"coalesce((SELECT new FROM seed.hashes WHERE old = {name}), {name})"
        if name == "premise":
            return "coalesce((SELECT new FROM seed.premises WHERE old = premise), premise)"
        return _CHANGED.get((table.name, name), f'"{name}"')

    names = table.c.keys()
    quoted, values = ", ".join(f'"{name}"' for name in names), ", ".join(map(value, names))
    return f"INSERT INTO {table} ({quoted}) SELECT {values} FROM seed.{table.name} original"


def _maps(seed: Iterable[Ledger], copy: int) -> dict[str, list[object]]:
    """The new form of each hash that depends on the title."""
    contexts: dict[bytes, bytes] = {}
    hashes: dict[bytes, bytes] = {}
    premises: dict[int, int] = {}
    for old in seed:
        new = _retitled(old, f"{old.title} {copy}")
        contexts |= {old.places[id].context_hash: new.places[id].context_hash for id in new.places}
        hashes |= {old.places[id].plan_hash: new.places[id].plan_hash for id in new.places}
        for hash, each in old.kept(_premises).items():
            premises[hash] = each._replace(place=new.places[each.place.id]).hash
        input_hashes = InputHashes(new)
        for sample in old.samples:
            if sample.input_hash not in hashes and all(
                id in new.places for id in sample.segment_ids
            ):
                hashes[sample.input_hash] = input_hashes.of(sample.segment_ids, sample.columns)
    return {
        **arrays("old new", (hashes | contexts).items()),
        **arrays("old_contexts new_contexts", contexts.items()),
        **arrays("was now", premises.items()),
    }


def _premises(ledger: Ledger) -> dict[int, Premise]:
    found = (premise(fact, ledger) for fact in ledger.facts.values())
    return {each.hash: each for each in found}


def _retitled(ledger: Ledger, title: str) -> Ledger:
    places = {}
    for id, place in ledger.places.items():
        context = msgspec.structs.replace(place.context, title=title)
        places[id] = msgspec.structs.replace(place, context=context, context_hash=context.hash)
    return replace(ledger, title=title, places=places)


@contextmanager
def _without_text_indexes(database: Database) -> Iterator[None]:
    """The other indexes stay, so that they come to the size that they would in use."""
    with database.begin() as connection:
        indexes = dict(run(connection, _GIN))
    _execute(database, (f"DROP INDEX afcs.{name}" for name in indexes))
    yield
    _execute(database, indexes.values())
