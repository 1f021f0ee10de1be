"""Verification as published: the generating model writes a JSON verdict for each fact."""

import re
from collections.abc import Iterator
from functools import partial

from afcs_store.synthesis.failures import verifying
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import UnusableReplyError
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.paper.chunks import shown
from afcs_store.synthesis.paper.replies import TEXT, one_of, record
from afcs_store.synthesis.records import Fact, Result, Status, Verdict
from afcs_store.synthesis.session import Job, ModelSession

_STATUSES: dict[str, Status] = {
    "SUPPORTED": "supported",
    "UNSUPPORTED": "unsupported",
    "NOT_FOUND": "not_found",
}
_SCHEMA = {
    "anyOf": [
        record(verdict=one_of("SUPPORTED"), normalized_value=TEXT),
        record(verdict=one_of("UNSUPPORTED"), reason=TEXT),
        record(verdict=one_of("NOT_FOUND")),
    ]
}
# The verdict comes first, so a reply that is cut off in its reason still counts.
_VERDICT = re.compile(rf'"verdict"\s*:\s*"({"|".join(_STATUSES)})"')


def verify(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    for fact in ledger.facts.values():
        if fact.status == "pending":
            yield verifying([fact], ledger, partial(_verify_fact, fact, ledger.place(fact)))


async def _verify_fact(fact: Fact, place: Place, session: ModelSession) -> list[Result]:
    values: dict[str, object] = {
        "topic": place.topic,
        "context": " ".join((*place.context.before, shown([place]))),
        "fact": fact,
        "span": place.segment.text[fact.start : fact.end],
    }
    budget = 80 + min(len(fact.value) // 2, 200)
    answer = await session.ask("paper_verify", values, max_tokens=budget, schema=_SCHEMA)
    verdict = partial(Verdict, fact_id=fact.id, context=place.context_hash)
    if not (found := _VERDICT.search(answer.text)):
        raise UnusableReplyError(f"no usable reply: {answer.text[:80]!r}")
    status = _STATUSES[found[1]]
    return [verdict(status=status, score=float(status == "supported"))]
