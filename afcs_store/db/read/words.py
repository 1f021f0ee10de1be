"""Find facts by their words, rare words counting most.

Postgres ranks matches only after it has read them all, and takes no account of rarity. So the index
is asked for the facts that hold all of a query's weight, then for those that hold most of it, and
so on until there are enough. Each step stops once enough facts have passed the filters.
"""

import math
from collections.abc import Mapping, Sequence

from afcs_store.db.driver import Connection, column, run

Filters = Mapping[str, str | None]
"""The `title`, `section_type` and `status` that facts must have. `None` is any."""
Weights = dict[str, float]
"""A query's stems, rarest first, each with its share of the query's weight."""

SHARES = (1.0, 0.8, 0.6, 0.45, 0.3)
ASKED_WORDS = 7
"""The index is asked about the rarest so many words, since the combinations grow fast."""
COUNTED = 200
"""Where the planner's statistics do not list a word, its facts are counted up to here."""

_FREQUENCIES = f"""
    WITH listed AS (
        SELECT word, share FROM pg_stats,
            unnest(most_common_elems::text::text[], most_common_elem_freqs) common (word, share)
        WHERE schemaname = 'afcs' AND tablename = 'facts_words' AND word = ANY(%(words)s)
    )
    SELECT word, total, CASE WHEN share * total > {COUNTED} THEN share * total ELSE (
        WITH holding AS MATERIALIZED (
            SELECT FROM public.facts WHERE public.afcs_words(statement) @@ query::tsquery
        )
        SELECT count(*) FROM (SELECT FROM holding LIMIT {COUNTED}) counted
    ) END
    FROM unnest(%(words)s::text[], %(queries)s::text[]) asked (word, query)
    LEFT JOIN listed USING (word), (
        SELECT reltuples FROM pg_class
        WHERE relname = 'facts' AND relnamespace = 'afcs'::regnamespace
    ) size (total)
"""
# Materialized, so that it is planned for all its rows and read only as far as needed. A plan that
# counts on an early match, or starts from a filter as wide as a section type, parses every
# statement on its way. Only a title is narrow enough to start from.
_MATCHING = """
    WITH matching AS MATERIALIZED (
        SELECT id, (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
                   AND (%(status)s::text IS NULL OR status = %(status)s) AS passes
        FROM public.facts
        WHERE public.afcs_words(statement) @@ %(query)s::text::tsquery
          AND (%(title)s::text IS NULL OR title = %(title)s)
    )
    SELECT id FROM matching WHERE passes LIMIT %(most)s
"""
_WORDS_OF_FACTS = """
    SELECT id, tsvector_to_array(public.afcs_words(statement)),
           tsvector_to_array(public.afcs_words(title))
    FROM public.facts WHERE id = ANY(%(ids)s)
"""


def weigh(connection: Connection, text: str) -> Weights:
    """Weigh the words by inverse frequency, as BM25 does, leaving out those of no fact."""
    words = column(connection, "SELECT unnest(tsvector_to_array(public.afcs_words(%(t)s)))", t=text)
    rows = run(connection, _FREQUENCIES, words=words, queries=list(map(_quoted, words)))
    # A store that was not yet analysed does not know its size.
    total = max([COUNTED, *(row[1] for row in rows), *(row[2] for row in rows)])
    rarity = {word: math.log(1 + total / count) for word, _, count in rows if count}
    whole = sum(rarity.values())
    return {word: rarity[word] / whole for word in sorted(rarity, key=lambda w: (-rarity[w], w))}


def candidates(
    connection: Connection, weights: Weights, filters: Filters, wanted: int, most: int
) -> set[int]:
    """The facts that hold most of the weight: at least `wanted`, if so many hold any word."""
    asked = list(weights.items())[:ASKED_WORDS]
    whole = sum(weight for _, weight in asked)
    queries = [holding(asked, share * whole) for share in SHARES]
    queries.append(" | ".join(map(_quoted, weights)))
    found: set[int] = set()
    for query in filter(None, dict.fromkeys(queries)):
        found.update(column(connection, _MATCHING, query=query, most=most, **filters))
        if len(found) >= wanted:
            break
    return found


def holding(words: Sequence[tuple[str, float]], least: float) -> str:
    """A tsquery for the texts whose words among these weigh at least so much, or "" for none."""
    if not words or sum(weight for _, weight in words) < least - 1e-9:
        return ""
    (word, weight), *rest = words
    first = _quoted(word)
    if weight < least - 1e-9:
        first += f" & ({holding(rest, least - weight)})"
    return " | ".join(filter(None, (first, holding(rest, least))))


def scores(connection: Connection, weights: Weights, fact_ids: list[int]) -> dict[int, float]:
    """The share of the query's weight that each fact holds, in its statement or else its title."""

    def score(stated: list[str], titled: list[str]) -> float:
        held = sum(weights.get(word, 0) for word in {*stated, *titled})
        focus = sum(word in weights for word in stated) / max(len(stated), 1)
        return held * (0.9 + 0.1 * focus)  # of two that hold the same, the one that says least else

    return {row[0]: score(*row[1:]) for row in run(connection, _WORDS_OF_FACTS, ids=fact_ids)}


def _quoted(word: str) -> str:
    return "'{}'".format(word.replace("\\", "\\\\").replace("'", "''"))
