"""Stores what is current and queues what is missing. Every write to a document ends here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from afcs_store.db import conflicts, tables
from afcs_store.db.core import declarations, extensions, ledgers, queue, tallies
from afcs_store.db.driver import Connection, Database, arrays, copy, run
from afcs_store.db.vectors import embeddings
from afcs_store.synthesis.currency import links
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipe import Recipe

DOCUMENTS_PER_TRANSACTION = 100

_LOCK = """
    SELECT id, recipes FROM afcs.documents WHERE id = ANY(%(ids)s) ORDER BY id FOR NO KEY UPDATE
"""
_LINKS = """
    SELECT sample_id, fact_id FROM afcs.sample_facts
    WHERE sample_id = ANY(ARRAY(SELECT id FROM afcs.samples WHERE document_id = ANY(%(ids)s)))
"""
_UNLINK = """
    DELETE FROM afcs.sample_facts
    WHERE (sample_id, fact_id) IN (SELECT * FROM unnest(%(samples)s::bigint[], %(facts)s::bigint[]))
"""
# Under a context that no segment has, a verdict still tells which premise supported its fact. The
# segment's past moves to that context, with copies of its other verdicts, so that `changes` and
# `fact_history` see the latest edit shift it like any other.
_SET_ASIDE = """
    WITH lapsed AS (
        SELECT id, segment_id, recipe FROM afcs.facts WHERE id = ANY(%(ids)s)
    ), aside AS MATERIALIZED (
        SELECT id, context, uuid_send(gen_random_uuid()) AS past,
               (SELECT max(id) FROM afcs.edits WHERE document_id = s.document_id) AS edit_id
        FROM afcs.segments s WHERE id IN (SELECT segment_id FROM lapsed)
    ), moved AS (
        UPDATE afcs.verdicts v SET context = afcs.short(past)
        FROM lapsed JOIN aside ON aside.id = lapsed.segment_id
        WHERE v.fact_id = lapsed.id AND v.context = afcs.short(aside.context)
    ), copied AS (
        INSERT INTO afcs.verdicts (fact_id, pin_id, score, failed, context, status, reason)
        SELECT f.id, v.pin_id, v.score, false, afcs.short(past), v.status, v.reason
        FROM aside JOIN afcs.facts f ON f.segment_id = aside.id AND f.id <> ALL(%(ids)s)
        JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(aside.context)
        WHERE NOT v.failed
    ), earlier AS (
        UPDATE afcs.edited_segments e
        SET old_context = CASE WHEN old_context = context THEN past ELSE old_context END,
            new_context = CASE WHEN new_context = context AND e.edit_id < aside.edit_id THEN past
                               ELSE new_context END
        FROM aside WHERE e.segment_id = aside.id
    ), latest AS (
        INSERT INTO afcs.edited_segments (edit_id, segment_id, old_context, new_context)
        SELECT edit_id, id, past, context FROM aside WHERE edit_id IS NOT NULL
        ON CONFLICT DO NOTHING
    )
    UPDATE afcs.extractions e SET context = past
    FROM lapsed JOIN aside ON aside.id = lapsed.segment_id
    WHERE (e.segment_id, e.recipe, e.context) = (aside.id, lapsed.recipe, aside.context)
"""
_FLIP = "UPDATE afcs.samples SET current = NOT current WHERE id = ANY(%(ids)s)"


def lock(connection: Connection, document_ids: Iterable[int]) -> list[int]:
    """Lock documents in id order, so that writers wait for each other and never deadlock."""
    locked = run(connection, _LOCK, ids=list(document_ids))
    for extension in extensions.of_recipes(connection, (n for _, names in locked for n in names)):
        extension.lock(connection)
    return [id for id, _ in locked]


@contextmanager
def changing(connection: Connection, document_ids: Iterable[int]) -> Iterator[list[int]]:
    """Lock documents for a write, and reconcile them after it."""
    locked = lock(connection, document_ids)
    yield locked
    reconcile(connection, locked)


def in_batches(
    database: Database, document_ids: Iterable[int], write: Callable[[Connection, list[int]], int]
) -> int:
    """Write to many documents in short transactions, and sum what `write` counts."""
    ids, total = sorted(set(document_ids)), 0
    for start in range(0, len(ids), DOCUMENTS_PER_TRANSACTION):
        with database.begin() as connection:
            total += write(connection, ids[start : start + DOCUMENTS_PER_TRANSACTION])
    return total


def reconcile(connection: Connection, document_ids: list[int]) -> list[queue.Missing]:
    """Bring locked documents' samples, links, tallies and tasks in line with text and results."""
    if not document_ids:
        return []
    recipes, loaded = declarations.recipes(connection), ledgers.load(connection, document_ids)
    for extension in extensions.of_recipes(connection, (name for _, name in loaded)):
        if affected := extension.propagate(connection, document_ids):
            document_ids = sorted({*document_ids, *affected})
            loaded |= ledgers.load(connection, affected)
    loaded |= _without_lapsed_verdicts(connection, loaded, recipes)
    flipped: list[int] = []
    wanted_links: set[tuple[int, int]] = set()
    missing, counted = [], {}
    for (document_id, name), ledger in loaded.items():
        recipe = recipes(name)
        for extension in extensions.of(recipe):
            extension.settle(connection, ledger, recipe.options)
        current = recipe.current(ledger, recipe.options)
        ids = {sample.id for sample in current}
        flipped += [s.id for s in ledger.samples if s.current != (s.id in ids)]
        wanted_links |= (linked := links(ledger, current))
        counted[document_id, name] = tallies.tally(ledger, current, linked, recipe)
        if due := recipe.due(ledger):
            missing.append(queue.Missing(document_id, name, due[0], len(due[1])))
    if flipped:
        run(connection, _FLIP, ids=flipped)
    stored_links = set(run(connection, _LINKS, ids=document_ids))
    if stale := stored_links - wanted_links:
        run(connection, _UNLINK, **arrays("samples facts", stale))
    copy(connection, tables.sample_facts, "sample_id, fact_id", sorted(wanted_links - stored_links))
    tallies.store(connection, document_ids, counted)
    conflicts.note_write(connection, document_ids)
    missing += embeddings.missing(connection, document_ids)
    queue.set_missing(connection, document_ids, missing)
    return missing


def _without_lapsed_verdicts(
    connection: Connection, loaded: dict[ledgers.Key, Ledger], recipes: Callable[[str], Recipe]
) -> dict[ledgers.Key, Ledger]:
    """Make the facts whose verdict has lapsed pending, and load their documents again."""
    lapsed = [
        (document_id, fact.id)
        for (document_id, name), ledger in loaded.items()
        if not ledger.is_borrowed
        for fact in recipes(name).lapsed(ledger)
    ]
    if not lapsed:
        return {}
    run(connection, _SET_ASIDE, ids=[id for _, id in lapsed])
    return ledgers.load(connection, {document_id for document_id, _ in lapsed})
