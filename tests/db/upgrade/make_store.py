"""Make `0.1.0.tar.xz`, a small store as release 0.1.0 left it, with what that release read in it.

Run it from a checkout of that release: `PYTHONPATH=. python PATH/TO/make_store.py`.

    articles.jsonl   the documents as they stand in the store
    store.sql        the whole database, from pg_dump
    views.json       each view's rows
    before/          a release from before the edit and the rejections
    after/           a release of the store as it was dumped
"""

import json
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from aiohttp import web

from afcs_store import Store
from afcs_store.db import binaries, embedded
from afcs_store.workers import work
from tests.fixtures import Model
from tests.stores import ARTICLE, execute

EXAMPLES = Path("examples").resolve()
RECIPES = """
[recipes.one-question]
facts_from = "afcs"
passages = {}
question_share = 1

[recipes.news]
like = "wrap"
styles = ["report"]
prompts = { report = "report.jinja" }
"""
REPORT = "--- system\nRetell a text as a news report.\n--- user\nArticle: {{ title }}\n{{ text }}\n"
PAGES = {
    "Lanterne Bridge": (EXAMPLES / "lanterne-bridge.md").read_text(),
    "Orla Penhallow": (EXAMPLES / "orla-penhallow.md").read_text(),
    "Ada Brook": ARTICLE,
    "Survey": "The Varn Institute mapped 45 cold lakes in the hills.",
    "Lakes": "Boats from the Varn Institute crossed 12 cold lakes in the hills.",
    "Skelby": "Skelby Island has 30 farms. Ships call at Port Ennor. The Light was lit in 1871.",
    "Gone": "The Dun Ferry sank in 1908.",
    "Half": "Ivo Marsh built the Tern Mill in 1884. The Mill has 4 sails.",
    "Waiting": "The Osk Canal is 19 miles long.",
}
REFUSED = {
    "You split a sentence": "Split this sentence: Skelby Island has 30",
    "A first reading": "Skelby Island has 30",
    "Does the source support": "Claim: Ships call at Port Ennor",
    "You join facts": "1871",
    "You say a text again": "1871",
    "You continue a paragraph": "1871",
    "You turn a fact with": "The Light",
    "Retell a text": "Skelby",
}
"""One call of each stage fails: by the opening of the prompt, what its last message holds."""
UNSUPPORTED = "Claim: The Kell Museum opened in 1980"


def tamper(body, reply):
    first, last = body["messages"][0]["content"], body["messages"][-1]["content"]
    if any(first.startswith(opening) and words in last for opening, words in REFUSED.items()):
        return web.json_response({"error": {"message": "The request was refused."}}, status=400)
    return "no" if UNSUPPORTED in last else reply


def ingest(store, *titles, recipes=()):
    records = ({"id": title.lower(), "title": title, "text": PAGES[title]} for title in titles)
    Path("articles.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
    store.ingest("articles.jsonl", recipes=recipes)


def fill(store):
    ingest(store, "Lanterne Bridge", "Gone")
    ingest(store, "Ada Brook", recipes=["afcs", "raw"])
    ingest(store, "Orla Penhallow", recipes=["afcs", "one-question", "afcs-paper"])
    ingest(store, "Skelby", recipes=["afcs", "news"])
    ingest(store, "Survey", "Lakes", recipes=["sog"])
    work(store, keep_calls=True, recipes=["afcs-paper"])
    work(store)
    work(store, stages=["embed"])
    store.export("before", recipe=("afcs",))

    PAGES["Orla Penhallow"] = PAGES["Orla Penhallow"].replace("1957", "1961")
    ingest(store, "Orla Penhallow")
    store.remove("Gone")
    assert store.reject("facts", where="value = '412 metres' OR value = '14'") == 2
    assert store.reject("samples", where="id = (SELECT min(id) FROM samples WHERE format = 'qa')")
    store.redo("generate", "title = 'Lanterne Bridge'")
    work(store)
    work(store, stages=["embed"])

    ingest(store, "Half")
    work(store, stages=["extract"])
    ingest(store, "Waiting")
    abandoned = """
        UPDATE afcs.tasks
        SET state = 'running', attempts = 1, token = gen_random_uuid(), lease_until = now()
        WHERE stage = 'verify'
    """
    execute(store, abandoned)
    store.export("after", recipe=("afcs",))
    del PAGES["Gone"]
    ingest(store, *PAGES)


def views(store):
    """All but those that follow the clock."""
    names = store.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public' ORDER BY 1")
    return {
        name: [row for (row,) in store.sql(f"SELECT to_jsonb(v) FROM {name} v")]
        for (name,) in list(names)
        if name not in ("workers", "rates")
    }


def main():
    archive = Path(__file__).resolve().with_name("0.1.0.tar.xz")
    model = Model()
    model.tamper = tamper
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("afcs.toml").write_text(RECIPES)
        Path("report.jinja").write_text(REPORT)
        url = embedded.start(Path(".afcs"))
        try:
            with Store(url, server_url=model.url, embed_url=model.url, model="standin") as store:
                fill(store)
                Path("views.json").write_text(json.dumps(views(store)))
            options = ["--no-owner", "--no-privileges", "--file=store.sql"]
            subprocess.run([binaries.install() / "pg_dump", *options, url], check=True)
        finally:
            embedded.stop(Path(".afcs"))
            model.close()
        with tarfile.open(archive, "w:xz") as tar:
            for name in ("articles.jsonl", "store.sql", "views.json", "before", "after"):
                tar.add(name)


if __name__ == "__main__":
    main()
