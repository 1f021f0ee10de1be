"""The strict coverage judge: whether a recipe's text states a fact outright."""

import re
from collections.abc import Sequence

from msgspec import Struct

from afcs_store.evaluation.matching import words
from afcs_store.evaluation.rates import Agreement, Rate
from afcs_store.synthesis.session import ModelSession

MAX_TEXT = 3000
"""Characters that the judge reads for one fact."""
TRUSTED_ACCURACY = 0.8

_SCHEMA = {
    "type": "object",
    "properties": {"covered": {"type": "boolean"}},
    "required": ["covered"],
    "additionalProperties": False,
}
_COVERED = re.compile(r'"covered"\s*:\s*(true|false)', re.IGNORECASE)


class Case(Struct, frozen=True):
    """A fact, and the text that may state it."""

    text: str
    statement: str
    evidence: str = ""
    topic: str = ""


class JudgeReport(Struct, frozen=True, kw_only=True):
    model: str
    check: Agreement
    """With the labelled pairs."""
    facts_of: str
    covered: dict[str, Rate]
    """By the recipe whose text was judged."""
    no_reply: int
    """Counted as not covered."""

    @property
    def is_trusted(self) -> bool:
        accuracy = self.check.balanced_accuracy
        return accuracy is not None and accuracy.share >= TRUSTED_ACCURACY


def excerpt(samples: Sequence[str], statement: str) -> str:
    """A document's samples, those with most of the fact's words first, as far as they fit."""
    said = set(words(statement))
    ranked = sorted(samples, key=lambda text: (-len(said.intersection(words(text))), text))
    text = "\n\n".join(ranked)
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT].rsplit("\n\n", 1)[0]


async def is_covered(session: ModelSession, case: Case) -> bool | None:
    """`None` where the model gave no usable reply."""
    if not case.text:
        return False
    answer = await session.ask("judge", {"case": case}, max_tokens=256, schema=_SCHEMA)
    verdict = _COVERED.search(answer.text)
    return verdict[1].lower() == "true" if verdict else None
