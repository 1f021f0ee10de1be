"""The settings of a recipe, from `[recipes.NAME]` in afcs.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=20)]
Cap = Annotated[int, Meta(ge=0, le=10_000)]
PassageFormat = Literal["summary", "rewrite", "continuation"]
Extractor = Literal["own", "generic", "triples"]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are those of `afcs`. Other recipes change a few, and take only some."""

    threshold: Share = 0.7
    """The score from which a fact is `supported`."""
    passage_threshold: Share = 0.98
    """The score that a sentence of a passage needs, where the verifier reads it."""
    realizations: Count = 1
    """How many different passages should state each fact, or be written from each excerpt."""
    tries: Count = 4
    """How often a passage is asked for before a fact or an excerpt is left uncovered."""
    passages: dict[PassageFormat, Annotated[float, Meta(ge=0)]] = field(
        default_factory=lambda: {"summary": 0.4, "rewrite": 0.35, "continuation": 0.25}
    )
    """Weights of the formats, among those that suit the facts. Empty means questions only."""
    question_share: Share = 0.3
    """The share of facts read from sentences that are given a question."""
    cell_question_share: Share = 0.08
    """The same for facts from cells, fields and short items."""
    expansion: Annotated[float, Meta(gt=0)] | None = None
    """Generation stops for a document once its samples are this many times as long as it is."""

    verify: bool = True
    """Whether facts are verified. If not, every extracted fact counts as `supported`."""
    extractor: Extractor = "own"
    """`generic` reads all content with one prompt, and `triples` takes only plain triples."""
    questions: Count | None = None
    """How many questions to write for each fact that gets any. Unset, the method decides."""
    fact_share: Share = 1.0
    """The share of supported facts that samples are written from."""

    excerpt_tokens: Annotated[int, Meta(ge=20, le=100_000)] | None = None
    """The most source text in one call of a recipe without facts. Unset, the method decides."""
    styles: Annotated[list[str], Meta(min_length=1)] | None = None
    """The prompts that `wrap` or `nemotron-cc` gives each excerpt to. Unset, all of its own."""
    pairs: Cap = 30
    """The most pairs of entities that `entigraph` writes about in one excerpt."""
    triples: Cap = 10
    """The same for triples of entities."""
    hops: Annotated[int, Meta(ge=1, le=2)] = 1
    """How many paragraphs a path of `sog` adds to the one that it starts from."""
    paths: Count = 1
    """How many paths of `sog` start from each paragraph."""

    like: str | None = None
    """For a recipe of your own, the built-in one whose method it uses."""
    facts_from: str | None = None
    """For a recipe of your own, a built-in one whose facts it writes from."""
    prompts: dict[str, str] = {}
    """For a recipe of your own, a file for each prompt that it replaces or adds."""
