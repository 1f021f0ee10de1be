"""Orders the queue by a user's SQL expression on the documents view."""

import logging
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from math import isnan

from afcs_store.db.core import queue
from afcs_store.db.core.reconcile import lock
from afcs_store.db.driver import Database, arrays, run, value
from afcs_store.db.read.reading import condition, stream
from afcs_store.errors import UsageError

DOCUMENTS_PER_TRANSACTION = 5000

_OF_ALL = "SELECT id, {expression} FROM documents ORDER BY id"
_OF_SOME = "SELECT id, {expression} FROM documents WHERE id = ANY(%(ids)s) ORDER BY id"
_EXPRESSION = "SELECT expression FROM afcs.ranking"
_LOCK = "LOCK afcs.ranking IN EXCLUSIVE MODE"
_REPLACE = "WITH old AS (DELETE FROM afcs.ranking) INSERT INTO afcs.ranking VALUES (%(expression)s)"
_SINCE = "SELECT ARRAY(SELECT id FROM public.documents WHERE id > %(id)s)"
_RANK = """
    UPDATE afcs.documents d SET rank = new.rank
    FROM unnest(%(ids)s::bigint[], %(ranks)s::float8[]) new (id, rank)
    WHERE d.id = new.id AND d.rank IS DISTINCT FROM new.rank
"""

log = logging.getLogger(__name__)

Ranks = list[tuple[int, float | None]]


def prioritize(database: Database, expression: str) -> int:
    """Rank every document, now and from now on. Counts those that the expression gives a value."""
    ranks = _evaluate(database, _OF_ALL, expression)
    with database.begin() as connection:
        run(connection, _LOCK)
        run(connection, _REPLACE, expression=expression)
        meanwhile = value(connection, _SINCE, id=ranks[-1][0] if ranks else 0)
    _store(database, ranks)
    update(database, meanwhile)
    return sum(rank is not None for _, rank in ranks)


def update(database: Database, document_ids: list[int]) -> None:
    """Rank changed documents by the stored expression, if any. One that it fails on goes last."""
    with database.begin() as connection:
        expression = value(connection, _EXPRESSION) if document_ids else None
    if expression is None:
        return
    try:
        _store(database, _evaluate(database, _OF_SOME, expression, ids=document_ids))
    except UsageError as error:
        if len(document_ids) == 1:
            log.warning("Document %d has no priority, and goes last. %s", document_ids[0], error)
            _store(database, [(document_ids[0], None)])
            return
        half = len(document_ids) // 2
        update(database, document_ids[:half])
        update(database, document_ids[half:])


def _evaluate(database: Database, sql: str, expression: str, **values: object) -> Ranks:
    """Run the expression as a user's query, which cannot write."""
    sql = sql.format(expression=condition(expression).replace("%", "%%"))
    with stream(database, sql, **values) as rows:
        return [(row[0], _rank(row[1])) for row in rows]


def _rank(found: object) -> float | None:
    """A number for any value that has an order of size. JSON gives numbers as text too."""
    if found is None:
        return None
    if isinstance(found, datetime):
        return found.timestamp()
    if isinstance(found, int | float | Decimal | str):
        with suppress(ValueError, OverflowError):
            return None if isnan(float(found)) else float(found)
    raise UsageError(
        f"The expression gives {str(found)[:60]!r}, which is no priority. "
        "Make it give a number, a boolean or a timestamp."
    )


def _store(database: Database, ranks: Ranks) -> None:
    for start in range(0, len(ranks), DOCUMENTS_PER_TRANSACTION):
        batch = arrays("ids ranks", ranks[start : start + DOCUMENTS_PER_TRANSACTION])
        with database.begin() as connection:
            ids = lock(connection, batch["ids"])
            run(connection, _RANK, **batch)
            queue.rerank(connection, ids)
