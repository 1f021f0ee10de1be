"""Fill an empty store with distinct samples made of real Wikipedia sentences.

    python -m benchmarks.export.fill SAMPLES DUMP.xml.bz2...

The store is the one that the settings name. Each document has 48 facts, 16 passages of three
sentences that state four facts each, and 16 questions that state one.
"""

import bz2
import re
import sys
from collections.abc import Iterator
from xml.etree import ElementTree

import mwparserfromhell
import psycopg

from afcs_store.db.connection import database_url, open_database
from afcs_store.settings import load_settings

SAMPLES_A_DOCUMENT = 32
DOCUMENTS_A_STEP = 10_000

# A hash of the row's number picks its sentences.
SETUP = """
    SET session_replication_role = replica;  -- skips the foreign keys, which hold by construction
    CREATE TEMPORARY TABLE sentences (n int PRIMARY KEY, text text, name text);
    INSERT INTO afcs.pins (id, recipe, model, verifier, prompts, options, current)
    VALUES (1, 'afcs', 'Qwen/Qwen3-30B-A3B-Instruct-2507', 'model', '{}', '{}', true);
"""
STEP = """
    INSERT INTO afcs.documents (id, source, source_id, title, language, url, revision_id,
                                revised_at, license, text, fingerprint, recipes)
    SELECT d, 'enwiki', d, name, 'en', 'https://en.wikipedia.org/wiki/' || replace(name, ' ', '_'),
           1200000000 + d, timestamptz '2025-01-01 UTC' + d * interval '1 s', 'CC-BY-SA-4.0', text,
           int8send(d), '{{afcs}}'
    FROM generate_series({first}, {last}) d JOIN sentences ON n = d % {sentences};

    INSERT INTO afcs.units
    SELECT u, u / 4, '', u % 4 * 600, u % 4 * 600 + 598, 'prose', '{{History}}', '', '', '{{}}'
    FROM generate_series({first} * 4, {last} * 4 + 3) u;

    INSERT INTO afcs.segments
    SELECT s, s / 16, s / 4, s % 4 * 150, uuid_send(md5(s::text)::uuid), '', text, '{{}}', '{{}}'
    FROM generate_series({first} * 16, {last} * 16 + 15) s
    JOIN sentences ON n = abs(hashint8(s)::bigint) % {sentences} ORDER BY s;

    INSERT INTO afcs.facts (id, segment_id, gist, pin_id, start, "end", recipe, subject, predicate,
                            value, value_type, statement)
    SELECT f, f / 3, f, 1, 0, 50, 'afcs', name, substr(text, 20, 14), right(text, 16), 'text',
           left(text, 80)
    FROM generate_series({first} * 48, {last} * 48 + 47) f
    JOIN sentences ON n = abs(hashint8(f)::bigint) % {sentences} ORDER BY f;

    INSERT INTO afcs.verdicts (fact_id, pin_id, score, context, status, failed)
    SELECT f, 1, 0.9, uuid_send(md5((f / 3)::text)::uuid), 'supported', false
    FROM generate_series({first} * 48, {last} * 48 + 47) f;

    INSERT INTO afcs.samples (id, document_id, pin_id, tokens, current, recipe, format, hash, basis,
                              segment_ids, columns, written_from, states, question, answer, text)
    SELECT s, s / 32, 1, length(t.text) / 4, true, 'afcs',
           CASE WHEN is_qa THEN 'qa'
                ELSE (ARRAY['summary', 'rewrite', 'continuation'])[s % 3 + 1] END,
           uuid_send(md5(t.text)::uuid), uuid_send(md5(s::text)::uuid), ARRAY[s / 2], '{{}}',
           states, states, question, answer, t.text
    FROM generate_series({first} * 32, {last} * 32 + 31) s
    JOIN sentences a ON a.n = s % {sentences}
    JOIN sentences b
        ON b.n = (s / {sentences} + abs(hashint8(s % {sentences})::bigint)) % {sentences}
    JOIN sentences c ON c.n = abs(hashint8(s)::bigint) % {sentences},
    LATERAL (SELECT s % 2 = 1 AS is_qa, s / 2 * 3 AS f) kind,
    LATERAL (
        SELECT CASE WHEN is_qa THEN rtrim(a.text, '.') || '?' END AS question,
               CASE WHEN is_qa THEN b.name || ', ' || s / {sentences} END AS answer,
               CASE WHEN is_qa THEN ARRAY[f]
                    ELSE ARRAY[f, f + 1, f + 2, s / 32 * 48 + (f + 3) % 48] END AS states
    ) parts,
    LATERAL (
        SELECT coalesce('Question: ' || question || E'\\nAnswer: ' || answer,
                        concat_ws(' ', a.text, b.text, c.text)) AS text
    ) t
    ORDER BY s;

    INSERT INTO afcs.sample_facts
    SELECT id, unnest(states) FROM afcs.samples WHERE id BETWEEN {first} * 32 AND {last} * 32 + 31;
"""


def sentences_of(dump: str) -> Iterator[str]:
    with bz2.open(dump) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}text") and element.text:
                text = mwparserfromhell.parse(element.text).strip_code()
                yield from re.findall(r"(?:(?<=\. )|^)[A-Z][^.|\n]{60,260}\.", text, re.MULTILINE)


def fill(url: str, samples: int, sentences: list[str]) -> None:
    documents = samples // SAMPLES_A_DOCUMENT
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(SETUP)
        with connection.cursor().copy("COPY sentences FROM STDIN") as copy:
            for number, sentence in enumerate(sentences):
                copy.write_row((number, sentence, " ".join(sentence.split()[:3])))
        connection.execute("ANALYZE sentences")
        for first in range(1, documents + 1, DOCUMENTS_A_STEP):
            last = min(first + DOCUMENTS_A_STEP - 1, documents)
            bounds = {"first": f"{first}::bigint", "last": f"{last}::bigint"}
            connection.execute(STEP.format(**bounds, sentences=len(sentences)))
        connection.execute("VACUUM ANALYZE")


def main(samples: str, *dumps: str) -> None:
    settings = load_settings()
    open_database(settings).dispose()
    sentences = sorted({sentence for dump in dumps for sentence in sentences_of(dump)})
    fill(database_url(settings), int(samples), sentences)
    print(f"{int(samples):,} samples from {len(sentences):,} sentences")


if __name__ == "__main__":
    main(*sys.argv[1:])
