"""A store for one run of a benchmark, on an embedded server that is stopped and deleted after."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from afcs_store import Store
from afcs_store.db import embedded


@contextmanager
def scratch_store() -> Iterator[Store]:
    """Every setting but the database comes from the environment."""
    with TemporaryDirectory(prefix="afcs-benchmark-") as home:
        try:
            url = embedded.start(Path(home))
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("ALTER SYSTEM SET fsync = off")
                connection.execute("SELECT pg_reload_conf()")
            with Store(url, home=home) as store:
                yield store
        finally:
            embedded.stop(Path(home))
