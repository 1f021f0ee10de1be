"""Fill a store row by row, so that a test decides exactly which sample states which fact."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from afcs_store.db import tables
from afcs_store.db.core import totals
from afcs_store.hashing import digest

CONTEXT = bytes(16)


class Sample(Struct, frozen=True):
    text: str
    facts: str = ""
    """One letter for each fact of its document that it states."""
    format: str = "rewrite"
    question: str | None = None
    answer: str | None = None


def qa(question: str, answer: str, facts: str = "") -> Sample:
    return Sample(f"Question: {question}\nAnswer: {answer}", facts, "qa", question, answer)


class Corpus:
    """A sample's `tokens` are its words."""

    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        self._pins: dict[str, int] = {}

    def add(
        self, title: str, samples: Iterable[Sample], recipe: str = "afcs", **columns: Any
    ) -> list[int]:
        """Add a document whose text is its facts' letters, and return its samples' ids."""
        samples = list(samples)
        letters = "".join(sorted({letter for sample in samples for letter in sample.facts}))
        with self.engine.begin() as connection:
            if recipe not in self._pins:
                self._pins[recipe] = _pin(connection, recipe)
            made = {"pin_id": self._pins[recipe], "recipe": recipe}
            document = _document(connection, title, f"# {letters}", columns)
            facts = _facts(connection, document, title, letters, made)
            totals.add(connection, {(recipe, "supported", "section_type", "prose"): len(letters)})
            return _samples(connection, document, samples, facts, made)

    def add_path(self, start: int, other: int) -> None:
        """Let the samples of one document draw on another too."""
        self.run(
            "WITH path AS ("
            "  INSERT INTO afcs.paths (document_id, recipe, start, basis, is_chain, entities, keys,"
            "  texts) VALUES (:start, 'afcs', '', :basis, true, '{}', '{}', '{}') RETURNING id"
            ") INSERT INTO afcs.path_documents"
            "  SELECT id, unnest(CAST(:both AS bigint[])), '' FROM path",
            start=start,
            basis=CONTEXT,
            both=[start, other],
        )

    def set_current(self, ids: Iterable[int], current: bool) -> None:
        values = {"ids": list(ids), "current": current}
        self.run("UPDATE afcs.samples SET current = :current WHERE id = ANY(:ids)", **values)
        self.run("DELETE FROM afcs.sample_facts WHERE sample_id = ANY(:ids)", **values)
        self.run(
            "INSERT INTO afcs.sample_facts SELECT id, unnest(states) FROM afcs.samples"
            " WHERE current AND id = ANY(:ids)",
            **values,
        )

    def run(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(sql), values)
            return [tuple(row) for row in result] if result.returns_rows else []


def _insert(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> list[int]:
    statement = table.insert().returning(table.c[0], sort_by_parameter_order=True)
    return list(connection.scalars(statement, rows)) if rows else []


def _pin(connection: sa.Connection, recipe: str) -> int:
    row = {"recipe": recipe, "model": "writer-1", "verifier": "model", "current": True}
    return _insert(connection, tables.pins, [row | {"prompts": {"qa": "v1"}, "options": {}}])[0]


def _document(connection: sa.Connection, title: str, text: str, columns: dict[str, Any]) -> int:
    row = {
        "source": "wiki",
        "source_id": title,
        "title": title,
        "language": "en",
        "url": f"https://wiki.example/{title}",
        "revision_id": 100,
        "license": "CC-BY-SA-4.0",
        "text": text,
        "fingerprint": digest(text),
        "recipes": [],
    }
    return _insert(connection, tables.documents, [row | columns])[0]


def _facts(
    connection: sa.Connection, document: int, title: str, letters: str, made: dict[str, Any]
) -> dict[str, int]:
    part = {"document_id": document, "hash": CONTEXT, "header": []}
    unit = part | {"char_start": 2, "char_end": 2 + len(letters), "section_type": "prose"}
    unit |= {"section_path": ["Life"], "caption": "", "lead_in": ""}
    segment = part | {"start": 0, "context": CONTEXT, "text": letters, "labels": []}
    segment["unit_id"] = _insert(connection, tables.units, [unit])[0]
    fact = made | {"segment_id": _insert(connection, tables.segments, [segment])[0], "gist": 0}
    fact |= {"subject": title, "predicate": "has", "value_type": "text"}
    rows = [
        fact | {"start": at, "end": at + 1, "value": letter, "statement": f"{title} has {letter}."}
        for at, letter in enumerate(letters)
    ]
    ids = _insert(connection, tables.facts, rows)
    verdict = {"pin_id": made["pin_id"], "status": "supported", "failed": False}
    verdict["context"] = CONTEXT[: tables.SHORT_HASH]
    _insert(connection, tables.verdicts, [verdict | {"fact_id": fact_id} for fact_id in ids])
    return dict(zip(letters, ids, strict=True))


def _samples(
    connection: sa.Connection,
    document: int,
    samples: list[Sample],
    facts: dict[str, int],
    made: dict[str, Any],
) -> list[int]:
    shared = made | {"document_id": document, "current": True, "basis": CONTEXT}
    shared |= {"segment_ids": [], "columns": [], "written_from": []}
    rows = [
        shared
        | {name: getattr(sample, name) for name in ("text", "format", "question", "answer")}
        | {"tokens": len(sample.text.split()), "hash": digest(sample.text)}
        | {"states": [facts[letter] for letter in sample.facts]}
        for sample in samples
    ]
    ids = _insert(connection, tables.samples, rows)
    links = [
        {"sample_id": sample_id, "fact_id": fact_id}
        for sample_id, row in zip(ids, rows, strict=True)
        for fact_id in row["states"]
    ]
    _insert(connection, tables.sample_facts, links)
    return ids
