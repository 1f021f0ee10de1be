"""Ends an engine's processes with this one, however it ends, so that none keeps a GPU."""

import asyncio
import multiprocessing
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from subprocess import DEVNULL, PIPE

LOOK_AGAIN = 0.05
# The input ends when this process does, even by SIGKILL. The last line lists who is left.
_WATCHDOG = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -9 $pids'


@asynccontextmanager
async def no_orphans() -> AsyncIterator[None]:
    """Kill what `multiprocessing` starts in this block, when the block or this process ends."""
    earlier = set(multiprocessing.active_children())
    watchdog = await asyncio.create_subprocess_exec(
        "/bin/sh",
        "-c",
        _WATCHDOG,
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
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
