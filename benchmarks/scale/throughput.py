"""Drain a store's queue with the stand-in model, and time all but the jobs themselves.

The processes take turns together: all claim, all run their jobs, all commit. The clock runs from
the start of a turn until the slowest process has finished it, and stands still during the jobs.
"""

import asyncio
import gc
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain, takewhile
from multiprocessing import Manager
from threading import Barrier
from typing import NamedTuple
from uuid import uuid4

import msgspec
import psutil

from afcs_store.cli import GC_THRESHOLD
from afcs_store.db.connection import create_engine
from afcs_store.db.core import ledgers, pins, queue
from afcs_store.db.driver import Connection, column
from afcs_store.db.write import results
from afcs_store.synthesis.model import Reply, Request
from afcs_store.synthesis.recipes.registry import DEFAULT, recipe_named
from afcs_store.synthesis.records import STAGES
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.synthesis.templates import load_prompts
from tests import standin
from tests.standin.replies import reply_to

SCOPE = queue.Scope(list(STAGES), [DEFAULT])
LEASE = 3600
# As for a worker whose engine has 256 slots.
JOBS_PER_CLAIM = 256
TASKS_PER_COMMIT = 32
CLAIMS_PER_TURN = 16

Assignment = tuple[queue.Claim, list[Job]]


class Spent(NamedTuple):
    seconds: float
    worker_cpu: float
    server_cpu: float
    """Of the sessions' own server processes, which must be on this machine."""


class Standin:
    """The stand-in model, without its server."""

    name = standin.MODEL

    async def complete(self, request: Request) -> Reply:
        messages = msgspec.to_builtins(request.messages)
        text = reply_to(messages)
        for stop in request.stop:
            text = text.partition(stop)[0]
        return Reply(
            text=text,
            cut_off=False,
            prompt_tokens=sum(standin.count_tokens(each["content"]) for each in messages),
            output_tokens=standin.count_tokens(text),
        )


class Clock:
    def __init__(self, connection: Connection, barrier: Barrier) -> None:
        with connection.begin():
            self._server = psutil.Process(column(connection, "SELECT pg_backend_pid()")[0])
        self._barrier = barrier
        self.spent = Spent(0, 0, 0)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._barrier.wait()
        before = self._now()
        yield
        self._barrier.wait()
        readings = zip(self.spent, before, self._now(), strict=True)
        self.spent = Spent(*(spent + end - start for spent, start, end in readings))

    def _now(self) -> Spent:
        return Spent(time.perf_counter(), time.process_time(), sum(self._server.cpu_times()[:2]))


def drain(url: str, processes: int = min(2, os.cpu_count() or 1)) -> Spent:
    with Manager() as manager, ProcessPoolExecutor(processes) as pool:
        barrier = manager.Barrier(processes)
        futures = [pool.submit(work, url, barrier) for _ in range(processes)]
        for future in futures:  # so that one's error does not leave the others waiting
            future.add_done_callback(lambda done: done.exception() and barrier.abort())
        seconds, worker_cpu, server_cpu = zip(*(each.result() for each in futures), strict=True)
    return Spent(max(seconds), sum(worker_cpu), sum(server_cpu))


def work(url: str, barrier: Barrier) -> Spent:
    gc.set_threshold(GC_THRESHOLD)  # as every command does
    worker = uuid4()
    with create_engine(url).connect() as connection:
        clock, pin_id = Clock(connection, barrier), _pin(connection)
        while _has_work(connection):
            with clock.turn():
                claims = takewhile(bool, (claim(connection) for _ in range(CLAIMS_PER_TURN)))
                claimed = list(chain.from_iterable(claims))
            outcomes = asyncio.run(run_jobs(claimed, pin_id))
            with clock.turn():
                for start in range(0, len(outcomes), TASKS_PER_COMMIT):
                    with connection.begin():
                        batch = outcomes[start : start + TASKS_PER_COMMIT]
                        results.commit(connection, worker, batch)
    return clock.spent


def claim(connection: Connection) -> list[Assignment]:
    """What a worker does to get its jobs."""
    with connection.begin():
        claims = queue.claim(connection, SCOPE, JOBS_PER_CLAIM, LEASE)
        pins.current(connection)
    with connection.begin():
        return assign(connection, claims)


def assign(connection: Connection, claims: list[queue.Claim]) -> list[Assignment]:
    loaded = ledgers.load(connection, {each.document_id for each in claims}) if claims else {}
    recipe = recipe_named(DEFAULT)
    due = (recipe.due(loaded[each.document_id, each.recipe]) for each in claims)
    return [(each, jobs[1] if jobs else []) for each, jobs in zip(claims, due, strict=True)]


async def run_jobs(claimed: list[Assignment], pin_id: int) -> list[results.Outcome]:
    prompts, outcomes = load_prompts(None), []
    for each, jobs in claimed:
        session = ModelSession(Standin(), prompts)
        made = [result for job in jobs for result in await job(session)]
        outcomes.append(results.Outcome(each, pin_id, made, session.usage))
    return outcomes


def _pin(connection: Connection) -> int:
    recipe, prompts = recipe_named(DEFAULT), load_prompts(None)
    versions = {name: prompts[name].version for name in recipe.prompts}
    options = msgspec.to_builtins(recipe.options)
    with connection.begin():
        pin = pins.Pin(DEFAULT, standin.MODEL, standin.MODEL, versions, options)
        return pins.hold(connection, pin, replace=True)


def _has_work(connection: Connection) -> bool:
    with connection.begin():
        return queue.has_work(connection, SCOPE)
