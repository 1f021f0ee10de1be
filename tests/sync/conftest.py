"""A stand-in wiki on the loopback address, which every test here is pointed at."""

import pytest

from afcs_store.sources.live import client
from afcs_store.sources.revisions import wikitext_record
from afcs_store.sources.wiki import wiki_identity
from tests.standin_wiki import Server, Wiki


@pytest.fixture
def wiki():
    return Wiki()


@pytest.fixture(autouse=True)
def server(wiki, clean_environment, monkeypatch):
    served = Server(wiki)
    monkeypatch.setenv("AFCS_WIKI_URL", served.url)
    monkeypatch.setenv("AFCS_CONTACT", "operator@example.org")
    monkeypatch.setenv("no_proxy", "*")
    yield served
    served.close()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the client waits before each request, on a clock that only they move."""
    slept = []
    monkeypatch.setattr(client, "sleep", slept.append)
    monkeypatch.setattr(client, "monotonic", lambda: sum(slept))
    monkeypatch.setattr(client, "SLOW_REPLY", 1000)
    return slept


@pytest.fixture
def dump(wiki, store):
    """Ingest pages as they are now, as an XML dump would bring them."""

    def record(page):
        latest = page.revisions[-1]
        identity = wiki_identity(
            wiki="enwiki",
            page_id=page.id,
            title=page.title,
            url=f"http://wiki.invalid/wiki/{page.title}",
            revision_id=latest.id,
            revised_at=latest.time,
        )
        return wikitext_record(latest.text, identity)

    def dump(*titles):
        records = [record(wiki.pages[title]) for title in titles]
        store.ingest_records(records)
        return records

    return dump


@pytest.fixture
def orle(wiki, store, dump):
    """A store that is in step with a wiki of one article."""
    wiki.edit("Orle", "The Orle is 48 km long.")
    wiki.wait(minutes=30)
    records = dump("Orle")
    store.sync()
    wiki.wait(minutes=5)
    return records


@pytest.fixture
def texts(select):
    """The last line of each document, by title."""
    query = "SELECT title, text FROM documents"
    return lambda: {title: text.strip().rpartition("\n")[2] for title, text in select(query)}


@pytest.fixture
def settled(wiki, store, texts):
    """Sync once every change has settled, and return the texts."""

    def settled(**options):
        wiki.wait(minutes=11)
        report = store.sync(**options)
        assert (report.faults, report.waiting) == ([], 0)
        return texts()

    return settled
