"""Queues the embed stage's first tasks, and commits its results."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from afcs_store.db.core import declarations, queue, reconcile
from afcs_store.db.driver import Connection, column, run
from afcs_store.db.vectors import embeddings
from afcs_store.db.write import results

DOCUMENTS_PER_TRANSACTION = 500

SCOPE = queue.Scope(["embed"], [embeddings.RECIPE])

_NEXT = "SELECT id FROM afcs.documents WHERE id > %(after)s ORDER BY id LIMIT %(limit)s"


class Made(NamedTuple):
    """What came of some claims. What is still missing is queued again."""

    fact_ids: Sequence[int] = ()
    vectors: NDArray[np.float32] = np.empty((0, 0), np.float32)
    tokens: int = 0


def queue_more(connection: Connection) -> bool:
    """Queue some of the documents that are older than the pin. False once none is left.

    `reconcile` queues all that is written later. A write that began before the pin holds its
    document's lock, so it is waited for and then seen.
    """
    sql = "SELECT queued_until FROM afcs.embedder WHERE queued_until IS NOT NULL FOR UPDATE"
    if not (after := column(connection, sql)):
        return False
    ids = column(connection, _NEXT, after=after[0], limit=DOCUMENTS_PER_TRANSACTION)
    queue.enqueue(connection, embeddings.missing(connection, reconcile.lock(connection, ids)))
    run(connection, "UPDATE afcs.embedder SET queued_until = %(id)s", id=max(ids, default=None))
    return True


def has_work(connection: Connection) -> bool:
    """Running tasks of the recipes count too, since they are about to bring facts."""
    recipes = [*SCOPE.recipes, *declarations.names(connection)]
    return queue.has_work(connection, SCOPE._replace(recipes=recipes))


def commit(
    connection: Connection,
    worker: UUID,
    model: str,
    claims: Sequence[queue.Claim],
    made: Made,
    error: str | None,
) -> int:
    """Store the vectors of the claims that are still held, end those, and count the vectors."""
    reconcile.lock(connection, [claim.document_id for claim in claims])
    if not (held := list(queue.renew(connection, claims, lease=0))):  # it only looks
        return 0
    wanted = {f.fact_id for f in embeddings.unembedded(connection, [c.document_id for c in held])}
    if places := [at for at, id in enumerate(made.fact_ids) if id in wanted]:
        embeddings.check(connection, embeddings.EmbedderPin(model, made.vectors.shape[1]))
        embeddings.store(connection, [made.fact_ids[at] for at in places], made.vectors[places])
    spent = {model: Counter(calls=len(made.fact_ids), prompt_tokens=made.tokens)}
    outcomes = [
        results.Outcome(claim, 0, [], spent if places and not at else {}, error=error)
        for at, claim in enumerate(held)
    ]
    results.commit(connection, worker, outcomes)
    return len(places)
