"""What a write would retire and what its work would cost, from the store's own averages."""

from collections import Counter

from afcs_store.db.driver import Connection, Row, run

Standing = dict[str, set[Row]]

_STANDING = {
    "facts_retired": "SELECT id FROM public.facts WHERE document_id = ANY(%(ids)s)",
    "samples_retired": "SELECT id FROM public.samples WHERE document_id = ANY(%(ids)s)",
}
_DUE = {
    "segments_to_extract": """
        SELECT s.id, recipe FROM afcs.segments s
        JOIN afcs.documents d ON d.id = s.document_id, unnest(d.recipes) wanted (recipe)
        WHERE d.id = ANY(%(ids)s) AND s.unit_id IS NOT NULL AND s.hole IS NULL AND NOT EXISTS (
            SELECT FROM afcs.extractions e WHERE e.segment_id = s.id AND e.recipe = wanted.recipe
        )
    """,
    "facts_to_verify": """
        SELECT id FROM public.facts WHERE document_id = ANY(%(ids)s) AND status = 'pending'
    """,
    "facts_to_cover": """
        SELECT id FROM public.facts f
        WHERE document_id = ANY(%(ids)s) AND status IN ('pending', 'supported')
          AND NOT EXISTS (SELECT FROM afcs.sample_facts WHERE fact_id = f.id)
    """,
}
_DONE = """
    SELECT (SELECT count(*) FROM afcs.extractions), (SELECT count(*) FROM afcs.facts),
           (SELECT count(*) FROM afcs.verdicts)
"""
_SPENT = """
    SELECT stage, sum(calls)::bigint, sum(prompt_tokens)::bigint, sum(output_tokens)::bigint
    FROM afcs.usage GROUP BY stage
"""


def standing(connection: Connection, ids: list[int]) -> Standing:
    """What is current and what is due in these documents, to compare before and after a write."""
    return {name: set(run(connection, sql, ids=ids)) for name, sql in (_STANDING | _DUE).items()}


def effects(before: Standing, after: Standing) -> Counter[str]:
    retired = {name: len(before[name] - after[name]) for name in _STANDING}
    return Counter(retired | {name: len(after[name] - before[name]) for name in _DUE})


def estimate(connection: Connection, due: Counter[str]) -> tuple[int, int, int] | None:
    """Calls, prompt tokens and output tokens, or `None` before the store has done such work."""
    if not any(due[name] for name in _DUE):
        return 0, 0, 0
    [(extractions, facts, verdicts)] = run(connection, _DONE)
    if not verdicts or not extractions:
        return None
    new_facts = due["segments_to_extract"] * facts / extractions
    share = {
        "extract": due["segments_to_extract"] / extractions,
        "verify": (new_facts + due["facts_to_verify"]) / verdicts,
        "generate": (new_facts + due["facts_to_cover"]) / facts,
    }
    spent = run(connection, _SPENT)
    calls, read, written = (round(sum(share[row[0]] * row[i] for row in spent)) for i in (1, 2, 3))
    return calls, read, written
