"""What the worker's benchmarks share: a scratch store of articles, and a worker to time."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from afcs_store import Store
from afcs_store.db.server import embedded
from afcs_store.sources import ReadOptions
from tests.standin.process import AFCS, ROOT

ARTICLES = ROOT.parent / "shared/data/wikipedia/mediawiki_xml/enwiki-2014-pages-articles.xml.bz2"


def article_options(count: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    source = click.option("--source", default=ARTICLES, help="Any source that afcs reads.")
    articles = click.option("--articles", default=count, help="How many of its documents to take.")
    return lambda command: source(articles(command))


@contextmanager
def queued(source: str, articles: int, **settings: Any) -> Iterator[Store]:
    """A new store on an embedded server of its own, with all its work still to do."""
    for name in [name for name in os.environ if name.startswith("AFCS_") and "KEY" not in name]:
        del os.environ[name]
    os.environ["AFCS_CHECK_MODEL"] = "false"  # its calls are no part of the job
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    with tempfile.TemporaryDirectory(prefix="afcs-bench-") as home:
        try:
            with Store(home=home, verifier="model", **settings) as store:
                store.ingest(source, options=ReadOptions(sample=articles))
                yield store
        finally:
            embedded.stop(Path(home))


def drain(store: Store, url: str) -> tuple[dict[str, Any], float]:
    """The report of `afcs work --drain`, and the CPU seconds of its process from start to exit."""
    command = [*AFCS, "work", "--drain", "--json", "--verifier=model", f"--server-url={url}"]
    environment = os.environ | {"AFCS_HOME": store.settings.home}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as worker:
        report = json.load(worker.stdout)
        _, _, usage = os.wait4(worker.pid, 0)
    if report["failed_tasks"]:
        raise click.ClickException(f"Tasks failed: {list(store.sql('SELECT error FROM tasks'))}")
    return report, usage.ru_utime + usage.ru_stime
