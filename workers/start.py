"""Starts a worker: checks the pin, opens the models, and stops cleanly on a signal."""

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from afcs_store.errors import AfcsError
from afcs_store.store import Store
from afcs_store.workers.desk import Desk
from afcs_store.workers.loop import Loop
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.setup import Setup

log = logging.getLogger(__name__)


def work(store: Store, progress: Progress | None = None, **options: Any) -> WorkReport:
    """Run a worker until the queue is drained. Keyword arguments are fields of `WorkOptions`."""
    return asyncio.run(work_async(store, progress, **options))


async def work_async(store: Store, progress: Progress | None = None, **given: Any) -> WorkReport:
    """`work` for where an event loop is running already, as in a notebook."""
    options = WorkOptions.of(given)
    setup = await Setup.of(store.settings)
    desk = Desk(store.database, setup, options)
    # Loading a model takes minutes, so first find what would make it needless.
    await desk.check_pins()
    if options.drain and not options.repin and not await desk.has_work():
        return WorkReport(failed_tasks=await desk.count_failed())
    if setup.choice.notice:
        log.warning(setup.choice.notice)
    async with setup.open() as (engine, nli):
        await desk.set_pins()
        loop = Loop(desk, engine, nli, setup.prompts, options, progress)
        try:
            with _on_signal(loop.stop):
                return await loop.run()
        except AfcsError:
            await desk.release_unused_pins()  # or putting the settings right would need --repin
            raise


@contextmanager
def _on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """Only the main thread gets signals. The handlers that it had are put back."""
    events = asyncio.get_running_loop()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.getsignal(number))
                events.add_signal_handler(number, stop)
                stack.callback(events.remove_signal_handler, number)
        yield
