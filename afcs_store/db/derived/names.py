"""Tells which page a name stands for within one document, from its title and its links."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from afcs_store.document.tree import Link

Key = tuple[str, ...]
"""A name's words, without case, accents or a leading article."""

LONGEST = 255
"""The longest title that a wiki allows."""
ARTICLES = {"the", "a", "an", "der", "die", "das", "le", "la", "les", "l", "el", "los", "las", "il"}

_WORD = re.compile(r"[^\W_]+(?:['’]s\b|[+#]*)")
_ASIDE = re.compile(r" ?[(（][^()（）]*[)）]$")
_ACCENT = re.compile("[\u0300-\u036f]")


class Names:
    def __init__(self, title: str, text: str, links: Sequence[Link]) -> None:
        self.title = title or None
        self._own = _key(_bare(title))
        self._text = text
        self._links = [link for link in links if len(link.target) <= LONGEST]
        self._starts = [link.start for link in self._links]

    def page(self, name: str, start: int, end: int, *, in_prose: bool = True) -> str | None:
        """The page that a name stands for where it is written between these offsets, if any.

        A link in that place decides first, then the document's own title, then its other links.
        A name that could mean several pages gets none.
        """
        here = self._links[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        forms = [name, _bare(name)]
        if in_prose and _is_proper(name):  # "Lahore, Punjab". In a cell that may be a list.
            forms.append(name.partition(", ")[0])
        for form in dict.fromkeys(forms):
            if pages := self._pages(form, here):
                return next(iter(pages)) if len(pages) == 1 else None
        return None

    def _pages(self, name: str, here: Sequence[Link]) -> set[str] | None:
        key = _key(name)
        if linked := {link.target for link in here if self._anchor(link) == key != ()}:
            return linked
        if not any(map(str.isalpha, name)):
            return None
        if key in self._full or not _is_proper(name) or ", " in name:
            return self._full.get(key)
        if self.title and len(self._own) == 2 and (key[0], key[-1]) == self._own:  # middle names
            return {self.title}
        # A rank or an office can stand before a linked name.
        titled = {link.target for link in here if self._anchor(link) in _tails(key)}
        return titled or self._short.get(key)

    def _anchor(self, link: Link) -> Key:
        return _key(self._text[link.start : link.end])

    @cached_property
    def _full(self) -> dict[Key, set[str]]:
        """Pages by their titles, and where no title fits, by the words that link to them."""
        by_words, by_title = defaultdict(set), defaultdict(set)
        for link in self._links:
            by_words[self._anchor(link)].add(link.target)
            by_words[_key(_bare(link.target))].add(link.target)
            by_title[_key(link.target)].add(link.target)
        own = {_key(self.title): {self.title}, self._own: {self.title}} if self.title else {}
        return {**by_words, **by_title, **own}

    @cached_property
    def _short(self) -> dict[Key, set[str]]:
        """Pages by the short forms of their titles, such as a surname. Its own page goes first."""
        found = defaultdict(set)
        for title in {link.target for link in self._links}:
            for form in _short_forms(title):
                found[form].add(title)
        own = {form: {self.title} for form in _short_forms(self.title)} if self.title else {}
        return {**found, **own}


@lru_cache(maxsize=2**14)
def _key(name: str) -> Key:
    plain = name if name.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", name))
    words = _WORD.findall(plain.casefold())
    return tuple(words[1:] if len(words) > 1 and words[0] in ARTICLES else words)


def _bare(name: str) -> str:
    """A name without the brackets that tell it from its namesakes."""
    return _ASIDE.sub("", name)


def _is_proper(name: str) -> bool:
    words = _WORD.findall(name)[-len(_key(name)) :]
    return bool(words) and all(word[0].isupper() for word in words)


def _tails(key: Key) -> list[Key]:
    """A name's endings of two words or more."""
    return [key[start:] for start in range(1, len(key) - 1)]


def _short_forms(title: str) -> Iterator[Key]:
    head = _bare(title).partition(", ")[0]
    key = _key(head)
    yield key
    if _is_proper(head):
        yield from _tails(key)
        if len(key) <= 3:
            yield key[-1:]
