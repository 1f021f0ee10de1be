"""Search the facts: check the query, embed it where the store has vectors, and rank."""

import logging
import re
from functools import cache, partial
from typing import TYPE_CHECKING, get_args

from afcs_store.db.driver import Database
from afcs_store.db.read.reading import Rows
from afcs_store.db.read.search import Vector, search
from afcs_store.db.read.words import Filters
from afcs_store.db.vectors import embeddings
from afcs_store.document.tree import SectionType
from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.synthesis.model import CallError, EngineError
from afcs_store.synthesis.records import Status

if TYPE_CHECKING:
    from afcs_store.embedders import Embedder

MAX_CHARACTERS = 1000
MAX_LIMIT = 1000
_CHOICES = {"section_type": get_args(SectionType), "status": get_args(Status)}

log = logging.getLogger(__name__)


class Searcher:
    """Keeps the embedding model loaded between searches."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._embedder = cache(partial(_open_embedder, settings))

    def search(self, text: str, filters: Filters, limit: int, words_only: bool) -> Rows:
        _check(text, filters, limit)
        vector = None if words_only else self._meaning(text)
        return search(self._database, text, vector, filters, limit)

    def _meaning(self, text: str) -> Vector | None:
        """Embed the query with the pinned model, since no other's vectors compare with its."""
        with self._database.begin() as connection:
            pin = embeddings.pinned(connection)
        if not pin:
            return None
        try:
            vector: Vector = self._embedder(pin.model).embed([text]).vectors[0].tolist()
            if len(vector) != pin.dimensions:
                raise EngineError(
                    f"{pin.model} now gives {len(vector)} dimensions, and the store's vectors "
                    f"have {pin.dimensions}. Check AFCS_EMBED_URL."
                )
        except (CallError, EngineError) as error:
            log.warning("Searching by words alone. %s", error)
            return None
        return vector


def _open_embedder(settings: Settings, model: str) -> "Embedder":
    from afcs_store.embedders import open_embedder  # numpy would slow the start of every command

    return open_embedder(settings, model)


def _check(text: str, filters: Filters, limit: int) -> None:
    if not text.strip():
        raise UsageError("There is nothing to search for. Give some words or a question.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"The search has over {MAX_CHARACTERS:,} characters. Shorten it.")
    if re.search("[\0\ud800-\udfff]", "".join([text, *filter(None, filters.values())])):
        raise UsageError("The search holds a NUL or bytes that are not UTF-8. Remove them.")
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"The limit is {limit}. Give one from 1 to {MAX_LIMIT:,}.")
    for name, choices in _CHOICES.items():
        if filters.get(name) not in (None, *choices):
            raise UsageError(f"There is no {name} {filters[name]!r}. Use: {', '.join(choices)}.")
