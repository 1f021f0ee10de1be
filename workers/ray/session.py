"""Join a Ray cluster, or start one on this machine that makes no outside connection."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import ray
from ray._private.node import Node
from ray.exceptions import RayError

from afcs_store.errors import AfcsError, UsageError
from afcs_store.web import one_line

URL_WITH_LOGIN = re.compile(r"://[^/\s]*@")


@contextmanager
def joined(gpus_per_worker: int) -> Iterator[None]:
    if any(map(URL_WITH_LOGIN.search, sys.argv)):
        raise UsageError(
            "Ray shows the command line to all who use the cluster, and this one has a password "
            "in a URL. Give the URL in a variable, such as AFCS_SERVER_URL."
        )
    # Ray prints news of the cluster where results belong.
    with redirect_stdout(sys.stderr):
        try:
            if not _join():
                _start_here(gpus_per_worker)
            yield
        finally:
            ray.shutdown()


def leave_out_api_server() -> None:
    """Keep Ray from starting its API server, which asks three clouds' metadata services."""
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]


def _join() -> bool:
    """False if no cluster is running on this machine and none was named."""
    try:
        _connect("auto")
    except (ConnectionError, ValueError, RayError) as error:
        if str(error).startswith("Could not find any running Ray instance"):
            return False
        raise AfcsError(
            f"Cannot join the Ray cluster: {one_line(error)} "
            "Run this on one of its nodes, and check RAY_ADDRESS and `ray status`."
        ) from None
    return True


def _start_here(gpus_per_worker: int) -> None:
    leave_out_api_server()
    try:
        # Each CPU would get an idle process, and the object store a third of the memory.
        _connect("local", include_dashboard=False, num_cpus=0, object_store_memory=80 * 2**20)
    except Exception as error:  # Ray raises nothing narrower
        raise AfcsError(
            f"Cannot start Ray on this machine: {one_line(error)} See its logs, in /tmp/ray."
        ) from None
    if (gpus := ray.cluster_resources().get("GPU", 0)) < gpus_per_worker:
        raise UsageError(
            f"No Ray cluster is running here, and this machine has {gpus:g} GPUs where a worker "
            f"takes {gpus_per_worker}. Start a cluster with `ray start`, or leave out --ray."
        )


def _connect(address: str, **options: Any) -> None:
    ray.init(address, logging_level=logging.WARNING, **options)
