"""Asks for more wordings of some documents' facts, and keeps every sample that they have."""

from collections.abc import Iterator

from msgspec import Struct

from afcs_store.db.core import declarations
from afcs_store.db.core.reconcile import changing, in_batches
from afcs_store.db.driver import Connection, Database, run
from afcs_store.db.write import bill
from afcs_store.errors import UsageError
from afcs_store.synthesis.afcs.options import AfcsOptions

MOST = 20
"""As for a recipe's own setting."""

_BELOW = """
    SELECT id FROM afcs.documents
    WHERE NOT removed AND %(recipe)s = ANY(recipes) AND greatest(realizations, %(own)s) < %(wanted)s
      AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s::bigint[]))
"""
# Work is counted in wordings: a fact, times the realizations that it has or lacks.
_WORDINGS = """
    SELECT coalesce(sum(facts) FILTER (WHERE chosen.id IS NOT NULL), 0)::bigint,
           coalesce(sum(facts * (%(wanted)s - has)) FILTER (WHERE chosen.id IS NOT NULL), 0)::float8
               / nullif(sum(covered * has), 0)
    FROM public.coverage c
    JOIN (SELECT id, greatest(realizations, %(own)s) AS has FROM afcs.documents) d
        ON d.id = c.document_id
    LEFT JOIN unnest(%(ids)s::bigint[]) chosen (id) ON chosen.id = d.id
    WHERE c.recipe = %(recipe)s
"""
_RAISE = """
    UPDATE afcs.documents SET realizations = %(wanted)s
    WHERE id = ANY(%(ids)s) AND realizations < %(wanted)s RETURNING id
"""


class TopUp(Struct, frozen=True):
    """What a top-up covers. The costs are `None` until the store has written samples."""

    documents: int
    facts: int
    calls: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None


def cost(database: Database, realizations: int, document_ids: list[int] | None) -> TopUp:
    """A wording is expected to cost what the recipe's earlier ones did."""
    documents: set[int] = set()
    facts, shares = 0, {}
    with database.begin() as connection:
        for recipe, own, ids in _below(connection, realizations, document_ids):
            values = {"recipe": recipe, "own": own, "wanted": realizations, "ids": ids}
            [(count, shares[recipe])] = run(connection, _WORDINGS, **values)
            documents.update(ids)
            facts += count
        if None in shares.values():
            return TopUp(len(documents), facts)
        spent = bill.spent(connection, [(name, "generate", shares[name]) for name in shares])
    return TopUp(len(documents), facts, *spent)


def top_up(database: Database, realizations: int, document_ids: list[int] | None) -> int:
    """Give documents this many realizations if they have fewer, and count those."""

    def write(connection: Connection, batch: list[int]) -> int:
        with changing(connection, batch) as ids:
            return len(run(connection, _RAISE, ids=ids, wanted=realizations))

    with database.begin() as connection:
        chosen = [id for *_, ids in _below(connection, realizations, document_ids) for id in ids]
    return in_batches(database, chosen, write)


def _below(
    connection: Connection, wanted: int, document_ids: list[int] | None
) -> Iterator[tuple[str, int, list[int]]]:
    """Each recipe that can be topped up, with its own setting and its documents that have fewer."""
    if not 1 <= wanted <= MOST:
        raise UsageError(f"--realizations is {wanted}. Give a number from 1 to {MOST}.")
    recipes = declarations.recipes(connection)
    for name in declarations.names(connection):
        options = recipes(name).options
        if isinstance(options, AfcsOptions):
            values = {"recipe": name, "own": options.realizations, "wanted": wanted}
            if ids := [id for (id,) in run(connection, _BELOW, ids=document_ids, **values)]:
                yield name, options.realizations, ids
