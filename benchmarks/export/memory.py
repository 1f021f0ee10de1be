"""Run one `afcs export`, and report its peak memory and its longest transaction.

python -m benchmarks.export.memory [EXPORT OPTION]...
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import psycopg

from afcs_store.db.connection import database_url
from afcs_store.export import Manifest
from afcs_store.settings import load_settings

AFCS = Path(sys.executable).with_name("afcs")
OLDEST_TRANSACTION = """
    SELECT coalesce(extract(epoch FROM max(clock_timestamp() - xact_start)), 0)::float
    FROM pg_stat_activity WHERE application_name = 'afcs'
"""


def main(options: list[str]) -> None:
    with (
        psycopg.connect(database_url(load_settings()), autocommit=True) as watcher,
        tempfile.TemporaryDirectory() as work,
    ):
        start, longest = time.perf_counter(), 0.0
        command = [AFCS, "export", f"{work}/release", "--json", *options]
        with Path(work, "manifest").open("wb") as output:
            export = subprocess.Popen(command, stdout=output)
            while export.poll() is None:
                longest = max(longest, *watcher.execute(OLDEST_TRANSACTION).fetchall()[0])
                time.sleep(0.1)
        seconds = time.perf_counter() - start
        manifest = msgspec.json.decode(Path(work, "manifest").read_bytes(), type=Manifest)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(
        f"{' '.join(options) or 'jsonl'}: {manifest.samples:,} samples, peak {peak / 1e6:.0f} MB, "
        f"{seconds:.0f} s, longest transaction {longest:.1f} s"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
