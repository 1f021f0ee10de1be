"""What a worker is told, and what it reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct, ValidationError, convert

from afcs_store.db.core.queue import TaskStage
from afcs_store.errors import UsageError


class WorkOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    drain: bool = True
    """End when no task is pending or running and no ingest is under way."""
    stages: Sequence[TaskStage] = ()
    recipes: Sequence[str] = ()
    concurrency: Annotated[int, Meta(ge=1)] | None = None
    """Calls in flight. By default, as many as keep the engine busy."""
    lease: Annotated[float, Meta(ge=1, le=86_400)] = 60
    max_tokens: Annotated[int, Meta(ge=0)] | None = None
    """Prompt and output tokens together."""
    keep_calls: bool = False
    repin: bool = False
    metrics: str | None = None
    """`[HOST:]PORT` on which to serve Prometheus metrics. Loopback, unless a host is named."""

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        try:
            return convert(given, cls)
        except ValidationError as error:
            raise UsageError(f"Bad option for a worker: {error}. See `afcs work --help`.") from None

    def is_spent(self, report: "WorkReport") -> bool:
        return self.max_tokens is not None and report.tokens >= self.max_tokens


@dataclass
class WorkReport:
    tasks: int = 0
    jobs: int = 0
    jobs_left: int = 0
    """An estimate for the whole store, with the stages that are not yet queued."""
    seconds_left: float | None = None
    """For all the live workers together. `None` until every stage has been timed."""
    busy_seconds: float = 0.0
    """The time spent on jobs, less the part for which the engine had too few of them."""
    facts: int = 0
    samples: int = 0
    embedded: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    in_flight: int = 0
    """Calls that the engine has now."""
    held_tasks: int = 0
    failed_tasks: int = 0
    """In the store, when the worker ended."""
    failures: int = 0
    """What the `failures` view listed then, for this worker's recipes and stages."""
    stopped_by: Literal["budget", "signal"] | None = None

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens


Progress = Callable[[WorkReport], None]
