"""Reads MediaWiki's XML exports, in any version of their schema."""

from collections.abc import Iterator
from datetime import datetime
from xml.parsers import expat

import msgspec
from msgspec.structs import replace

from afcs_store.document.limits import RECORD_BYTES, check_nesting, check_size
from afcs_store.document.text import names
from afcs_store.errors import AfcsError
from afcs_store.sources import wiki
from afcs_store.sources.io.stream import Stream, fault_of
from afcs_store.sources.page import Found, Page
from afcs_store.sources.record import Fault, Skip
from afcs_store.sources.wikitext import wikitext_page

_CHUNK_BYTES = 2**16
_CATEGORIES = "14"
_CANONICAL_NAMESPACES = names(
    """Talk, User, Wikipedia, Project, File, Image, MediaWiki, Template, Help, Category, Portal"""
)


def read(stream: Stream) -> Iterator[Found]:
    """Each page at its latest revision."""
    return _Export(stream, every_revision=False).found()


def read_history(stream: Stream) -> Iterator[Found]:
    return _Export(stream, every_revision=True).found()


class _Export:
    """Follows the parser's events, and holds one page's fields and one revision's at a time."""

    def __init__(self, stream: Stream, every_revision: bool) -> None:
        self._stream = stream
        self._every_revision = every_revision
        self._path: list[str] = []
        self._text: list[str] = []
        self._site: dict[str, str] = {}
        self._namespaces = set(_CANONICAL_NAMESPACES)
        self._namespace_key = ""
        self._page: dict[str, str] = {}
        self._revision: dict[str, str] = {}
        self._latest: dict[str, str] = {}
        self._ready: list[Found] = []

    def found(self) -> Iterator[Found]:
        parser = expat.ParserCreate()
        parser.buffer_text, parser.buffer_size = True, _CHUNK_BYTES
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.StartDoctypeDeclHandler = _refuse_doctype
        try:
            # `read1` hands over what precedes a cut in an archive, which `read` would drop.
            while chunk := self._stream.content.read1(_CHUNK_BYTES):
                parser.Parse(chunk)
                yield from self._take_ready()
                self._discard_excess()
        except expat.ExpatError as error:
            yield from self._take_ready()
            raise AfcsError(f"is broken XML ({error}); it was read up to there") from None
        try:
            parser.Parse(b"", True)
        except expat.ExpatError:
            raise EOFError from None
        finally:
            yield from self._take_ready()

    def _take_ready(self) -> list[Found]:
        ready, self._ready = self._ready, []
        return ready

    def _discard_excess(self) -> None:
        """Drop text beyond the size limit, keeping just enough for the page to be refused."""
        if sum(map(len, self._text[:-2])) > RECORD_BYTES:
            del self._text[-2:]

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._path:
            if tag != "mediawiki":
                raise AfcsError(f"is no MediaWiki export (it opens with <{tag}>); convert it first")
            self._site["language"] = attributes.get("xml:lang", "")
        elif tag == "namespace":
            self._namespace_key = attributes.get("key", "")
        elif tag == "redirect":
            self._page["target"] = attributes.get("title", "")
        elif tag == "page":
            self._page, self._latest = {}, {}
        elif tag == "revision":
            self._revision = {}
        elif tag == "text" and ("deleted" in attributes or attributes.get("bytes", "0") != "0"):
            self._revision["withheld"] = "if empty"
        self._path.append(tag)
        check_nesting(len(self._path))
        self._text.clear()

    def _end(self, _: str) -> None:
        tag, text = self._path.pop(), "".join(self._text)
        self._text.clear()
        match self._path[-1:], tag:
            case ["revision"], _:
                self._revision.setdefault(tag, text)
            case ["page"], "revision":
                self._end_revision()
            case ["page"], _:
                self._page[tag] = text.strip()
            case ["siteinfo"], _:
                self._site[tag] = text.strip()
            case ["namespaces"], _:
                self._namespaces.add(text)
                if self._namespace_key == _CATEGORIES:
                    self._site["category"] = text.strip()
            case _, "page" if not self._every_revision:
                self._ready.append(self._found(self._latest))

    def _end_revision(self) -> None:
        if self._every_revision:
            self._ready.append(self._found(self._revision))
        elif _age(self._revision) >= _age(self._latest):
            self._latest = self._revision

    def _found(self, revision: dict[str, str]) -> Found:
        title = self._page.get("title", "")
        place = f"{self._stream.name}, page {title!r}"
        prefix, colon, _ = title.partition(":")
        # Exports before 0.6 give the namespace only in the title.
        namespace = self._page.get("ns") or ("?" if colon and prefix in self._namespaces else "0")
        text = revision.get("text", "")
        if namespace != "0" or revision.get("model", "wikitext") != "wikitext":
            return Skip(wiki.OTHER_NAMESPACE)
        if not text and ("withheld" in revision or "text" not in revision):
            return Skip("text not in the export")
        try:
            check_size(len(text))
            return self._article(title, revision, place)
        except AfcsError as error:
            return fault_of(place, error)
        except (KeyError, ValueError) as error:
            return Fault(place, f"has no valid id or time ({error}); export the page again")

    def _article(self, title: str, revision: dict[str, str], place: str) -> Page:
        language = self._site["language"] or self._stream.options.language or "en"
        base = self._site.get("base", "")
        identity = wiki.wiki_identity(
            wiki=self._site.get("dbname") or wiki.wiki_of(base),
            page_id=int(self._page["id"]),
            title=title,
            language=language,
            url=wiki.page_url(_folder(base), title) if base else None,
            revision_id=int(revision["id"]) if "id" in revision else None,
            revised_at=msgspec.convert(revision.get("timestamp"), datetime | None),
        )
        page = wikitext_page(revision["text"], identity, place)
        page = replace(page, category_prefix=self._site.get("category", ""))
        # The page's own mark is about its latest revision only.
        if "redirect" in self._page and not self._every_revision:
            return replace(page, skip=wiki.REDIRECT, target=self._page["target"] or page.target)
        return page


def _folder(main_page: str) -> str:
    """Old dumps name Wikipedia by an address that now leads to the secure one."""
    folder = main_page.rpartition("/")[0] + "/"
    return folder.replace("http:", "https:") if ".wikipedia.org/" in folder else folder


def _age(revision: dict[str, str]) -> tuple[str, str]:
    return revision.get("timestamp", ""), revision.get("id", "").zfill(20)


def _refuse_doctype(*_: object) -> None:
    raise AfcsError("has a DOCTYPE, which could define entities and which no export has; remove it")
