"""The store that release 0.1.0 made, as `make_store.py` describes it."""

import subprocess
import tarfile
from pathlib import Path

import pytest

from afcs_store import Store
from afcs_store.db.connection import upgrade
from afcs_store.db.server import binaries
from afcs_store.settings import Settings


@pytest.fixture
def released(tmp_path):
    """The folder with the dump, the views' rows and the releases."""
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture
def old_database_url(empty_database_url, released):
    """The store, restored and not yet upgraded."""
    options = ["--quiet", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--single-transaction"]
    command = [binaries.install() / "psql", *options, f"--file={released / 'store.sql'}"]
    subprocess.run([*command, empty_database_url], check=True, stdout=subprocess.DEVNULL)
    return empty_database_url


@pytest.fixture
def store(old_database_url, model, monkeypatch):
    """The upgraded store, which the other fixtures then use too."""
    monkeypatch.setenv("AFCS_DATABASE_URL", old_database_url)
    upgrade(Settings(database_url=old_database_url))
    with Store() as opened:
        yield opened
