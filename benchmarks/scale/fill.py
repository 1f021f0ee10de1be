"""Fill the store that the settings name with about this many facts, and all that goes with them.

    python -m benchmarks.scale.fill FACTS

Up to 100,000 facts are made from real articles by the real stages, with the stand-in model. The
rest are copies of those. One document in twenty has been edited, and one in eleven still waits.
"""

import gc
import re
import sys
from collections.abc import Iterable

from afcs_store import Store
from afcs_store.cli import GC_THRESHOLD
from afcs_store.db.connection import create_engine, database_url
from afcs_store.settings import load_settings
from benchmarks.scale import articles, copies, throughput

SEED_FACTS = 100_000
FACTS_PER_DOCUMENT = 45
YEAR = re.compile(r"\b(?:1[89]|20)\d\d\b")


def seed(url: str, facts: int) -> None:
    count = max(facts // FACTS_PER_DOCUMENT, 1)
    records = articles.excerpts(count + count // 10)
    with Store(url) as store:
        ingest(store, records[:count])
        throughput.drain(url)
        ingest(store, (each._replace(text=edited(each.text)) for each in records[:count:20]))
        throughput.drain(url)
        ingest(store, records[count:])
    _vacuum(url)


def grow(url: str, facts: int) -> None:
    times = round(facts / count_facts(url))
    if times < 2:
        return
    with Store(url) as store:
        for done in copies.multiply(store.database, times):
            print(f"\rCopy {done} of {times}", end="\n" * (done == times), file=sys.stderr)
    _vacuum(url)


def count_facts(url: str) -> int:
    with Store(url) as store:
        return sum(store.status().facts.values())


def edited(text: str) -> str:
    """The same text with its first year changed, or else with one more sentence."""
    changed, count = YEAR.subn(lambda year: f"{int(year[0]) + 1}", text, count=1)
    return changed if count else f"{text}\n\nThe Varn Institute studied it in 1987."


def ingest(store: Store, excerpts: Iterable[articles.Excerpt], dry_run: bool = False) -> None:
    store.ingest_records((each.record() for each in excerpts), dry_run=dry_run)


def _vacuum(url: str) -> None:
    engine = create_engine(url).execution_options(isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")
    engine.dispose()


def main(facts: int) -> None:
    gc.set_threshold(GC_THRESHOLD)
    url = database_url(load_settings())
    if not count_facts(url):
        seed(url, min(facts, SEED_FACTS))
    grow(url, facts)
    print(f"The store holds {count_facts(url):,} facts.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
