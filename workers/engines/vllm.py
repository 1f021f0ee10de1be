"""The `vllm` engine: vLLM's own scheduler, started and stopped by this process."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import count
from typing import Any

from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.synthesis.model import CallError, EngineError, Reply, Request
from afcs_store.web import one_line
from afcs_store.workers.engines import gpus
from afcs_store.workers.engines.chat import ChatTemplate
from afcs_store.workers.engines.contract import (
    CONTEXT,
    FIRST_TOKENS,
    check_fit,
    token_probabilities,
)
from afcs_store.workers.engines.orphans import no_orphans

# vLLM reads these as it is imported.
os.environ["VLLM_NO_USAGE_STATS"] = "1"
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
# A fork would copy this process's locks and database connections.
os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")

from vllm import AsyncEngineArgs, SamplingParams
from vllm.exceptions import VLLMError
from vllm.inputs import tokens_input
from vllm.platforms import current_platform
from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams
from vllm.usage.usage_lib import UsageContext
from vllm.v1.engine.async_llm import AsyncLLM

DEFAULT_OPTIONS = {
    "enable_prefix_caching": True,
    "disable_log_stats": True,
    "use_tqdm_on_load": False,
}
# On a CPU, vLLM 0.32 dies when it splits the prompt of a request that has a seed.
CPU_OPTIONS = {"enable_chunked_prefill": False}

log = logging.getLogger(__name__)


class VllmEngine:
    def __init__(self, name: str, llm: Any) -> None:
        config = llm.vllm_config
        slots = config.scheduler_config.max_num_seqs * config.parallel_config.data_parallel_size
        self.name = name
        self.concurrency: int = slots * 3 // 2  # so that a freed slot never waits
        self._llm = llm
        self._template = ChatTemplate(name, llm.get_tokenizer())
        self._ids = map(str, count())

    async def complete(self, request: Request) -> Reply:
        prompt = self._template.encode(request)
        check_fit(request, len(prompt), self._llm.model_config.max_model_len)
        try:
            results = self._llm.generate(tokens_input(prompt), _sampling(request), next(self._ids))
            (output,) = [result async for result in results][-1].outputs
        except (VLLMError, ValueError) as error:
            if self._llm.errored:
                raise EngineError(
                    f"vLLM has stopped running {self.name}. Its log, above, has the cause."
                ) from error
            raise CallError(f"vLLM refused a call: {error.__cause__ or error}") from error
        if output.finish_reason not in ("stop", "length", "repetition"):
            raise CallError(f"vLLM ended a call with {output.finish_reason!r}. See its log.")
        candidates = output.logprobs[0].values() if output.logprobs else ()
        return Reply(
            text=output.text,
            cut_off=output.finish_reason != "stop",
            prompt_tokens=len(prompt),
            output_tokens=len(output.token_ids),
            first_token=token_probabilities((c.decoded_token, c.logprob) for c in candidates),
        )


@asynccontextmanager
async def open_engine(model: str, settings: Settings) -> AsyncIterator[VllmEngine]:
    cards = gpus.find_gpus()
    options = await asyncio.to_thread(gpus.fitted, model, settings.engine_options, cards)
    if (taken := gpus.group_size(options)) <= len(cards) // 2:
        log.warning("This engine uses %d of %d GPUs. `afcs work` uses all.", taken, len(cards))
    async with no_orphans():
        llm = await asyncio.to_thread(_start, model, options)
        try:
            yield VllmEngine(model, llm)
        finally:
            llm.shutdown(timeout=15)  # with none, it kills its processes and does not wait for them


def _start(model: str, options: dict[str, Any]) -> Any:
    if unknown := options.keys() - (AsyncEngineArgs.__dataclass_fields__.keys() - {"model"}):
        raise UsageError(
            f"Bad engine_options for the vllm engine: {', '.join(sorted(unknown))}. "
            "It takes vLLM's engine arguments, written with underscores, apart from model."
        )
    defaults = DEFAULT_OPTIONS | (CPU_OPTIONS if current_platform.is_cpu() else {})
    options = defaults | options | {"model": model}
    try:
        with _stdout_to_stderr():
            if "max_model_len" not in options:
                limit = AsyncEngineArgs(**options).create_model_config().max_model_len
                options["max_model_len"] = min(limit, CONTEXT)
            # Only with a usage context does vLLM size its batches for the card.
            arguments = AsyncEngineArgs(**options)
            return AsyncLLM.from_engine_args(arguments, usage_context=UsageContext.LLM_CLASS)
    except Exception as error:  # It comes from the hub, pydantic, torch or a dead child.
        raise EngineError(
            f"vLLM cannot start {model}: {one_line(error)} "
            "Check its name, engine_options, and that it fits in memory."
        ) from error


def _sampling(request: Request) -> Any:
    schema = request.schema
    return SamplingParams(
        max_tokens=request.max_tokens,
        temperature=request.temperature,
        top_p=request.top_p,
        seed=request.seed,
        stop=list(request.stop),
        logprobs=FIRST_TOKENS if request.probabilities else None,
        structured_outputs=None if schema is None else StructuredOutputsParams(json=schema),
        output_kind=RequestOutputKind.FINAL_ONLY,
    )


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Processes started in this block keep the redirection, so they never print among results."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
