"""The pairs of facts that may conflict, and which documents have been searched for them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from uuid import uuid4

from afcs_store.db.driver import Connection, Row, arrays, run, value
from afcs_store.values import Typed
from afcs_store.values.agreement import Extent, extent

RECIPE = "conflicts"
"""What the verifier's calls are filed under in `usage`."""
MOST_ELSEWHERE = 1000
"""A document is compared with an entity's own page, and with this many other facts about it."""


class TypedFact(NamedTuple):
    """A supported fact with a typed value. Its words are stems."""

    id: int
    document_id: int
    source: str
    recipe: str
    entity: str | None
    place: tuple[str, int]
    """Its sentence, or its table, list or infobox, within which values are meant to differ."""
    is_row: bool
    predicate: str
    words: frozenset[str]
    subject: frozenset[str]
    said: frozenset[str]
    """The words that are no number and no part of its value or its entity."""
    numbers: frozenset[str]
    """Those outside its value, which mostly say when it holds."""
    extent: Extent


class Candidate(NamedTuple):
    fact_id: int
    other_fact_id: int
    statement: str
    other_statement: str
    language: str


# Each write to a document counts up its `writes`, so a search that ran beside one is repeated.
_NOTE_WRITE = """
    UPDATE afcs.conflict_searches SET writes = writes + 1 WHERE document_id = ANY(%(ids)s)
"""
_IS_ON = "SELECT EXISTS (SELECT FROM afcs.conflict_searches)"
_ADD_DOCUMENTS = """
    INSERT INTO afcs.conflict_searches (document_id)
    SELECT id FROM afcs.documents d
    WHERE NOT removed AND NOT EXISTS (SELECT FROM afcs.conflict_searches WHERE document_id = d.id)
    ORDER BY id ON CONFLICT DO NOTHING
"""
_UNSEARCHED = """
    SELECT document_id, writes FROM afcs.conflict_searches
    WHERE searched < writes AND document_id > %(after)s ORDER BY document_id LIMIT %(limit)s
"""
_SEARCHED = """
    UPDATE afcs.conflict_searches SET searched = %(writes)s WHERE document_id = %(id)s
"""
# Only a typed value has `is_approximate`.
_TYPED_FACTS = """
    WITH own AS MATERIALIZED (
        SELECT id, subject_entity FROM public.facts
        WHERE document_id = ANY(%(ids)s) AND is_approximate IS NOT NULL
    ), chosen AS (
        SELECT id FROM own
        UNION
        SELECT other.id FROM (SELECT DISTINCT subject_entity FROM own) about, LATERAL (
            SELECT id FROM public.facts
            WHERE title = about.subject_entity AND subject_entity = about.subject_entity
              AND is_approximate IS NOT NULL
            UNION ALL
            (SELECT id FROM public.facts
             WHERE subject_entity = about.subject_entity AND is_approximate IS NOT NULL
             LIMIT %(most)s)
        ) other
    )
    SELECT f.id, f.document_id, d.source, f.recipe, f.subject_entity, f.section_type, f.unit_id,
           (SELECT segment_id FROM afcs.facts WHERE id = f.id), f.predicate,
           tsvector_to_array(afcs_words(f.statement)), tsvector_to_array(afcs_words(f.subject)),
           tsvector_to_array(afcs_words(f.value)),
           tsvector_to_array(afcs_words(coalesce(f.value_unit, ''))),
           tsvector_to_array(afcs_words(concat(f.title, ' ', f.subject_entity))),
           f.value_number, f.value_number_max, f.value_unit, f.value_date - DATE '2000-01-01',
           f.value_date_end - DATE '2000-01-01', f.date_precision, f.is_approximate
    FROM chosen
    CROSS JOIN LATERAL (SELECT * FROM public.facts WHERE id = chosen.id OFFSET 0) f
    JOIN afcs.documents d ON d.id = f.document_id
    WHERE f.status = 'supported'
"""
_ADD_CANDIDATES = """
    INSERT INTO afcs.conflicts (fact_id, other_fact_id)
    SELECT a.id, b.id FROM unnest(%(ids)s::bigint[], %(others)s::bigint[]) pair (id, other)
    JOIN afcs.facts a ON a.id = pair.id JOIN afcs.facts b ON b.id = pair.other
    ORDER BY 1, 2 ON CONFLICT DO NOTHING
"""
_UNREAD = """
    SELECT a.id, b.id, a.statement, b.statement, d.language
    FROM afcs.conflicts c
    JOIN public.facts a ON a.id = c.fact_id AND a.status = 'supported'
    JOIN public.facts b ON b.id = c.other_fact_id AND b.status = 'supported'
    JOIN afcs.documents d ON d.id = a.document_id
    WHERE c.confirmed IS NULL AND (c.fact_id, c.other_fact_id) > (%(id)s, %(other)s)
    ORDER BY c.fact_id, c.other_fact_id LIMIT %(limit)s
"""
_SETTLE = """
    UPDATE afcs.conflicts c SET confirmed = given.confirmed, verifier = given.verifier
    FROM unnest(%(ids)s::bigint[], %(others)s::bigint[], %(confirmed)s::bool[],
                %(verifiers)s::text[]) given (id, other, confirmed, verifier)
    WHERE (c.fact_id, c.other_fact_id) = (given.id, given.other)
"""
_ADD_USAGE = """
    INSERT INTO afcs.usage (worker, recipe, stage, model, calls, prompt_tokens, output_tokens)
    VALUES (%(worker)s, %(recipe)s, 'verify', %(model)s, %(calls)s, %(prompt_tokens)s,
            %(output_tokens)s)
"""


def note_write(connection: Connection, document_ids: list[int]) -> None:
    run(connection, _NOTE_WRITE, ids=document_ids)


def is_on(connection: Connection) -> bool:
    """Whether the store has ever been searched, after which workers keep it up."""
    return bool(value(connection, _IS_ON))


def add_documents(connection: Connection) -> None:
    run(connection, _ADD_DOCUMENTS)


def unsearched(connection: Connection, after: int, limit: int) -> dict[int, int]:
    """The next documents that were written to since their last search, with their `writes`."""
    return dict(run(connection, _UNSEARCHED, after=after, limit=limit))


def typed_facts(connection: Connection, document_ids: list[int]) -> list[TypedFact]:
    """Those of some documents, and those elsewhere about the same entities."""
    return list(
        map(_typed_fact, run(connection, _TYPED_FACTS, ids=document_ids, most=MOST_ELSEWHERE))
    )


def add_candidates(
    connection: Connection, pairs: Iterable[tuple[int, int]], searched: Mapping[int, int]
) -> None:
    run(connection, _ADD_CANDIDATES, **arrays("ids others", pairs))
    for id, writes in searched.items():
        run(connection, _SEARCHED, id=id, writes=writes)


def unread(connection: Connection, after: tuple[int, int], limit: int) -> list[Candidate]:
    """The next pairs of supported facts that no verifier has read."""
    rows = run(connection, _UNREAD, id=after[0], other=after[1], limit=limit)
    return list(map(Candidate._make, rows))


def settle(
    connection: Connection,
    verdicts: Iterable[tuple[int, int, bool, str]],
    usage: Mapping[str, Counter[str]],
) -> None:
    """Store for each pair whether it is confirmed and by which verifier, and what that cost."""
    run(connection, _SETTLE, **arrays("ids others confirmed verifiers", verdicts))
    for model, spent in usage.items():
        run(connection, _ADD_USAGE, worker=uuid4(), recipe=RECIPE, model=model, **spent)


def _typed_fact(row: Row) -> TypedFact:
    id, document_id, source, recipe, entity, section_type, unit_id, segment_id, predicate = row[:9]
    words, subject, value, unit, named = map(frozenset, row[9:14])
    place = ("segment", segment_id) if section_type in ("prose", "numeric") else ("unit", unit_id)
    rest = (words - value - named) | unit
    numbers = frozenset(word for word in rest if word[0].isdecimal())
    return TypedFact(
        *(id, document_id, source, recipe, entity, place),
        is_row=section_type in ("table", "list"),
        predicate=predicate,
        words=words,
        subject=subject,
        said=rest - numbers,
        numbers=numbers,
        extent=extent(Typed(*row[14:])),
    )
