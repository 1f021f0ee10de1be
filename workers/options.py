"""What a worker is told, and what it reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from afcs_store.synthesis.records import Stage


class WorkOptions(Struct, frozen=True, kw_only=True):
    drain: bool = True
    """End when no task is pending or running and no ingest is under way."""
    stages: Sequence[Stage] = ()
    recipes: Sequence[str] = ()
    concurrency: int | None = None
    """Calls in flight. By default, as many as keep the engine busy."""
    lease: float = 60
    max_tokens: int | None = None
    """Prompt and output tokens together."""
    keep_calls: bool = False
    repin: bool = False


@dataclass
class WorkReport:
    tasks: int = 0
    jobs: int = 0
    jobs_left: int = 0
    """An estimate for the whole store, with the stages that are not yet queued."""
    facts: int = 0
    samples: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    failed_tasks: int = 0
    """In the store, when the worker ended."""
    failures: int = 0
    """Segments and facts for which the model gave this worker no usable reply."""
    stopped_by: Literal["budget", "signal"] | None = None


Progress = Callable[[WorkReport], None]
