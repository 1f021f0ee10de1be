"""Documents to fill a store with, and what must hold of any store."""

import json
import time

from afcs_store.db.core import ledgers
from afcs_store.db.core.reconcile import changing
from afcs_store.db.tables import metadata

ARTICLE = """\
| Infobox | Ada Brook |
| --- | --- |
| Born | 3 May 1921 |
| Occupation | Geologist |

Ada Brook was born in Leeds in 1921. She studied at Durham College. Brook won 14 medals.

## Career

Mara Quill founded the Varn Institute in 1950. She moved to Oslo in 1962.

The Varn Institute employs 310 people. The Tarn Survey began in 1971. The Survey mapped 45 lakes.

The Kell Museum opened in 1980. The Museum holds 900 maps. The Dun Archive closed in 1999.

## Films

| Year | Film | Role |
| --- | --- | --- |
| 2001 | Red Shore | Nora |
| 2004 | Grey Hill | Edith |
| 2008 | Long Water | Clara |

## Books

- Northern Stones
- Under Ice
"""


def biography(number):
    return (
        f"Ada Brook was born in Leeds in {1500 + number}. She studied at Durham College. "
        f"Brook won {number + 2} medals. The Varn Institute employs {number + 300} people."
    )


def biographies(count):
    return {str(number): biography(number) for number in range(count)}


def write_records(path, texts, title=None):
    """JSON Lines, from texts by id."""
    titled = ((id, f"Page {id}" if title is None else title, text) for id, text in texts.items())
    lines = (json.dumps({"id": id, "title": name, "text": text}) for id, name, text in titled)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def wait_until(condition):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return result


def execute(store, sql):
    """For the private tables, and for turning the clock of a lease."""
    with store.database.begin() as connection:
        result = connection.exec_driver_sql(sql)
        return list(map(tuple, result)) if result.returns_rows else None


def contents(store):
    """The supported facts and the current samples, without the ids that depend on timing."""
    facts = store.sql("SELECT title, statement, char_start FROM facts WHERE status = 'supported'")
    return sorted(facts), sorted(store.sql("SELECT title, format, text FROM samples"))


def dump(store):
    """Every row of every table, but for those that a worker changes merely by coming and going."""
    tables = (table for table in metadata.sorted_tables if table.name not in ("workers", "paces"))
    rows = (f"SELECT t::text FROM {table.fullname} t" for table in tables)
    return sorted(execute(store, " UNION ALL ".join(rows)))


def assert_true_to_text(store):
    """Every offset slices back, and nothing current rests on text that is gone."""
    misplaced = """
        SELECT f.statement FROM facts f LEFT JOIN documents d ON d.id = f.document_id
        WHERE f.evidence
            IS DISTINCT FROM substr(d.text, f.char_start + 1, f.char_end - f.char_start)
    """
    baseless = """
        SELECT s.text FROM afcs.samples s, unnest(written_from || states) used (id)
        WHERE s.current
          AND NOT EXISTS (SELECT FROM facts f WHERE f.id = used.id AND f.status = 'supported')
    """
    stale_numbers = r"""
        SELECT s.text FROM samples s LEFT JOIN documents d ON d.id = s.document_id,
            regexp_matches(s.text, '\d\d+', 'g') number
        WHERE coalesce(strpos(d.text, number[1]), 0) = 0
    """
    for query in (misplaced, baseless, stale_numbers):
        assert list(store.sql(query)) == []


def assert_settled(store):
    """All is extracted and verified, and reconciling again would change nothing."""
    assert_true_to_text(store)
    assert list(store.sql("SELECT statement FROM facts WHERE status = 'pending'")) == []
    before = dump(store)
    ids = [id for (id,) in execute(store, "SELECT id FROM afcs.documents")]
    with store.database.begin() as connection, changing(connection, ids):
        for ledger in ledgers.load(connection, ids).values():
            assert ledger.unextracted == []
    assert (after := dump(store)) == before, set(after) ^ set(before)
    assert list(store.sql("SELECT stage, error FROM tasks")) == []
