"""Chooses among pages: by title, at random, or the first few."""

import heapq
from collections.abc import Iterable, Iterator
from pathlib import Path

from afcs_store.document.links import page_title
from afcs_store.errors import UsageError
from afcs_store.hashing import number
from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.page import Found, Page
from afcs_store.sources.record import Fault, Skip


def select(found: Iterable[Found], options: ReadOptions) -> Iterable[Found]:
    """Apply the options that choose pages. Faults always pass, and only articles are counted."""
    if options.titles is not None:
        found = _titled(found, _read_titles(Path(options.titles)))
    if options.sample is not None:
        found = _sampled(found, options.sample, options.seed)
    if options.limit is not None:
        found = _first(found, options.limit)
    return found


def _must_be_told(found: Found) -> bool:
    return isinstance(found, Fault) or (isinstance(found, Skip) and found.file is not None)


def _read_titles(path: Path) -> set[str]:
    try:
        return {page_title(line) for line in path.read_text("utf-8-sig").splitlines()} - {""}
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"{path}: {error}; give a UTF-8 file with one title a line") from error


def _titled(found: Iterable[Found], titles: set[str]) -> Iterator[Found]:
    unmet = set(titles)
    for each in found:
        if _must_be_told(each):
            yield each
        elif isinstance(each, Page) and (key := page_title(each.identity.title)) in titles:
            unmet.discard(key)
            yield each
    yield from [Skip("listed title not found")] * len(unmet)


def _sampled(found: Iterable[Found], size: int, seed: int) -> Iterator[Found]:
    """Sample pages by a hash of their ids, so that a newer dump gives the same ones."""
    kept: list[tuple[int, int, Page]] = []
    for position, each in enumerate(found):
        if _must_be_told(each):
            yield each
        elif isinstance(each, Page) and not each.skip:
            lot = number(seed, each.identity.source, each.identity.source_id)
            push = heapq.heappush if len(kept) < size else heapq.heappushpop
            push(kept, (lot, position, each))
    yield from (page for _, _, page in sorted(kept, key=lambda entry: entry[1]))


def _first(found: Iterable[Found], limit: int) -> Iterator[Found]:
    remaining = iter(found)
    while limit > 0 and (each := next(remaining, None)) is not None:
        limit -= isinstance(each, Page) and not each.skip
        yield each
