"""Whether a source supports claims, asked of the generating model or of an NLI model."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from math import ceil
from typing import NamedTuple, TypeVar

from afcs_store.synthesis.afcs.lines import numbered
from afcs_store.synthesis.model import PromptTooLongError, UnusableReplyError
from afcs_store.synthesis.records import Status
from afcs_store.synthesis.session import ModelSession, together

CLAIMS_PER_CALL = 30
THINKING_TOKENS = 256

_STATUSES: dict[str, Status] = {
    "yes": "supported",
    "no": "unsupported",
    "unknown": "not_found",
    "vague": "not_found",
}

Item = TypeVar("Item")


class Claim(NamedTuple):
    text: str
    premise: str = ""
    """The least text that can support it, for an NLI model, which reads one pair at a time."""
    parts: Sequence[str] = ()
    """What an NLI model reads in place of `text`. Each part must be supported."""


class Judgement(NamedTuple):
    status: Status
    score: float
    """The probability of support, or 1 or 0 where the verifier gives none."""
    reason: str | None = None


async def in_batches(
    items: Sequence[Item], judge: Callable[[Sequence[Item]], Awaitable[list[Judgement]]]
) -> list[Judgement]:
    """Judge as many items at a time as a call takes, or fewer where their source is too long."""

    async def some(batch: Sequence[Item]) -> list[Judgement]:
        try:
            return await judge(batch)
        except PromptTooLongError:
            if len(batch) == 1:
                raise
            return await some(batch[: len(batch) // 2]) + await some(batch[len(batch) // 2 :])

    calls = ceil(len(items) / CLAIMS_PER_CALL)
    batches = (items[n * len(items) // calls : (n + 1) * len(items) // calls] for n in range(calls))
    return [judgement for batch in await together(map(some, batches)) for judgement in batch]


async def judge_all(
    session: ModelSession, source: str, claims: Sequence[Claim], threshold: float
) -> list[Judgement]:
    """Raises `CallError` where the verifier gives no usable reply."""
    if session.uses_nli:
        return await together(_entailed(session, claim, threshold) for claim in claims)
    return await _ask_together(session, source, [claim.text for claim in claims], threshold)


async def judge(session: ModelSession, premise: str, claim: str, threshold: float) -> Judgement:
    return (await judge_all(session, premise, [Claim(claim, premise)], threshold))[0]


async def _entailed(session: ModelSession, claim: Claim, threshold: float) -> Judgement:
    parts = claim.parts or [claim.text]
    scores = await together(session.entail(claim.premise, part) for part in parts)
    worst = min(scores, key=lambda score: score.entails)
    if worst.entails >= threshold:
        return Judgement("supported", worst.entails)
    is_contradicted = worst.contradicts > 1 - worst.entails - worst.contradicts
    return Judgement("unsupported" if is_contradicted else "not_found", worst.entails)


async def _ask_together(
    session: ModelSession, source: str, claims: list[str], threshold: float
) -> list[Judgement]:
    """A claim that the reply leaves out is asked about alone."""
    found: dict[int, Judgement] = {}
    if len(claims) > 1:
        values: dict[str, object] = {"source": source, "claims": claims}
        answer = await session.ask("verify", values, max_tokens=16 + 8 * len(claims))
        words = ((index, _verdict(line)) for index, line in numbered(answer, len(claims)))
        found = {index: _judgement(Counter([word]), threshold) for index, word in words if word}
    missing = [index for index in range(len(claims)) if index not in found]
    alone = await together(_ask_alone(session, source, claims[at], threshold) for at in missing)
    found.update(zip(missing, alone, strict=True))
    return [found[index] for index in range(len(claims))]


async def _ask_alone(session: ModelSession, source: str, claim: str, threshold: float) -> Judgement:
    """One token is enough, and has a probability, unless the model thinks first."""
    values: dict[str, object] = {"source": source, "claims": [claim]}
    for most in (1, THINKING_TOKENS):
        answer = await session.ask("verify", values, max_tokens=most, probabilities=most == 1)
        odds: Counter[str] = Counter()
        for token, probability in answer.first_token.items():
            if verdict := _verdict(token):
                odds[verdict] += round(probability * 1e6)
        if word := _verdict(answer.text):
            return _judgement(odds if odds[word] else Counter([word]), threshold)
    raise UnusableReplyError(
        f"no usable reply: {answer.text[:80]!r}" if answer.text else "empty reply"
    )


def _verdict(text: str) -> str | None:
    word = re.sub(r"^[\W\d]+|\W.*", "", text.lower(), flags=re.DOTALL)
    return word if word in _STATUSES else None


def _judgement(odds: Counter[str], threshold: float) -> Judgement:
    score = odds["yes"] / odds.total()
    if odds["yes"] and score >= threshold:
        return Judgement("supported", score)
    word = max(("unknown", "no", "vague"), key=odds.__getitem__)
    return Judgement(_STATUSES[word], score, "makes no sense alone" if word == "vague" else None)
