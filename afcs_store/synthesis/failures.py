"""A job whose call fails keeps nothing but the failure, so `afcs retry` runs all of it again."""

from collections.abc import Callable, Sequence

from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import CallError, UnusableReplyError
from afcs_store.synthesis.records import Extraction, Fact, Result, Verdict
from afcs_store.synthesis.session import Job, ModelSession, storable


def guarded(job: Job, failed: Callable[[str], list[Result]]) -> Job:
    """`failed` makes the records of the failure from its message."""

    async def run(session: ModelSession) -> list[Result]:
        try:
            return await job(session)
        except CallError as error:
            return failed(message(error))

    return run


def message(error: CallError) -> str:
    text = storable(str(error))
    return text if isinstance(error, UnusableReplyError) else f"call failed: {text}"


def extracting(places: Sequence[Place], ledger: Ledger, job: Job) -> Job:
    return guarded(job, lambda why: [Extraction(p.id, ledger.next_reading(p), why) for p in places])


def verifying(facts: Sequence[Fact], ledger: Ledger, job: Job) -> Job:
    def failed(error: str) -> list[Result]:
        contexts = ((fact.id, ledger.place(fact).context_hash) for fact in facts)
        return [
            Verdict(fact_id=id, context=context, status="not_found", reason=error, failed=True)
            for id, context in contexts
        ]

    return guarded(job, failed)
