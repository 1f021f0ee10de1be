"""The private tables. Users read the views that migrations/ defines over them.

Results are only ever added. A fact is current because its segment is, and has the verdict that
matches its segment's context, so an edit or a revert touches segments and not the rows behind them.
"""

from typing import Any

from sqlalchemy import (
    REAL,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Numeric,
    SmallInteger,
    Table,
    Text,
    Uuid,
    false,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.types import TypeEngine

metadata = MetaData(schema="afcs")

SHORT_HASH = 7
"""The bytes that `afcs.short` keeps."""

AS_DAYS = {"copied_as": "int4"}
"""COPY takes such a date in its binary form, days since 2000, since Python's `date` has no BC."""

Moment = DateTime(timezone=True)
Type = TypeEngine[Any] | type[TypeEngine[Any]]


def key() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def required(name: str, kind: Type, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def flag(name: str) -> Column[bool]:
    return required(name, Boolean, server_default=false())


def owner(name: str, table: str, **options: Any) -> Column[int]:
    """The row that this one belongs to, and is deleted with."""
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, BigInteger, parent, nullable=False, **options)


def pin() -> Column[int]:
    """A pin's id. It is no foreign key, which would make every worker lock the same row."""
    return required("pin_id", Integer)


def sparse_index(name: str, column: str) -> Index:
    return Index(name, column, postgresql_where=text(f"{column} IS NOT NULL"))


pins = Table(
    "pins",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("recipe", Text),
    required("model", Text),
    required("verifier", Text),
    required("prompts", JSONB),  # the version of each prompt, by name
    required("options", JSONB),
    required("pinned_at", Moment, server_default=func.now()),
    required("current", Boolean),
    Index("pins_current", "recipe", unique=True, postgresql_where=text("current")),
)

documents = Table(
    "documents",
    metadata,
    key(),
    required("source", Text),
    required("source_id", Text),
    Column("first_ingest", Uuid),  # tells `--mirror` which of a user's documents belong together
    required("title", Text),
    required("language", Text),
    Column("url", Text),
    Column("revision_id", BigInteger),
    Column("revised_at", Moment),
    Column("license", Text),
    required("text", Text),
    required("fingerprint", LargeBinary),
    required("recipes", ARRAY(Text)),
    flag("removed"),
    Column("markup", Text),
    Column("removed_by", Text),  # `user` or `mirror`; null where its own source retired it
    Column("absent_at", Moment),  # the time of the mirrored dump that lacked it
    required("refused", ARRAY(LargeBinary), server_default="{}"),  # marks of rolled-back edits
    Column("file", Text),  # the address of the file that a user's own document last came in
    required("first_language", Text, server_default=""),  # in which its segments' hashes are plain
    required("links", JSONB, server_default="[]"),  # each as [start, end, target]
    Column("redirect_to", Text),
    Column("wikidata_id", Text),
    required("categories", ARRAY(Text), server_default="{}"),
    required("metadata", JSONB, server_default="{}"),
    required("annotations", JSONB, server_default="{}"),  # apart, so that an edit keeps them
    Column("rank", Double),  # what the expression in `ranking` gives it
    required("realizations", SmallInteger, server_default="0"),  # wins over a recipe's, if higher
    Column("added_at", Moment, server_default=func.now()),  # null if release 0.1.0 added it
    Index("documents_identity", "source", "source_id", unique=True),
    Index("documents_title", "title", "id"),
    sparse_index("documents_wikidata", "wikidata_id"),
)
Index(
    "documents_words",
    func.afcs.title_words(documents.c.title),
    postgresql_using="gin",
    postgresql_where=text("NOT removed"),
)

versions = Table(
    "versions",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("content", LargeBinary),  # a `Document`, as compressed JSON
)

units = Table(
    "units",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("hash", LargeBinary),
    required("char_start", Integer),
    required("char_end", Integer),
    required("section_type", Text),
    required("section_path", ARRAY(Text)),
    required("caption", Text),
    required("lead_in", Text),
    required("header", ARRAY(Text)),
    required("legend", ARRAY(Text), server_default="{}"),
)

segments = Table(
    "segments",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    Column("unit_id", BigInteger, index=True),  # null once the segment has retired
    required("start", Integer),  # within the unit, so an edit elsewhere leaves the row alone
    required("context", LargeBinary),
    required("hash", LargeBinary),
    required("text", Text),
    required("labels", ARRAY(Text)),
    required("header", ARRAY(Text)),
    Column("hole", Text),
    Column("revision_id", BigInteger),  # the one that it first came with
    Column("row_index", Integer),  # within its table or infobox
)

edits = Table(
    "edits",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    Column("old_revision_id", BigInteger),
    Column("revision_id", BigInteger),
    required("edited_at", Moment, server_default=func.now(), index=True),
    Column("old_title", Text),  # both are null in an edit that release 0.1.0 logged
    Column("title", Text),
    required("renames", JSONB, server_default="[]"),  # of [kind, old, new]
)

edited_segments = Table(
    "edited_segments",
    metadata,
    owner("edit_id", "edits", primary_key=True),
    owner("segment_id", "segments", primary_key=True, index=True),
    Column("old_context", LargeBinary),  # null where the edit added the segment
    Column("new_context", LargeBinary),  # null where the edit retired it
)

extractions = Table(
    "extractions",
    metadata,
    owner("segment_id", "segments", primary_key=True),
    required("recipe", Text, primary_key=True),
    required("context", LargeBinary, primary_key=True),
    Column("error", Text),
    Index("extractions_failed", "segment_id", postgresql_where=text("error IS NOT NULL")),
)

# What a check dropped before it became a fact or a sample.
drops = Table(
    "drops",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    Column("segment_id", BigInteger, ForeignKey("segments.id", ondelete="CASCADE"), index=True),
    required("recipe", Text),
    required("stage", Text),
    required("reason", Text),
    required("text", Text, server_default=""),
)
Index("drops_cause", func.afcs.cause(drops.c.reason), drops.c.id)

plans = Table(
    "plans",
    metadata,
    owner("document_id", "documents", primary_key=True),
    required("recipe", Text, primary_key=True),
    required("slot", BigInteger, primary_key=True),
    pin(),
    required("context", LargeBinary),
    required("key_columns", ARRAY(SmallInteger)),
    required("label", Text),
    Column("statement", Text),
    Column("question", Text),
    Column("fallback", Text),
    Column("columns", ARRAY(SmallInteger)),  # null in a plan of release 0.1.0, which is not reused
    Column("rows", ARRAY(Text)),
    Column("codes", ARRAY(Text)),
)

facts = Table(
    "facts",
    metadata,
    key(),
    owner("segment_id", "segments", index=True),
    required("gist", BigInteger),
    Column("slot", BigInteger),
    pin(),
    required("start", Integer),  # within the segment
    required("end", Integer),
    flag("plain"),
    flag("rejected"),
    flag("superseded"),
    required("recipe", Text),
    required("subject", Text),
    required("predicate", Text),
    required("value", Text),
    required("value_type", Text),
    required("statement", Text),
    Column("rejection", BigInteger),  # the fact that a user rejected: this, or one that it repeats
    Column("value_date", Date, info=AS_DAYS),
    Column("value_date_end", Date, info=AS_DAYS),
    Column("column_index", SmallInteger),
    Column("is_approximate", Boolean),
    Column("date_precision", Text),
    Column("value_number", Numeric),
    Column("value_number_max", Numeric),
    Column("value_unit", Text),
    Column("subject_entity", Text),
    Column("value_entity", Text),
    sparse_index("facts_value_number", "value_number"),
    sparse_index("facts_value_date", "value_date"),
    sparse_index("facts_subject_entity", "subject_entity"),
    sparse_index("facts_value_entity", "value_entity"),
    Index("facts_rejected", "id", postgresql_where=text("rejected")),
)
Index(
    "facts_words",
    func.afcs_words(facts.c.statement),
    postgresql_using="gin",
    postgresql_with={"gin_pending_list_limit": 1024},
)

verdicts = Table(
    "verdicts",
    metadata,
    owner("fact_id", "facts", primary_key=True),
    pin(),
    Column("score", REAL),
    Column("premise", BigInteger),
    required("failed", Boolean),
    required("context", LargeBinary, primary_key=True),  # cut to SHORT_HASH bytes
    required("status", Text),
    Column("reason", Text),
    flag("wide"),  # it lapses when its premise changes
    Index("verdicts_failed", "fact_id", postgresql_where=text("failed")),
)
Index(
    "verdicts_cause",
    func.afcs.cause(func.coalesce(verdicts.c.reason, verdicts.c.status)),
    verdicts.c.fact_id,
    postgresql_where=text("status <> 'supported'"),
)

samples = Table(
    "samples",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    pin(),
    required("tokens", Integer),
    required("current", Boolean),
    flag("filled"),  # a question pattern that code filled in
    flag("rejected"),
    flag("superseded"),
    required("recipe", Text),
    required("format", Text),
    required("hash", LargeBinary),  # of the text
    required("basis", LargeBinary),  # of the contexts that it was written from
    required("segment_ids", ARRAY(BigInteger)),
    required("columns", ARRAY(SmallInteger)),
    required("written_from", ARRAY(BigInteger)),
    required("states", ARRAY(BigInteger)),
    Column("dropped", Text),  # why it failed its checks; such a row only counts as a try
    Column("question", Text),
    Column("answer", Text),
    Column("style", Text),  # the prompt, for a sample that is written from no facts
    required("text", Text),
    Column("part", ARRAY(SmallInteger), nullable=False, server_default="{}"),
    flag("failed"),  # the model gave no usable reply
    Column("rank", SmallInteger, nullable=False, server_default="0"),
    Index("samples_failed", "document_id", postgresql_where=text("failed")),
    Index("samples_rejected", "id", postgresql_where=text("rejected")),
    Index("samples_rejected_text", "hash", postgresql_where=text("rejected")),
)
Index("samples_text", func.afcs.short(samples.c.hash), postgresql_where=text("dropped IS NULL"))
Index(
    "samples_cause",
    func.afcs.cause(samples.c.dropped),
    samples.c.id,
    postgresql_where=text("dropped IS NOT NULL"),
)

# Only what is current: each current sample with the facts that it states, and their twins.
sample_facts = Table(
    "sample_facts",
    metadata,
    owner("sample_id", "samples", primary_key=True),
    owner("fact_id", "facts", primary_key=True, index=True),
)

tasks = Table(
    "tasks",
    metadata,
    key(),
    owner("document_id", "documents"),
    required("recipe", Text),
    required("stage", Text),
    required("priority", SmallInteger),
    required("jobs", Integer),  # how much was missing when it was queued
    required("state", Text, server_default="pending"),
    required("attempts", SmallInteger, server_default="0"),
    Column("token", Uuid),
    Column("lease_until", Moment),
    Column("error", Text),
    Column("rank", Double),  # its document's
    Index("tasks_document", "document_id", "recipe", unique=True),
    # Not on `lease_until`: a heartbeat then changes no indexed column, and stays on its page.
    Index("tasks_running", "id", postgresql_where=text("state = 'running'")),
    Index("tasks_failed", "id", postgresql_where=text("state = 'failed'")),
)
Index(
    "tasks_pending",
    tasks.c.priority,
    tasks.c.rank.desc().nulls_last(),
    tasks.c.id,
    postgresql_where=text("state = 'pending'"),
)

# At most one row: what `afcs prioritize` was last given.
ranking = Table("ranking", metadata, required("expression", Text))

ingests = Table(
    "ingests",
    metadata,
    required("id", Uuid, primary_key=True),
    required("alive_until", Moment),
)

# One row a worker here, so that workers never wait for each other's counters.
usage = Table(
    "usage",
    metadata,
    required("worker", Uuid, primary_key=True),
    required("recipe", Text, primary_key=True),
    required("stage", Text, primary_key=True),
    required("model", Text, primary_key=True),
    required("calls", BigInteger),
    required("prompt_tokens", BigInteger),
    required("output_tokens", BigInteger),
)

workers = Table(
    "workers",
    metadata,
    required("id", Uuid, primary_key=True),
    required("host", Text),
    required("pid", Integer),
    required("model", Text),
    required("started_at", Moment, server_default=func.now()),
    required("alive_until", Moment),
    required("tasks", Integer),
    required("in_flight", Integer),
    required("calls", BigInteger),
    required("output_tokens", BigInteger),
    required("jobs_per_second", REAL),
    required("tokens_per_second", REAL),
)

paces = Table(
    "paces",
    metadata,
    Column("worker", Uuid, ForeignKey("workers.id", ondelete="CASCADE"), primary_key=True),
    required("stage", Text, primary_key=True),
    required("jobs", Double),  # done, each counting less as it ages
    required("noted_at", Moment),
)

tallies = Table(
    "tallies",
    metadata,
    owner("document_id", "documents", primary_key=True),
    required("recipe", Text, primary_key=True),
    required("counts", JSONB),
)

totals = Table(
    "totals",
    metadata,
    required("slot", BigInteger, primary_key=True),
    required("recipe", Text, primary_key=True),
    required("measure", Text, primary_key=True),
    required("by", Text, primary_key=True),
    required("name", Text, primary_key=True),
    required("count", BigInteger),
)

calls = Table(
    "calls",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("recipe", Text),
    required("stage", Text),
    required("model", Text),
    required("prompt", Text),
    required("messages", JSONB),
    required("reply", Text),
    required("cut_off", Boolean),
)

cursors = Table(
    "cursors",
    metadata,
    required("source", Text, primary_key=True),
    required("read_until", Moment),
    required("compared_until", BigInteger),  # the id of the last document noted for comparison
)

notes = Table(
    "notes",
    metadata,
    key(),  # renewed by each change, so that clearing a note cannot clear a later change
    required("source", Text),
    required("page_id", BigInteger),
    Column("changed_at", Moment),  # null where the page is to be looked at without waiting
    Index("notes_page", "source", "page_id", unique=True),
)

listings = Table(
    "listings",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("recipe", Text),
    required("basis", LargeBinary),
    required("segment_ids", ARRAY(BigInteger)),
    required("entities", ARRAY(Text)),
    required("keys", ARRAY(Text)),
    required("text", Text),
    Column("embedder", Text),
    required("embedding", ARRAY(REAL)),  # cast when compared, so only `sog` needs pgvector
    flag("current"),  # a paragraph of today's text, for paths to go through
    flag("waiting"),  # for a path that starts from it
    Index("listings_keys", "keys", postgresql_using="gin", postgresql_where=text("current")),
    Index("listings_by_chance", "recipe", "basis", postgresql_where=text("current")),
    Index("listings_waiting", "recipe", "id", postgresql_where=text("waiting")),
)

paths = Table(
    "paths",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("recipe", Text),
    required("start", LargeBinary),
    required("basis", LargeBinary),
    required("is_chain", Boolean),
    required("entities", ARRAY(Text)),
    required("keys", ARRAY(Text)),
    required("texts", ARRAY(Text)),
    Index("paths_keys", "keys", postgresql_using="gin"),
)

path_documents = Table(
    "path_documents",
    metadata,
    owner("path_id", "paths", primary_key=True),
    owner("document_id", "documents", primary_key=True, index=True),
    required("version", LargeBinary),
    flag("stale"),  # the document's title or text is not that version
)

audits = Table(
    "audits",
    metadata,
    owner("document_id", "documents", primary_key=True),
    required("recipe", Text, primary_key=True),
    required("judge", Text, primary_key=True),
    required("item", BigInteger, primary_key=True),  # a hash of what was judged
    required("audited_at", Moment, server_default=func.now()),
    required("kind", Text),
    required("verdict", Text),
    Column("fact_id", BigInteger),
    Column("sample_id", BigInteger),
    Column("section_type", Text),
    Column("format", Text),
    required("text", Text),
)

# Pairs of facts that may conflict, the lower id first.
conflicts = Table(
    "conflicts",
    metadata,
    owner("fact_id", "facts", primary_key=True),
    owner("other_fact_id", "facts", primary_key=True, index=True),
    Column("confirmed", Boolean),  # null until a verifier has read the pair
    Column("verifier", Text),
)

conflict_searches = Table(
    "conflict_searches",
    metadata,
    owner("document_id", "documents", primary_key=True),
    required("writes", Integer, server_default="1"),
    required("searched", Integer, server_default="0"),  # the `writes` that its last search saw
)

embedder = Table(
    "embedder",
    metadata,
    required("model", Text, primary_key=True),
    required("dimensions", Integer),
    Column("queued_until", BigInteger),  # a document's id, or null once all were queued
)

# `afcs.reset_embeddings` makes it, since the model sets the width. This is how COPY sees it: a
# `halfvec` goes in as the bytes of its binary form.
embeddings = Table(
    "embeddings",
    MetaData(schema="afcs"),
    Column("fact_id", BigInteger),
    Column("embedding", LargeBinary),
)

releases = Table(
    "releases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("since", Text, ForeignKey("releases.id")),
    required("folder", Text),
    Column("exported_at", Moment),  # null until the folder is in place
    required("manifest", JSONB),
    required("paths", JSONB, server_default="{}"),  # of its local inputs, by SHA-256
)

# Long sorted arrays, which Postgres compresses to a few bytes a sample.
release_samples = Table(
    "release_samples",
    metadata,
    Column("release_id", Text, ForeignKey("releases.id", ondelete="CASCADE"), primary_key=True),
    required("role", Text, primary_key=True),
    required("first_id", BigInteger, primary_key=True),
    required("sample_ids", ARRAY(BigInteger)),
)

# The samples that decontamination dropped. A published release must not hold these questions.
release_matches = Table(
    "release_matches",
    metadata,
    Column("release_id", Text, ForeignKey("releases.id", ondelete="CASCADE"), primary_key=True),
    required("sample_id", BigInteger, primary_key=True),
    required("benchmark", Text),
    required("question", Text),
)


declarations = Table(
    "declarations",
    metadata,
    required("recipe", Text, primary_key=True),
    required("settings", JSONB),
)
