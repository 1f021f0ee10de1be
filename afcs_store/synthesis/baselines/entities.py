"""The extract stage of the two graph recipes: a model lists the entities of each excerpt."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz.utils import default_process

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.excerpts import Excerpt, cut
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order
from afcs_store.synthesis.failures import guarded
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import ExcerptOptions
from afcs_store.synthesis.records import Listing, Result
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.synthesis.terms import share_known, terms

LONGEST_NAME = 80
TOKENS_PER_NAME = 10


class Lister(NamedTuple):
    prompt: str
    excerpt_tokens: int
    most: int
    """Entities in one excerpt."""
    is_for_paths: bool = False
    """If so, an excerpt is a paragraph, and it is embedded."""

    def listed(
        self, ledger: Ledger, options: ExcerptOptions
    ) -> list[tuple[Excerpt, Listing | None]]:
        """Today's excerpts, each with its listing if it has one."""
        earlier: list[Listing] = ledger.inputs.get("listings", [])
        failed = [sample for sample in ledger.samples if sample.style == self.prompt]
        most = options.excerpt_tokens or self.excerpt_tokens
        excerpts = cut(ledger, most, [*earlier, *failed], by_unit=self.is_for_paths)
        listings = {listing.input_hash: listing for listing in earlier}
        return [(excerpt, listings.get(excerpt.input_hash)) for excerpt in excerpts]

    def extract(self, ledger: Ledger, options: ExcerptOptions) -> Iterator[Job]:
        failed = {sample.input_hash for sample in ledger.samples if sample.style == self.prompt}
        for excerpt, listing in self.listed(ledger, options):
            if listing is None and excerpt.input_hash not in failed:
                order = Order(self.prompt, excerpt, (), self._names)
                yield guarded(partial(self._list, order, options), order.failed)

    async def _list(
        self, order: Order, options: ExcerptOptions, session: ModelSession
    ) -> list[Result]:
        """An excerpt that gives no entity is stored as a dropped sample, which ends the asking."""
        for attempt in range(options.tries):
            drafts = await order.write(Attempt(session, order, attempt))
            if not drafts[0].dropped:
                return [await self._listing(order.excerpt, [d.text for d in drafts], session)]
        return [order.sample(drafts[0])]

    async def _names(self, attempt: Attempt) -> list[Draft]:
        """A name that the excerpt lacks is invented, or taken from the prompt's example."""
        excerpt = attempt.order.excerpt
        most = min(TOKENS_PER_NAME * self.most, 50 + excerpt.tokens)
        answer = await attempt.ask(self.prompt, most, {"temperature": 0.7 if attempt.number else 0})
        known = terms(f"{excerpt.title}\n{excerpt.text}")
        names = {
            entity_key(name): Draft("summary", name.rstrip(",;"))
            for name in cleanup.items(answer)
            if len(name) <= LONGEST_NAME and terms(name) and share_known(name, known) >= 0.5
        }
        return list(names.values())[: self.most] or [cleanup.unusable("summary", answer)]

    async def _listing(self, excerpt: Excerpt, names: list[str], session: ModelSession) -> Listing:
        listing = Listing(
            segment_ids=excerpt.segment_ids, input_hash=excerpt.input_hash, entities=(*names,)
        )
        if not self.is_for_paths:
            return listing
        text = f"Article: {excerpt.title}\n{excerpt.text}"
        embedder, vector = await session.embed(text)
        keys = tuple(map(entity_key, names))
        return replace(listing, keys=keys, text=text, embedder=embedder, embedding=(*vector,))


def entity_key(name: str) -> str:
    """Equal for "the Varn Institute" and "Varn institute"."""
    return " ".join(default_process(name).split()).removeprefix("the ")
