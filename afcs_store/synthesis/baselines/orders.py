"""What these recipes share. A method only lists its orders: what today's text should give."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from afcs_store.hashing import digest, number
from afcs_store.synthesis.baselines.excerpts import Excerpt
from afcs_store.synthesis.currency import InputHashes, usable_among
from afcs_store.synthesis.failures import guarded
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.options import ExcerptOptions, Options
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Drop, Format, Result, Sample, Stage
from afcs_store.synthesis.session import Answer, Job, ModelSession, Step
from afcs_store.synthesis.templates import Prompt
from afcs_store.synthesis.terms import mentions


class Draft(NamedTuple):
    """What a reply gave. Where the model gave nothing at all, the text is empty."""

    format: Format
    text: str
    dropped: str | None = None
    question: str | None = None
    answer: str | None = None


class Attempt(NamedTuple):
    """One try at an order."""

    session: ModelSession
    order: "Order"
    number: int

    async def ask(
        self, prompt: str, max_tokens: int, decoding: dict[str, Any], **values: object
    ) -> Answer:
        """Every prompt can use the `title` and the `text` of the excerpt."""
        excerpt = self.order.excerpt
        values = {"title": excerpt.title, "text": excerpt.text} | values
        seed = number(excerpt.input_hash, prompt, self.order.part, self.number) % 2**31
        answer = await self.session.ask(
            prompt, values, max_tokens=max_tokens, seed=seed, **decoding
        )
        echoed = (
            name for name in _example_names(self.session.prompts[prompt]) if name in answer.text
        )
        is_echo = any(name not in str(values) for name in echoed)
        return Answer(fault="copies the prompt's example") if is_echo else answer


@cache
def _example_names(prompt: Prompt) -> set[str]:
    """Those of two words or more, which no reply has by chance."""
    found = (name for example in prompt.examples for name in mentions(example))
    return {name for name in found if " " in name and name.replace(" ", "").isalpha()}


class Order(NamedTuple):
    style: str
    excerpt: Excerpt
    part: tuple[int, ...]
    """Tells it from the other orders of its style and excerpt."""
    write: Callable[[Attempt], Awaitable[list[Draft]]]

    @property
    def key(self) -> tuple[object, ...]:
        return self.style, self.excerpt.input_hash, self.part

    def sample(self, draft: Draft) -> Sample:
        return Sample(
            **draft._asdict(),
            hash=digest(draft.text),
            tokens=tokens_in(draft.text),
            segment_ids=self.excerpt.segment_ids,
            part=self.part,
            input_hash=self.excerpt.input_hash,
            written_from=(),
            states=(),
            style=self.style,
            failed=not draft.text,
        )

    def failed(self, error: str) -> list[Result]:
        return [self.sample(Draft("summary", "", error))]


Method = Callable[[Ledger, Any], Iterator[Order]]


def recipe(
    method: Method, prompts: tuple[str, ...], options: Options, extract: Step | None = None
) -> Recipe:
    """The recipe that fills a method's orders, after its own `extract` step if it has one."""
    steps: dict[Stage, Step] = {"extract": extract} if extract else {}
    steps["generate"] = partial(generate, method)
    return Recipe(steps, prompts, options, partial(current, method), partial(standing, method))


def generate(method: Method, ledger: Ledger, options: Options) -> Iterator[Job]:
    """An order whose samples have all been rejected is filled again, unless that gave the same."""
    tries = options.tries if isinstance(options, ExcerptOptions) else 1
    texts = Counter((_key(sample), sample.hash) for sample in ledger.samples)
    done = {_key(s) for s in ledger.samples if not s.rejected or texts[_key(s), s.hash] > 1}
    rejections = Counter(_key(sample) for sample in ledger.samples if sample.rejected)
    for order in method(ledger, options):
        if order.key not in done:
            first = rejections[order.key] * tries
            yield guarded(partial(_fill, order, range(first, first + tries)), order.failed)


def current(method: Method, ledger: Ledger, options: Options) -> list[Sample]:
    """The samples of today's orders, each text once."""
    ranks = {order.key: rank for rank, order in enumerate(method(ledger, options))}
    ordered = [sample for sample in ledger.samples if _key(sample) in ranks]
    ordered.sort(key=lambda sample: (ranks[_key(sample)], sample.id), reverse=True)
    return list({sample.hash: sample for sample in usable_among(ordered, ledger)}.values())


def standing(method: Method, ledger: Ledger, options: Options) -> list[Sample]:
    """The samples of today's orders, and those whose excerpt is as it was."""
    keys, hashes = {order.key for order in method(ledger, options)}, InputHashes(ledger)
    return [sample for sample in ledger.samples if _key(sample) in keys or hashes.holds(sample)]


def _key(sample: Sample) -> tuple[object, ...]:
    return sample.style, sample.input_hash, sample.part


async def _fill(order: Order, tries: range, session: ModelSession) -> list[Result]:
    """If every try fails, the last is stored as a dropped sample, so that the order is done."""
    drops: list[Draft] = []
    for attempt in tries:
        drafts = await order.write(Attempt(session, order, attempt))
        drops += [draft for draft in drafts if draft.dropped]
        if kept := [draft for draft in drafts if not draft.dropped]:
            break
    else:
        kept = [drops.pop()]
    return [*map(order.sample, kept), *(Drop(str(draft.dropped)) for draft in drops)]
