"""Rephrasing: each excerpt goes to one prompt a style. Most recipes here are a table of styles."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from afcs_store.synthesis.baselines import cleanup
from afcs_store.synthesis.baselines.excerpts import cut
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order, recipe
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.options import Count, ExcerptOptions
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Format
from afcs_store.synthesis.session import Answer

Reader = Callable[[Format, Answer, Attempt], Awaitable[list[Draft]]]

SPARE_TOKENS = 200
"""A reply may be twice as long as its excerpt and this much more. Beyond that it only loops."""


class StyleOptions(ExcerptOptions, frozen=True, kw_only=True):
    realizations: Count = 1
    """How many samples are written from each excerpt in each style."""


class ChosenStyles(StyleOptions, frozen=True, kw_only=True):
    styles: Annotated[list[str], Meta(min_length=1)] | None = None
    """The prompts that each excerpt is given to. Unset, all of the recipe's own."""


async def as_prose(format: Format, answer: Answer, attempt: Attempt) -> list[Draft]:
    return [
        cleanup.drafted(format, cleanup.prose(answer, attempt.session.language), answer, attempt)
    ]


class Style(NamedTuple):
    format: Format
    tokens_in: int
    tokens_out: int
    decoding: dict[str, Any]
    read: Reader = as_prose
    least_tokens: int = 0
    """A shorter excerpt is passed over."""
    by_unit: bool = False
    """Whether an excerpt ends with its paragraph, list or table."""


def orders(styles: Mapping[str, Style], ledger: Ledger, options: StyleOptions) -> Iterator[Order]:
    """`styles` are by the name of their prompt. One of the user's own is treated as the first."""
    written = grouped(ledger.samples, lambda sample: sample.style)
    chosen = options.styles if isinstance(options, ChosenStyles) else None
    for name in chosen or styles:
        style = styles.get(name) or next(iter(styles.values()))
        if most := options.excerpt_tokens:
            style = style._replace(tokens_in=most, tokens_out=max(style.tokens_out, most))
        for excerpt in cut(ledger, style.tokens_in, written[name], by_unit=style.by_unit):
            if excerpt.tokens >= style.least_tokens:
                for count in range(options.realizations):
                    yield Order(name, excerpt, (count,), partial(_write, style))


async def _write(style: Style, attempt: Attempt) -> list[Draft]:
    most = min(style.tokens_out, SPARE_TOKENS + 2 * attempt.order.excerpt.tokens)
    answer = await attempt.ask(attempt.order.style, most, style.decoding)
    return await style.read(style.format, answer, attempt)


def in_styles(styles: Mapping[str, Style], options: StyleOptions, *more_prompts: str) -> Recipe:
    return recipe(partial(orders, styles), (*styles, *more_prompts), options)
