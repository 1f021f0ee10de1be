"""The settings of a recipe, from `[recipes.NAME]` in afcs.toml."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=20)]
PassageFormat = Literal["summary", "rewrite", "continuation"]


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/settings.md says what each one does."""

    threshold: Share = 0.5
    realizations: Count = 1
    tries: Count = 3
    passages: dict[PassageFormat, Annotated[float, Meta(ge=0)]] = field(
        default_factory=lambda: {"summary": 0.4, "rewrite": 0.35, "continuation": 0.25}
    )
    question_share: Share = 0.3
    cell_question_share: Share = 0.08
