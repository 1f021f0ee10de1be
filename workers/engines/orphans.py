"""Ends an engine's processes with this one, however it ends, so that none keeps a GPU."""

import asyncio
import multiprocessing
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE

import psutil

LOOK_AGAIN = 0.05


@asynccontextmanager
async def no_orphans() -> AsyncIterator[None]:
    """Kill what `multiprocessing` starts in this block, when the block or this process ends."""
    earlier = set(multiprocessing.active_children())
    command = (sys.executable, "-P", __file__)
    watchdog = await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=DEVNULL, start_new_session=True
    )
    pipe = watchdog.stdin
    assert pipe is not None
    told = None

    def tell() -> None:
        nonlocal told
        pids = sorted(str(child.pid) for child in set(multiprocessing.active_children()) - earlier)
        if pids != told:
            pipe.write(f"{' '.join(pids)}\n".encode())
            told = pids

    async def keep_telling() -> None:
        while True:
            tell()
            await asyncio.sleep(LOOK_AGAIN)

    telling = asyncio.create_task(keep_telling())
    try:
        yield
    finally:
        telling.cancel()
        tell()
        pipe.close()
        await watchdog.wait()


def _watch() -> None:
    """The watchdog. Its input ends when the worker does, and the last line lists who is left."""
    left = ""
    for line in sys.stdin:
        left = line
    doomed = []
    for pid in left.split():
        with suppress(psutil.NoSuchProcess):
            child = psutil.Process(int(pid))
            doomed += [child, *child.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    _watch()
