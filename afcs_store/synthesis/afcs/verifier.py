"""Whether a premise supports a claim, asked of an NLI model or of the generating model."""

import re
from collections import Counter
from typing import NamedTuple

from afcs_store.synthesis.records import Status
from afcs_store.synthesis.session import ModelSession

MAX_PREMISE = 3000
_VERDICTS = ("yes", "no", "unknown")


class Judgement(NamedTuple):
    status: Status
    score: float | None
    """The probability of support; `None` where the verifier gave no usable reply."""


async def judge(session: ModelSession, premise: str, claim: str, threshold: float) -> Judgement:
    premise = premise[-MAX_PREMISE:]
    if scores := await session.entail(premise, claim):
        yes, no = scores.entails, scores.contradicts
    elif odds := await _ask(session, premise, claim, 1) or await _ask(session, premise, claim, 256):
        yes, no = odds["yes"] / odds.total(), odds["no"] / odds.total()
    else:
        return Judgement("not_found", None)
    if yes >= threshold:
        return Judgement("supported", yes)
    return Judgement("unsupported" if no > 1 - yes - no else "not_found", yes)


async def _ask(session: ModelSession, premise: str, claim: str, max_tokens: int) -> Counter[str]:
    """The weight of each verdict in millionths. More than one token lets a model think first."""
    values: dict[str, object] = {"premise": premise, "claim": claim}
    answer = await session.ask("verify", values, max_tokens=max_tokens, probabilities=True)
    word = re.sub(r"^\W+|\W.*", "", answer.text.lower(), flags=re.DOTALL)
    if word not in _VERDICTS:
        return Counter()
    odds: Counter[str] = Counter()
    for token, probability in answer.first_token.items():
        if (verdict := token.strip().lower()) in _VERDICTS:
            odds[verdict] += round(probability * 1e6)
    return odds if max_tokens == 1 and odds[word] else Counter([word])
