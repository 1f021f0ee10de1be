"""Fault runs, and what must be true after each."""

import time
from collections import Counter
from itertools import islice
from typing import NamedTuple

from afcs_store.sources import read
from afcs_store.sources.record import Record
from tests.faults import strikes
from tests.faults.processes import POISON
from tests.faults.scene import UNFINISHED, Scene
from tests.stores import ARTICLE, assert_true_to_text

SOURCE = "wikipedia/mediawiki_xml/enwiki-2014-pages-articles.xml.bz2"
LATENCY = 0.1
POISONED = f"Ada Brook was born in Leeds. The {POISON} Survey began in 1971."

RUNS = {
    "killed workers": [strikes.kill_worker] * 3,
    "stalled workers": [strikes.stall_worker_in_a_commit, strikes.stall_worker],
    "Postgres": [strikes.kill_postgres, strikes.kill_postgres_backend],
    "model server": [
        strikes.model_hangs,
        strikes.model_fails_every_call,
        strikes.model_goes_away,
        strikes.model_fails_some_calls,
    ],
    "poison": [],
    "ingests and exports": [strikes.ingest, strikes.export],
}
EVERYTHING = "everything"

# Every row starts with its document's title, and has no id, since ids depend on timing.
VIEWS = {
    "facts": """SELECT title, subject, predicate, value, statement, char_start, char_end, status
                FROM facts""",
    "samples": "SELECT title, format, text FROM samples",
    "links": """SELECT s.title, s.text, f.statement FROM sample_facts
                JOIN samples s ON s.id = sample_id JOIN facts f ON f.id = fact_id""",
    "tries": """SELECT title, s.text, dropped
                FROM afcs.samples s JOIN documents d ON d.id = document_id""",
    "failures": "SELECT title, error FROM failures",
}
CALLS = "SELECT coalesce(sum(calls), 0)::bigint FROM usage"


class Made(NamedTuple):
    rows: dict[str, Counter]
    calls: int


def corpus(shared, size):
    """The openings of real articles, and a page with every kind of unit."""
    records = (each for each in read([str(shared / SOURCE)]) if isinstance(each, Record))
    documents = (getattr(record.parse(), "document", None) for record in records)
    openings = (each.text[: size.characters].rpartition("\n")[0] for each in documents if each)
    texts = islice((text for text in openings if len(text) > size.characters / 4), size.documents)
    return {str(id): text for id, text in enumerate([ARTICLE, *texts])}


def undisturbed(folder, size, texts):
    scene = Scene(folder, size._replace(workers=1, lease=60), texts, 0)
    scene.store.ingest(scene.records(texts))
    with scene.running(latency=0):
        pass
    return _made(scene)


def disturbed(name, folder, size, texts, expected, seed):
    """Do the work under one kind of fault, check what came of it, and return what happened."""
    scene = Scene(folder, size, texts, seed)
    faults = [
        fault for each, listed in RUNS.items() if name in (each, EVERYTHING) for fault in listed
    ]
    is_poisoned = name in ("poison", EVERYTHING)
    first = list(texts.items())[: len(texts) // 2 if strikes.ingest in faults else None]
    if is_poisoned:
        first.insert(scene.chance.randrange(len(first) // 2), ("poisoned", POISONED))
    scene.store.ingest(scene.records(dict(first)))
    calls = expected.calls * min(len(first) / len(texts), 1)  # of the work that is there at first
    with scene.running(LATENCY):
        if name == EVERYTHING:
            scene.chance.shuffle(faults)
            faults.sort(key=lambda fault: fault is not strikes.ingest)  # it brings half the work
            _strike(scene, faults, calls)
        else:
            _strike(scene, faults * size.strikes, calls)
    failed = scene.select("SELECT title, state FROM tasks JOIN documents d ON d.id = document_id")
    assert failed == [("Page poisoned", "failed")] * is_poisoned, f"Failed: {failed}{scene.log}"
    _assert_same(scene, _made(scene), expected)
    return scene.events


def _strike(scene, faults, calls):
    """At random moments in the first half of the work, or as soon after as the last fault ends."""
    moments = sorted(scene.chance.uniform(0.02, 0.5) * calls for _ in faults)
    for moment, fault in zip(moments, faults, strict=True):
        scene.until(lambda m=moment: scene.select(CALLS)[0][0] >= m or not scene.select(UNFINISHED))
        time.sleep(scene.chance.uniform(0, 0.2))
        has_work = bool(scene.select(UNFINISHED))
        scene.events["faults under load" if has_work else "faults after the work"] += 1
        fault(scene)


def _made(scene):
    assert_true_to_text(scene.store)
    rows = {name: Counter(scene.select(sql)) for name, sql in VIEWS.items()}
    status = scene.store.status()
    counted = (sum(status.facts.values()), sum(status.samples.values()))
    assert counted == (rows["facts"].total(), rows["samples"].total())
    scene.store.close()
    return Made(rows, scene.select(CALLS)[0][0])


def _assert_same(scene, made, expected):
    """How an edited document's facts fall into passages depends on when the edit came."""
    assert expected.rows["facts"] and expected.rows["samples"]
    for name in VIEWS:
        exempt = () if name in ("facts", "failures") else scene.edited
        lost, extra = expected.rows[name] - made.rows[name], made.rows[name] - expected.rows[name]
        lost, extra = ([row for row in rows if row[0] not in exempt] for rows in (lost, extra))
        assert not lost and not extra, f"{name} lost: {lost[:5]}\n{name} extra: {extra[:5]}"
    if not scene.edited:
        assert made.calls == expected.calls
