"""What every test stands on: a real server, a database of its own and a clean environment."""

import os
import shutil
import signal
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hypothesis
import psycopg
import pytest

from afcs_store.db.connection import upgrade
from afcs_store.db.server import embedded
from afcs_store.settings import Settings

pytest_plugins = ["tests.fixtures"]

# A shell starts a background job with Ctrl-C ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

# Libraries read these on import, which is before any fixture runs.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1", VLLM_NO_USAGE_STATS="1", AWS_EC2_METADATA_DISABLED="true"
)

hypothesis.settings.register_profile("afcs", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("afcs")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    for name in [name for name in os.environ if name.startswith("AFCS_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared() -> Path:
    """The real articles and labelled sets that lie beside the checkout."""
    if not SHARED.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"The test data is not at {SHARED}.")
    return SHARED


@pytest.fixture(scope="session")
def postgres_url() -> Iterator[str]:
    """The run's one server. Its data is thrown away, so it need not reach the disk."""
    home = Path(tempfile.mkdtemp(prefix="afcs-test-"))
    try:
        url = embedded.start(home)
        _administer(url, "ALTER SYSTEM SET fsync = off")
        _administer(url, "SELECT pg_reload_conf()")
        yield url
    finally:
        embedded.stop(home)
        shutil.rmtree(home)


@pytest.fixture(scope="session")
def migrated_template(postgres_url: str) -> str:
    _administer(postgres_url, "CREATE DATABASE migrated")
    upgrade(Settings(database_url=_url_of(postgres_url, "migrated")))
    return "migrated"


@pytest.fixture
def database_url(postgres_url: str, migrated_template: str) -> Iterator[str]:
    """A migrated database for this test alone."""
    with _clone(postgres_url, migrated_template) as url:
        yield url


@pytest.fixture
def empty_database_url(postgres_url: str) -> Iterator[str]:
    """A database that afcs has never opened."""
    with _clone(postgres_url, "template0") as url:
        yield url


@contextmanager
def _clone(postgres_url: str, template: str) -> Iterator[str]:
    name = f"test_{uuid.uuid4().hex}"
    _administer(postgres_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    yield _url_of(postgres_url, name)
    _administer(postgres_url, f"DROP DATABASE {name} WITH (FORCE)")


def _url_of(postgres_url: str, database: str) -> str:
    return postgres_url.replace("/postgres?", f"/{database}?")


def _administer(url: str, statement: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)
