"""A stand-in for a MediaWiki: `python -m tests.standin_wiki --port N HISTORY...`.

It replays the revisions of MediaWiki exports, and answers the queries that afcs makes as MediaWiki
does. Its HTML is a rough rendering, with no templates or tables.
"""

import argparse
import bz2
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha1
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

NAMESPACES = {"Talk": 1, "User": 2, "Draft": 118}


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def namespace(title):
    return NAMESPACES.get(title.partition(":")[0], 0)


@dataclass
class Revision:
    id: int
    time: datetime
    text: str
    is_hidden: bool = False


@dataclass
class Page:
    id: int
    title: str
    revisions: list[Revision] = field(default_factory=list)

    @property
    def target(self):
        found = re.match(r"\s*#redirect\s*\[\[(.*?)\]\]", self.revisions[-1].text, re.IGNORECASE)
        return found and found[1]


def read_history(path):
    """The one page of an export, with every revision."""
    data = Path(path).read_bytes()
    page = ElementTree.fromstring(bz2.decompress(data) if data[:2] == b"BZ" else data).find(
        "{*}page"
    )
    revisions = [
        Revision(
            int(each.findtext("{*}id")),
            datetime.fromisoformat(each.findtext("{*}timestamp")),
            each.findtext("{*}text") or "",
        )
        for each in page.iterfind("{*}revision")
    ]
    return Page(int(page.findtext("{*}id")), page.findtext("{*}title"), revisions)


class Wiki:
    """What editors and administrators can do. The clock moves only when it is told to."""

    def __init__(self):
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.kept = timedelta(days=30)
        self.pages, self.deleted, self.feed = {}, {}, []
        self._page_ids, self._revision_ids = count(1), count(2 * 10**9)

    def wait(self, **span):
        self.now += timedelta(**span)

    def edit(self, title, text, page_id=None, revision_id=None):
        is_new = title not in self.pages
        if is_new:
            self.pages[title] = Page(page_id or next(self._page_ids), title)
        page = self.pages[title]
        page.revisions.append(Revision(revision_id or next(self._revision_ids), self.now, text))
        self._list("new" if is_new else "edit", title, page.id, revid=page.revisions[-1].id)
        return page.revisions[-1]

    def replay(self, page, revision):
        self.now = revision.time
        self.edit(page.title, revision.text, page.id, revision.id)

    def move(self, title, target, leave_redirect=True):
        if over_redirect := target in self.pages:
            self.delete(target, "delete_redir")
        page = self.pages[target] = self.pages.pop(title)
        page.title = target
        page.revisions.append(Revision(next(self._revision_ids), self.now, page.revisions[-1].text))
        if leave_redirect:  # a new page, with no row in the feed
            revision = Revision(next(self._revision_ids), self.now, f"#REDIRECT [[{target}]]")
            self.pages[title] = Page(next(self._page_ids), title, [revision])
        details = {"target_ns": namespace(target), "target_title": target}
        self._log("move", "move_redir" if over_redirect else "move", title, page.id, details)

    def delete(self, title, action="delete"):
        page = self.deleted[title] = self.pages.pop(title)
        self.feed = [row for row in self.feed if row["type"] == "log" or row["pageid"] != page.id]
        self._log("delete", action, title, 0)

    def restore(self, title, new_id=False, revisions=None):
        page = self.pages[title] = self.deleted.pop(title)
        page.id = next(self._page_ids) if new_id else page.id
        page.revisions = page.revisions[:revisions]
        self._log("delete", "restore", title, page.id)

    def hide(self, title, revision):
        revision.is_hidden = True
        details = {"ids": [revision.id], "new": {"content": True}}
        self._log("delete", "revision", title, self.pages[title].id, details)

    def _log(self, type, action, title, page_id, details=()):
        self._list("log", title, page_id, logtype=type, logaction=action, logparams=details)

    def _list(self, type, title, page_id, **more):
        row = {"type": type, "ns": namespace(title), "title": title, "pageid": page_id}
        self.feed.append(row | more | {"timestamp": stamp(self.now)})


class Api:
    """The replies, with limits that a test can lower to make them continue."""

    def __init__(self, wiki):
        self.wiki = wiki
        self.rows_per_reply = 500
        self.texts_per_reply = 50

    def answer(self, path, query):
        if path == "/w/api.php":
            return 200, self._action(query)
        if route := re.fullmatch(r"/w/rest.php/v1/revision/(\d+)/with_html", path):
            return self._rendering(int(route[1]))
        return 404, "Not Found"

    def _action(self, query):
        if any(len(values(query, name)) > 50 for name in ("pageids", "revids", "titles")):
            return {"error": {"code": "toomanyvalues", "info": "The limit is 50."}}
        if query.get("meta") == "siteinfo":
            site = {"wikiid": "enwiki", "lang": "en", "server": "//wiki.invalid"}
            general = site | {"articlepath": "/wiki/$1", "time": stamp(self.wiki.now)}
            return {"query": {"general": general}}
        if query.get("list") == "recentchanges":
            return self._changes(query)
        return self._texts(query) if "revids" in query else {"query": self._pages(query)}

    def _changes(self, query):
        start = max(query.get("rcstart", ""), stamp(self.wiki.now - self.wiki.kept))
        rows = [
            row for row in self.wiki.feed if start <= row["timestamp"] <= query.get("rcend", "Z")
        ]
        rows.sort(key=lambda row: row["timestamp"], reverse=query.get("rcdir") != "newer")
        limit = min(int(query.get("rclimit", 10)), self.rows_per_reply)
        rows, more = part(rows, query, "rccontinue", limit)
        return {"query": {"recentchanges": rows}} | more

    def _pages(self, query):
        limit = int(query.get("rvlimit", 1))
        by_id = {page.id: page for page in self.wiki.pages.values()}
        asked = [({"pageid": id}, by_id.get(id)) for id in map(int, values(query, "pageids"))]
        for title in values(query, "titles"):
            title = title[0].upper() + title[1:].replace("_", " ")
            if "redirects" in query and title in self.wiki.pages:
                title = self.wiki.pages[title].target or title
            asked.append(({"ns": namespace(title), "title": title}, self.wiki.pages.get(title)))
        return {
            "pages": [
                described(page, page.revisions[::-1][:limit]) if page else name | {"missing": True}
                for name, page in asked
            ]
        }

    def _texts(self, query):
        found = list(filter(None, (self._revision(int(id)) for id in values(query, "revids"))))
        found, more = part(found, query, "rvcontinue", self.texts_per_reply)
        pages = [described(page, [revision], with_text=True) for page, revision in found]
        return {"query": {"pages": pages} if pages else {"badrevids": {}}} | more

    def _rendering(self, id):
        if not (found := self._revision(id)):
            return 404, {"errorKey": "rest-nonexistent-revision", "httpCode": 404}
        if found[1].is_hidden:
            return 403, {"errorKey": "rest-permission-denied-revision", "httpCode": 403}
        return 200, {"id": id, "page": {"id": found[0].id}, "html": rendered(found[1].text)}

    def _revision(self, id):
        pages = list(self.wiki.pages.values())
        return next(((page, r) for page in pages for r in page.revisions if r.id == id), None)


def values(query, name):
    text = query.get(name, "")
    return text.split("\x1f")[1:] if text.startswith("\x1f") else text.split("|") if text else []


def part(rows, query, key, limit):
    start = int(query.get(key, 0))
    more = {"continue": {key: str(start + limit), "continue": "-||"}}
    return rows[start : start + limit], more if start + limit < len(rows) else {}


def described(page, revisions, with_text=False):
    def revision(each):
        text = {"texthidden": True} if each.is_hidden else {"content": each.text}
        hash = (
            {"sha1hidden": True}
            if each.is_hidden
            else {"sha1": sha1(each.text.encode()).hexdigest()}
        )
        told = {"slots": {"main": text}} if with_text else hash
        return {"revid": each.id, "timestamp": stamp(each.time)} | told

    name = {"pageid": page.id, "ns": namespace(page.title), "title": page.title}
    return name | {"redirect": bool(page.target), "revisions": list(map(revision, revisions))}


def rendered(wikitext):
    if wikitext.lstrip().lower().startswith("#redirect"):
        return '<body><link rel="mw:PageProp/redirect"/></body>'
    text = re.sub(
        r"<ref[^>]*/>|<ref.*?</ref>|\{\{.*?\}\}|\{\|.*?\|\}|'{2,}", "", wikitext, flags=re.S
    )
    text = escape(re.sub(r"\[\[(?:[^\]|]*\|)*([^\]]*)\]\]", r"\1", text))
    text = re.sub(r"(?m)^(=+)(.+?)=+ *$", lambda m: f"<h{len(m[1])}>{m[2]}</h{len(m[1])}><p>", text)
    return "<body><p>" + re.sub(r"\n\s*\n|\n[*#:]+", "<p>", text) + "</body>"


class Server(ThreadingHTTPServer):
    def __init__(self, wiki, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.api = Api(wiki)
        self.url = f"http://127.0.0.1:{self.server_port}/w/api.php"
        self.requests = []
        """The path, query and User-Agent of each."""
        self.tamper = None
        """Given a path and a query, returns a status, body and headers to send instead, or None."""
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        server.requests.append((url.path, query, self.headers["User-Agent"]))
        instead = server.tamper and server.tamper(url.path, query)
        status, body, headers = instead or (*server.api.answer(url.path, query), {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Length": len(data)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", metavar="HISTORY", nargs="+")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--pace", type=float, default=1, help="seconds between revisions")
    arguments = parser.parse_args()
    pages = list(map(read_history, arguments.histories))
    edits = sorted(((r, page) for page in pages for r in page.revisions), key=lambda e: e[0].time)
    wiki = Wiki()
    print(Server(wiki, arguments.port).url, flush=True)
    with suppress(KeyboardInterrupt):
        for revision, page in edits:
            wiki.replay(page, revision)
            time.sleep(arguments.pace)
        while True:
            wiki.wait(minutes=1)
            time.sleep(arguments.pace)


if __name__ == "__main__":
    main()
