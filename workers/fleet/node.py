"""Workers on all of this machine's GPUs, each in a process of its own."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from afcs_store.errors import AfcsError
from afcs_store.store import Store
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.engines import gpus
from afcs_store.workers.fleet.supervisor import GpuSlot, Supervisor
from afcs_store.workers.fleet.worker import News, Worker, WorkerConfig
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.start import prepare, work

log = logging.getLogger(__name__)


def work_on_node(store: Store, progress: Progress | None = None, **given: Any) -> WorkReport:
    """Like `work`, with a worker for each GPU or group that vLLM takes. The reports are summed."""
    options = WorkOptions.of(given)
    groups = run_blocking(_device_groups(store, options))
    if len(groups) < 2:
        return work(store, progress, **given)
    host = socket.gethostname()
    slots = [_ProcessSlot(host, host, number, devices=group) for number, group in enumerate(groups)]
    config = WorkerConfig.of(store.settings, options)
    return run_blocking(Supervisor(config, lambda: slots, progress).run())


async def _device_groups(store: Store, options: WorkOptions) -> list[str]:
    """CUDA_VISIBLE_DEVICES for each worker. What would stop them all is raised here, once."""
    cards = gpus.find_gpus()
    if len(cards) < 2 or set(options.stages) == {"embed"}:
        return []
    client = await prepare(store, options)
    choice = client.setup.choice
    if choice.engine != "vllm" or not await client.needs_model():
        return []
    size = gpus.group_size(gpus.fitted(choice.model, store.settings.engine_options, cards))
    groups = [cards[at : at + size] for at in range(0, len(cards) - size + 1, size)]
    log.warning("Using %d of %d GPUs, %d for each worker.", len(groups) * size, len(cards), size)
    return [",".join(card.device for card in group) for group in groups]


@dataclass(kw_only=True)
class _ProcessSlot(GpuSlot):
    devices: str
    _pipe: Connection | None = None

    async def news(self, config: WorkerConfig) -> AsyncGenerator[News, None]:
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(config, self.devices, far_end))
        with far_end:
            process.start()
        self._pipe = pipe
        try:
            while True:
                await _readable(pipe)
                try:
                    item = pipe.recv()
                except (EOFError, OSError):
                    break
                if isinstance(item, AfcsError):
                    raise item
                yield item
            await asyncio.to_thread(process.join)
            if process.exitcode:
                raise AfcsError(f"Its process ended with the status {process.exitcode}.")
        finally:
            process.kill()
            process.join()
            pipe.close()

    def stop(self) -> None:
        if self._pipe:
            with suppress(OSError):
                self._pipe.send(None)


async def _readable(pipe: Connection) -> None:
    """Wait until the pipe can be read or its far end is closed."""
    events, is_ready = asyncio.get_running_loop(), asyncio.Event()
    events.add_reader(pipe, is_ready.set)
    try:
        await is_ready.wait()
    finally:
        events.remove_reader(pipe)


def _serve(config: WorkerConfig, devices: str, pipe: Connection) -> None:
    """A worker's process. It stops when it is sent anything, or when its supervisor is gone."""

    async def main() -> None:
        worker = Worker()

        async def obey() -> None:
            await _readable(pipe)
            await worker.stop()

        obeying = asyncio.create_task(obey())
        try:
            async for item in worker.run(config):
                pipe.send(item)
        except AfcsError as error:
            pipe.send(error)
        finally:
            obeying.cancel()

    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        os.environ["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # as nvidia-smi numbers the cards
    os.environ["CUDA_VISIBLE_DEVICES"] = devices
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor gets Ctrl-C too
    with suppress(BrokenPipeError):
        asyncio.run(main())
