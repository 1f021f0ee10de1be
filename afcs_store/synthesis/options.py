"""The settings that recipes share, from `[recipes.NAME]` in afcs.toml. Each recipe adds its own."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=20)]
PassageFormat = Literal["summary", "rewrite", "continuation"]
Extractor = Literal["own", "generic", "triples"]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    expansion: Annotated[float, Meta(gt=0)] | None = None
    """Generation stops for a document once its samples are this many times as long as it is."""
    like: str | None = None
    """For a recipe of your own, the built-in one whose method it uses."""
    facts_from: str | None = None
    """For a recipe of your own, a built-in one whose facts it writes from."""
    prompts: dict[str, str] = {}
    """For a recipe of your own, a file for each prompt that it replaces or adds."""


class FactOptions(Options, frozen=True, kw_only=True):
    threshold: Share = 0.7
    """The score from which a fact is `supported`."""
    realizations: Count = 1
    """How often each fact gets all its samples, each time in other words and another order."""
    tries: Count = 2
    """How often a fact's question is asked for before it goes without."""
    passages: dict[PassageFormat, Annotated[float, Meta(ge=0)]] = field(
        default_factory=lambda: {"summary": 0.4, "rewrite": 0.35, "continuation": 0.25}
    )
    """Weights of the formats that the model writes passages in. Empty means questions only."""
    question_share: Share = 1.0
    """The share of facts from prose that are given a question."""
    cell_question_share: Share = 1.0
    """The same for facts from tables, infoboxes and lists."""
    verify: bool = True
    """Whether facts are verified. If not, every extracted fact counts as `supported`."""
    extractor: Extractor = "own"
    """`generic` reads all content with one prompt, and `triples` takes only plain triples."""
    questions: Count | None = None
    """How many questions to write for each fact that gets any. Unset, the method decides."""
    fact_share: Share = 1.0
    """The share of supported facts that samples are written from."""

    def asks_about(self, fact: Fact, place: Place) -> bool:
        """Drawn by the fact's own hash, which no edit elsewhere changes."""
        share = self.question_share if place.unit.is_prose else self.cell_question_share
        return fact.dedup_key % 1000 < share * 1000


class ExcerptOptions(Options, frozen=True, kw_only=True):
    tries: Count = 2
    """How often a reply is asked for before an excerpt is left without a sample."""
    excerpt_tokens: Annotated[int, Meta(ge=20, le=100_000)] | None = None
    """The most source text in one call. Unset, the method decides."""
