import asyncio
import signal
import threading

import pytest

from afcs_store.workers import work
from afcs_store.workers.blocking import run_blocking
from tests.stores import biography


def test_work_runs_where_an_event_loop_is_running_already(store, put):
    async def cell():
        return work(store)

    put(biography(1), drain=False)
    assert asyncio.run(cell()).facts > 0


def test_interrupting_a_notebook_cancels_the_work_and_waits_for_its_end():
    ends = []

    async def endless():
        try:
            await asyncio.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.05)
            ends.append("handed back")

    async def cell():
        with pytest.raises(KeyboardInterrupt):
            run_blocking(endless())

    kernel = asyncio.new_event_loop()
    kernel.run_until_complete(cell())
    kernel.close()
    assert ends == ["handed back"]
