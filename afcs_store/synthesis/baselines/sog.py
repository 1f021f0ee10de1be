"""Synthesize-on-Graph (Jiang et al. 2025): narratives along paths that cross documents."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple, Protocol

from msgspec import Meta, Struct
from msgspec.structs import replace

from afcs_store.hashing import digest
from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.entities import Lister
from afcs_store.synthesis.baselines.excerpts import Excerpt
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order, recipe
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.options import Count, ExcerptOptions

LISTER = Lister("sog_entities", excerpt_tokens=400, most=10, is_for_paths=True)
CHAIN, CONTRAST = "sog_chain", "sog_contrast"
PROMPTS = (LISTER.prompt, CHAIN, CONTRAST)
WIDTH = 3
"""How many of the nearest neighbours a hop chooses from."""
MAX_TOKENS = 1200


class SogOptions(ExcerptOptions, frozen=True, kw_only=True):
    hops: Annotated[int, Meta(ge=1, le=2)] = 1
    """How many paragraphs a path adds to the one that it starts from."""
    paths: Count = 1
    """How many paths start from each paragraph."""


class Path(Struct, frozen=True, kw_only=True, array_like=True):
    start: bytes
    """The input hash of the excerpt that it starts from."""
    input_hash: bytes
    is_chain: bool
    """Whether each paragraph shares its entity with a neighbour. If not, they are contrasted."""
    entities: tuple[str, ...]
    texts: tuple[str, ...]


class Paragraph(NamedTuple):
    """A current listing, as the search for paths sees it."""

    id: int
    document_id: int
    input_hash: bytes
    entities: list[str]
    keys: list[str]
    text: str


class Stop(NamedTuple):
    paragraph: Paragraph
    key: str

    @property
    def entity(self) -> str:
        return self.paragraph.entities[self.paragraph.keys.index(self.key)]


class Graph(Protocol):
    """`avoided` are the ids of the paragraphs to leave out."""

    def neighbours(self, walked: list[Paragraph], avoided: list[int]) -> list[Paragraph]:
        """Those that share an entity with the last paragraph, and are nearest to the first."""

    def strangers(self, start: Paragraph, avoided: list[int]) -> list[Paragraph]:
        """A few by chance."""

    def uses(self, key: str) -> int:
        """How many paths have gone by an entity."""


def walk(start: Paragraph, hops: int, avoided: list[int], graph: Graph) -> tuple[list[Stop], bool]:
    """The stops of a path by the least-used entities, and whether they form a chain."""

    def rarest(stops: Iterator[Stop]) -> Stop | None:
        return min(stops, key=lambda stop: graph.uses(stop.key), default=None)

    stops: list[Stop] = []
    for _ in range(hops):
        so_far = [start, *(stop.paragraph for stop in stops)]
        near = graph.neighbours(so_far, [*avoided, *(each.id for each in so_far)])
        shared = (Stop(p, key) for p in _abroad(near, start) for key in p.keys)
        if stop := rarest(stop for stop in shared if stop.key in so_far[-1].keys):
            stops.append(stop)
    if stops:
        return [Stop(start, stops[0].key), *stops], True
    own = Stop(start, min(start.keys, key=graph.uses))
    others = _abroad(graph.strangers(start, [*avoided, start.id]), start) or [start]
    other = rarest(Stop(p, key) for p in others for key in p.keys if key != own.key)
    return [own, other] if other else [own], False


def _abroad(paragraphs: list[Paragraph], start: Paragraph) -> list[Paragraph]:
    return [each for each in paragraphs if each.document_id != start.document_id] or paragraphs


def path_along(stops: list[Stop], is_chain: bool, versions: list[bytes], turn: int) -> Path:
    """`versions` are hashes of its documents, so an edit to any of them makes it another path."""
    entities, texts = [stop.entity for stop in stops], [stop.paragraph.text for stop in stops]
    return Path(
        start=stops[0].paragraph.input_hash,
        input_hash=digest(stops[0].paragraph.input_hash, entities, texts, versions, turn),
        is_chain=is_chain,
        entities=tuple(entities),
        texts=tuple(texts),
    )


def orders(ledger: Ledger, options: SogOptions) -> Iterator[Order]:
    paths = _paths_by_start(ledger)
    for excerpt, _ in LISTER.listed(ledger, options):
        for path in list(dict.fromkeys(paths[excerpt.input_hash]))[: options.paths]:
            style = CHAIN if path.is_chain else CONTRAST
            yield Order(style, Excerpt(excerpt.places, path.input_hash), (), partial(_write, path))


async def _write(path: Path, attempt: Attempt) -> list[Draft]:
    most = min(MAX_TOKENS, 200 + tokens_in("".join(path.texts)) * 3 // 2)
    stops = list(zip(path.entities, path.texts, strict=True))
    decoding = {"temperature": 0.7, "top_p": 0.9}
    answer = await attempt.ask(attempt.order.style, most, decoding, stops=stops)
    text = cleanup.prose(answer, attempt.session.language)
    return [cleanup.drafted("rewrite", text, answer, attempt)]


def paths_wanted(ledger: Ledger, options: SogOptions) -> dict[int, int]:
    """How many more paths are to start from each current listing, by its id."""
    found = _paths_by_start(ledger)
    current = (each for _, each in LISTER.listed(ledger, options) if each)
    return {each.id: max(options.paths - len(found[each.input_hash]), 0) for each in current}


def _paths_by_start(ledger: Ledger) -> dict[bytes, list[Path]]:
    return grouped(ledger.inputs.get("paths", ()), lambda path: path.start)


RECIPE = replace(
    recipe(orders, PROMPTS, SogOptions(), LISTER.extract),
    extensions=("listings", "paths"),
    embeds=True,
)
