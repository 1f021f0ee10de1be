"""The files that go beside a release's shards: its facts, sources, probe and stale ids."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
import pyarrow as pa

from afcs_store.db.driver import Database
from afcs_store.db.read.selection import read_facts
from afcs_store.export.formats.jsonl import line_id
from afcs_store.export.select.delta import Earlier
from afcs_store.export.select.idset import IdSet, id_set, in_parts, is_in
from afcs_store.export.select.probe import Question
from afcs_store.export.select.selection import PROVENANCE, Selection, join_documents
from afcs_store.export.streams import Spool, prefetch_map

# Not `.jsonl`, which a trainer's glob would take for shards.
SOURCES, STALE, PROBE = "sources.ndjson", "stale.txt", "probe.json"
NO_LICENSE = "unspecified"


def stated_facts(
    database: Database, selection: Selection, advance: Callable[[int], None]
) -> Iterator[pa.Table]:
    """The facts that the exported samples state."""

    def read(work: tuple[pa.Table, list[int]]) -> pa.Table:
        batch, ids = work
        facts = read_facts(database, batch, ids)
        return join_documents(facts, batch, ("title", "url", "revision_id", "license", "split"))

    def plan() -> Iterator[tuple[pa.Table, list[int]]]:
        for batch, stated in zip(selection.documents, selection.stated, strict=True):
            wanted = id_set(stated["fact_ids"][0].values) & selection.tally.facts
            yield from ((batch, ids) for ids in in_parts(wanted))
            advance(len(batch["sample_ids"].combine_chunks().flatten()))

    return prefetch_map(read, plan())


def write_sources(release: Path, selected: Spool, exported: IdSet) -> dict[str, int]:
    """Credit each exported document, and count them by licence."""
    licenses: Counter[str] = Counter()
    encoder = msgspec.json.Encoder()
    with (release / SOURCES).open("wb") as file:
        for batch in selected:
            batch = batch.filter(is_in(batch["document_id"], exported))
            licenses.update(batch["license"].fill_null(NO_LICENSE).to_pylist())
            rows = batch.select(["document_id", *PROVENANCE, "split"]).to_pylist()
            file.write(encoder.encode_lines(rows))
    return dict(sorted(licenses.items()))


def write_stale(release: Path, stale: IdSet, earlier: Earlier) -> None:
    """List each stale sample under every id that the earlier shards gave it."""
    with (release / STALE).open("w", encoding="ascii") as file:
        for id in stale:
            file.writelines(f"{line_id(id, copy)}\n" for copy in range(earlier.last_copy(id) + 1))


def write_probe(release: Path, questions: list[Question]) -> None:
    (release / PROBE).write_bytes(msgspec.json.format(msgspec.json.encode(questions)) + b"\n")
