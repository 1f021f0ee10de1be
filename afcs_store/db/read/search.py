"""Rank current facts by words and by meaning together. Only the public views are read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from afcs_store.db.driver import Connection, Database, column, run, snapshot
from afcs_store.db.read import words
from afcs_store.db.read.reading import Rows, stream
from afcs_store.db.read.words import Filters
from afcs_store.db.vectors import nearest_index

Vector = list[float]

CANDIDATES = 40
"""How many facts each way of looking offers for ranking, unless the page is longer."""
MEANING = 0.6
"""The cosine's part in the relevance. The rest is the share of the query's words."""

# The planner cannot know how soon a limit is met, so it is left only the indexes and their order.
_FOLLOW_INDEXES = dict.fromkeys(("enable_seqscan", "enable_hashjoin", "enable_mergejoin"), "off")
# A bitmap that outgrows work_mem has every statement on its pages parsed again.
_ALWAYS = {"jit": "off", "work_mem": "256MB", "max_parallel_workers_per_gather": "0"}
_SET = "SELECT set_config(n, v, true) FROM unnest(%(names)s::text[], %(values)s::text[]) s (n, v)"

# Vectors come nearest first, from the index, until enough have passed the filters.
_NEAREST = """
    SELECT id FROM (
        SELECT fact_id FROM public.fact_embeddings
        ORDER BY embedding <#> %(vector)s::text::halfvec OFFSET 0
    ) near, LATERAL (
        SELECT id FROM public.facts
        WHERE id = fact_id AND (%(status)s::text IS NULL OR status = %(status)s)
          AND (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
        OFFSET 0
    ) passed
    LIMIT %(most)s
"""
# Adding 0 keeps the planner from using the index.
_EXACTLY_NEAREST = """
    SELECT id FROM public.facts JOIN public.fact_embeddings ON fact_id = id
    WHERE (%(title)s::text IS NULL OR title = %(title)s)
      AND (%(status)s::text IS NULL OR status = %(status)s)
      AND (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
    ORDER BY (embedding <#> %(vector)s::text::halfvec) + 0 LIMIT %(most)s
"""
_COSINES = """
    SELECT fact_id, -(embedding <#> %(vector)s::text::halfvec) FROM public.fact_embeddings
    WHERE fact_id = ANY(%(ids)s)
"""
_RANKED = """
    SELECT f.*, relevance
    FROM unnest(%(ids)s::bigint[], %(scores)s::real[]) WITH ORDINALITY hit (id, relevance, place)
    JOIN facts f USING (id) ORDER BY place
"""


def search(
    database: Database, text: str, vector: Vector | None, filters: Filters, limit: int
) -> Rows:
    """The best rows of the facts view, each with its `relevance`. No vector means words alone."""
    with snapshot(database) as connection, _planned(connection, _ALWAYS):
        scores = _relevance(connection, text, vector, filters, limit)
    best = sorted(scores, key=lambda id: (-scores[id], id))[:limit]
    return stream(database, _RANKED, ids=best, scores=[scores[id] for id in best])


def _relevance(
    connection: Connection, text: str, vector: Vector | None, filters: Filters, limit: int
) -> dict[int, float]:
    """Find candidates by words and by meaning, and score each of them on both."""
    most = max(limit, CANDIDATES)
    with _planned(connection, _FOLLOW_INDEXES):
        weights = words.weigh(connection, text)
        found = words.candidates(connection, weights, filters, limit, most)
    if vector is None:
        return words.scores(connection, weights, list(found))
    literal = str(vector)
    ids = list(found.union(_nearest(connection, literal, filters, limit, most)))
    cosines: dict[int, float] = dict(run(connection, _COSINES, vector=literal, ids=ids))
    # For a fact that still waits for its vector, its words speak for its meaning too.
    return {
        id: (1 - MEANING) * share + MEANING * min(max(cosines.get(id, share * MEANING), 0), 1)
        for id, share in words.scores(connection, weights, ids).items()
    }


def _nearest(
    connection: Connection, vector: str, filters: Filters, wanted: int, most: int
) -> list[int]:
    """Find the nearest facts: by the index, or exactly if too few of its hits pass the filters."""
    values = {"vector": vector, "most": most, **filters}
    if filters["title"] is None and nearest_index.exists(connection):
        scan = {"hnsw.iterative_scan": "relaxed_order", "hnsw.ef_search": "100"}
        with _planned(connection, _FOLLOW_INDEXES | scan | {"enable_sort": "off"}):
            found = column(connection, _NEAREST, **values)
        if len(found) >= wanted:
            return found
    return column(connection, _EXACTLY_NEAREST, **values)


@contextmanager
def _planned(connection: Connection, settings: Mapping[str, str]) -> Iterator[None]:
    """Apply planner settings to a block of reads."""
    with connection.begin_nested() as savepoint:
        run(connection, _SET, names=list(settings), values=list(settings.values()))
        yield
        savepoint.rollback()
