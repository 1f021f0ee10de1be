"""Works out the derived columns of facts that are about to be stored."""

from collections.abc import Sequence

from msgspec.structs import replace

from afcs_store.db.derived import entities
from afcs_store.db.derived.entities import Mention
from afcs_store.db.driver import Connection, Row, run
from afcs_store.document.rows import read_row
from afcs_store.synthesis.records import Fact
from afcs_store.values import Typed, typed_value

NAMES = (*Typed._fields, "subject_entity", "value_entity", "column_index")

_SEGMENTS = """
    SELECT s.id, d.language, s.row_index IS NOT NULL, s.document_id,
           u.char_start + s.start, s.text, u.section_type, u.section_path = '{}'
    FROM afcs.segments s
    JOIN afcs.documents d ON d.id = s.document_id
    LEFT JOIN afcs.units u ON u.id = s.unit_id
    WHERE s.id = ANY(%(ids)s)
"""


def derive(connection: Connection, facts: Sequence[Fact]) -> list[tuple[Fact, Row]]:
    """Each fact, with the type that its value turns out to have, and its values for `NAMES`."""
    if not facts:
        return []
    ids = list({fact.segment_id for fact in facts})
    segments = {row[0]: row[1:] for row in run(connection, _SEGMENTS, ids=ids)}
    mentions = []
    for fact in facts:
        _, _, document_id, *place = segments[fact.segment_id]
        mentions.append(Mention(document_id, fact.subject, fact.value, *place))
    derived, found = [], entities.find(connection, mentions)
    for fact, mention, named in zip(facts, mentions, found, strict=True):
        language, is_row = segments[fact.segment_id][:2]
        typed = typed_value(fact.value, fact.predicate, language, fact.statement)
        cell = fact.column
        if cell is None and is_row:
            cell = column_of(mention.text, fact.value, fact.start, fact.end)
        value_type = typed.value_type or fact.value_type
        derived.append((replace(fact, value_type=value_type), (*typed, *named, cell)))
    return derived


def column_of(row: str, value: str, start: int, end: int) -> int | None:
    """The cell that a value came from. Its evidence ends or begins there, and may span the row."""
    cells = list(enumerate(read_row(row)))
    within = [(at, cell.text) for at, cell in cells if cell.start < end and start < cell.end]
    holding = [at for at, text in within if value.casefold() in text.casefold()]
    exact = [at for at, text in within if value.casefold() == text.casefold()]
    fitting = exact or holding or [at for at, _ in within if len(within) == 1]
    edges = [at for at, _ in (*within[-1:], *within[:1]) if at in fitting]
    return next(iter(edges or fitting), None)
