"""The counts behind `afcs status`."""

from msgspec import Struct

from afcs_store.db.driver import Connection, column, run
from afcs_store.synthesis.records import STAGES


class StageStatus(Struct, frozen=True):
    stage: str
    pending: int
    running: int
    failed: int


class Usage(Struct, frozen=True):
    recipe: str
    stage: str
    model: str
    calls: int
    prompt_tokens: int
    output_tokens: int


class Reason(Struct, frozen=True):
    stage: str
    reason: str
    count: int


class Status(Struct, frozen=True, kw_only=True):
    documents: int
    facts: dict[str, int]
    """By status."""
    covered: int
    """The supported facts that a sample states."""
    samples: dict[str, int]
    """By format."""
    tasks: list[StageStatus]
    usage: list[Usage]
    drops: list[Reason]
    failures: list[Reason]
    """Of tasks, and of segments and facts that the model gave no usable reply for."""


_TASKS = """
    SELECT stage, count(*) FILTER (WHERE state = 'pending'),
           count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'failed')
    FROM afcs.tasks GROUP BY stage, priority ORDER BY priority DESC
"""
_USAGE = """
    SELECT * FROM public.usage ORDER BY recipe, array_position(%(stages)s::text[], stage), model
"""
_DROPS = """
    SELECT stage, reason, sum(count)::bigint FROM afcs.drops GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
"""
_FAILURES = """
    SELECT stage, error, count(*) FROM (
        SELECT stage, error FROM public.failures
        UNION ALL SELECT stage, error FROM afcs.tasks WHERE state = 'failed'
    ) failed GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
"""


def count_failures(connection: Connection, document_ids: list[int], recipes: list[str]) -> int:
    """The segments and facts of these documents that are still without a usable reply."""
    sql = """
        SELECT count(*) FROM public.failures
        WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
    """
    return int(column(connection, sql, ids=document_ids, recipes=recipes)[0])


def status(connection: Connection) -> Status:
    def counts(sql: str) -> dict[str, int]:
        return dict(run(connection, f"{sql} GROUP BY 1 ORDER BY 1"))

    return Status(
        documents=run(connection, "SELECT count(*) FROM public.documents")[0][0],
        facts=counts("SELECT status, count(*) FROM public.facts"),
        covered=run(connection, "SELECT count(DISTINCT fact_id) FROM afcs.sample_facts")[0][0],
        samples=counts("SELECT format, count(*) FROM public.samples"),
        tasks=[StageStatus(*row) for row in run(connection, _TASKS)],
        usage=[Usage(*row) for row in run(connection, _USAGE, stages=list(STAGES))],
        drops=[Reason(*row) for row in run(connection, _DROPS)],
        failures=[Reason(*row) for row in run(connection, _FAILURES)],
    )
