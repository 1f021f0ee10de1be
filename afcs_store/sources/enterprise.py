"""Reads the records of Wikimedia Enterprise: a page's metadata, with its HTML or wikitext."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec

from afcs_store.sources import wiki
from afcs_store.sources.html import parsoid_page
from afcs_store.sources.page import Found, Identity
from afcs_store.sources.record import Skip
from afcs_store.sources.wikitext import wikitext_page

FIELDS = frozenset({"name", "identifier", "article_body"})

_Id = TypeVar("_Id", int, str)


class _Reference(msgspec.Struct, Generic[_Id]):
    identifier: _Id | None = None


class _Category(msgspec.Struct):
    name: str | None = None


class _Body(msgspec.Struct):
    html: str | None = None
    wikitext: str | None = None


class Article(msgspec.Struct):
    name: str
    identifier: int
    url: str | None = None
    date_modified: datetime | None = None
    version: _Reference[int] | None = None
    namespace: _Reference[int] | None = None
    is_part_of: _Reference[str] | None = None
    in_language: _Reference[str] | None = None
    sdk_language: _Reference[str] | None = msgspec.field(default=None, name="inLanguage")
    main_entity: _Reference[str] | None = None
    sdk_entity: _Reference[str] | None = msgspec.field(default=None, name="mainEntity")
    categories: list[_Category] | None = None
    article_body: _Body | None = None

    @property
    def is_article(self) -> bool:
        return not _identifier(self.namespace)

    def identity(self) -> Identity:
        language = _identifier(self.in_language or self.sdk_language) or "en"
        return wiki.wiki_identity(
            wiki=_identifier(self.is_part_of) or wiki.wiki_of(self.url or ""),
            page_id=self.identifier,
            title=self.name,
            language=language,
            url=self.url,
            revision_id=_identifier(self.version),
            revised_at=self.date_modified,
            wikidata_id=_identifier(self.main_entity or self.sdk_entity),
            categories=((each.name or "").partition(":")[2] for each in self.categories or ()),
        )


COLUMNS = frozenset(Article.__struct_encode_fields__)


def _identifier(reference: _Reference[_Id] | None) -> _Id | None:
    return reference.identifier if reference else None


def page_of(fields: Mapping[str, Any], place: str) -> Found:
    article = msgspec.convert(fields, Article, strict=False)
    body = article.article_body or _Body()
    if not article.is_article:
        return Skip(wiki.OTHER_NAMESPACE)
    if body.html:
        return parsoid_page(body.html, article.identity(), place)
    if body.wikitext:
        return wikitext_page(body.wikitext, article.identity(), place)
    return Skip("text not in the export")
