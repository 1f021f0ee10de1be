"""Install the embedded server's programs, once, in the user's cache folder."""

import asyncio
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock

from afcs_store.errors import AfcsError

PACKAGES = ["postgresql=18", "pgvector"]


def install() -> Path:
    """Return the folder of `initdb` and `pg_ctl`, downloading them on the first call."""
    cache = platformdirs.user_cache_path("afcs")
    prefix = cache / "postgres-18"
    # Packages have their prefix written into them, so they cannot be staged and renamed.
    finished = prefix / ".installed"
    if not finished.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "install.lock"):
            if not finished.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _download(prefix)
                finished.touch()
    return prefix / "bin"


def _download(prefix: Path) -> None:
    print(f"Installing PostgreSQL 18 in {prefix} (first use only)", file=sys.stderr)
    try:
        # The caller's thread may already run an event loop, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _solve_and_install(prefix)).result()
    except Exception as error:  # rattler's errors have no common base
        raise AfcsError(
            f"Cannot install PostgreSQL from conda-forge into {prefix}: {error}. "
            "Check the network, or set AFCS_DATABASE_URL to use a server of your own."
        ) from error


async def _solve_and_install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)
