"""Hosts with no way out, and a Ray cluster on one of them."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest

from tests import standin
from tests.cluster.hosts import ROOT, Host
from tests.fixtures import Model


def require(is_there, lack):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)


@pytest.fixture(scope="session")
def namespaces():
    trial = "unshare --net --pid --fork --mount-proc ip link"
    is_allowed = subprocess.run(trial, shell=True, capture_output=True).returncode == 0
    require(is_allowed, "Making hosts needs root, util-linux and iproute2.")


@pytest.fixture(scope="session")
def pgbouncer():
    found = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    require(found, "PgBouncer is not installed.")
    return found


@pytest.fixture
def node1(namespaces, tmp_path):
    with Host("node1", tmp_path) as host:
        yield host


@pytest.fixture
def node2(node1, tmp_path):
    with Host("node2", tmp_path) as host:
        host.link(node1)
        yield host


@pytest.fixture
def model_on_node1(node1, model):
    """A second stand-in. The first is out of the hosts' reach."""
    served = node1.call(Model)
    node1.variables |= {"AFCS_SERVER_URL": served.url, "AFCS_MODEL": standin.MODEL}
    yield served
    served.hold = None
    served.close()


@pytest.fixture
def ray_folder(node1):
    """Where Ray keeps its logs and its token. The paths of its sockets must be short."""
    with tempfile.TemporaryDirectory(prefix="ray-") as folder:
        node1.variables |= {"RAY_TMPDIR": folder, "HOME": folder, "PYTHONPATH": str(ROOT)}
        node1.variables["XDG_CACHE_HOME"] = platformdirs.user_cache_dir()  # Postgres is there
        yield Path(folder)
        node1.crash()


@pytest.fixture
def ray_cluster(node1, ray_folder):
    """Gives an order to tests/cluster/ray_nodes.py, and waits until it is carried out."""
    nodes = node1.spawn(sys.executable, "-m", "tests.cluster.ray_nodes", AFCS_DATABASE_URL="")

    def order(words):
        print(words, file=nodes.stdin, flush=True)
        assert nodes.stdout.readline() == "done\n", nodes.stderr.read()

    return order
