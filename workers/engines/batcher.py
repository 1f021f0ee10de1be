"""Hand calls from the event loop to the one thread that runs torch."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from afcs_store.synthesis.model import EngineError

Question = TypeVar("Question")
Answer = TypeVar("Answer")

# Each step uses every core, so models take turns. Two at once would slow both by far more.
_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="afcs-compute")


async def compute(work: Callable[[], Answer]) -> Answer:
    return await asyncio.wrap_future(_THREAD.submit(work))


@dataclass(frozen=True, eq=False)
class Call(Generic[Question, Answer]):
    """A question whose caller can give up at any moment."""

    question: Question
    future: Future[Answer] = field(default_factory=Future)

    @property
    def is_over(self) -> bool:
        return self.future.done()

    def answer(self, answer: Answer) -> None:
        with suppress(InvalidStateError):
            self.future.set_result(answer)

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)


Step = Callable[[list[Call[Question, Answer]]], bool]
"""Takes the new calls, does a little work, and says whether any is left."""


class Batcher(Generic[Question, Answer]):
    """Runs a step on the compute thread, again and again while there is work."""

    def __init__(self, model: str, step: Step[Question, Answer]) -> None:
        self._model = model
        self._step = step
        self._new: list[Call[Question, Answer]] = []
        self._open: set[Call[Question, Answer]] = set()
        self._arrived = asyncio.Event()
        self._error: EngineError | None = None

    async def ask(self, question: Question) -> Answer:
        if self._error:
            raise self._error
        call: Call[Question, Answer] = Call(question)
        self._new.append(call)
        self._open.add(call)
        self._arrived.set()
        try:
            return await asyncio.wrap_future(call.future)
        finally:
            self._open.discard(call)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            task.cancel()
            self._stop(EngineError(f"{self._model} has been closed."))
            await asyncio.wait([task])

    async def _run(self) -> None:
        try:
            while await self._arrived.wait():
                self._arrived.clear()
                new, self._new = self._new, []
                if await compute(partial(self._step, new)):
                    self._arrived.set()
        except EngineError as error:
            self._stop(error)
        except Exception as cause:
            failure = EngineError(
                f"{self._model} failed: {cause!r}. If memory ran out, choose a smaller model, "
                "or lower cache_gb in engine_options."
            )
            failure.__cause__ = cause
            self._stop(failure)

    def _stop(self, error: EngineError) -> None:
        self._error = error
        for call in self._open:
            call.fail(error)
