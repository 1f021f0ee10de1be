"""Serves a worker's report to Prometheus."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from afcs_store.errors import AfcsError, UsageError
from afcs_store.workers.options import Progress, WorkReport

COUNTERS = {
    "tasks": "Tasks committed.",
    "jobs": "Jobs done.",
    "facts": "Facts committed.",
    "samples": "Samples committed.",
    "calls": "Calls that a model answered.",
    "prompt_tokens": "Tokens that the models read.",
    "output_tokens": "Tokens that the model wrote.",
}
GAUGES = {
    "in_flight": "Calls that the engine has been given and has not answered.",
    "held_tasks": "Tasks claimed and not yet committed.",
    "jobs_left": "An estimate for the whole store, so the same on every worker.",
}
_ADDRESS = re.compile(r"(?:\[?(?P<host>[^\s\[\]]+?)\]?:)?(?P<port>[0-9]{1,5})")


class _Reported(Collector):
    def __init__(self) -> None:
        self._report = WorkReport()

    def follow(self, report: WorkReport) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        for family, fields in ((CounterMetricFamily, COUNTERS), (GaugeMetricFamily, GAUGES)):
            for name, meaning in fields.items():
                yield family(f"afcs_{name}", meaning, getattr(self._report, name))


@contextmanager
def serving(address: str) -> Iterator[Progress]:
    """Listen on `[HOST:]PORT`, which is loopback without a host. Yields what to tell progress."""
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"]) < 2**16:
        raise UsageError(f"--metrics {address!r} is not [HOST:]PORT, as in 9400 or 0.0.0.0:9400.")
    registry, reported = CollectorRegistry(), _Reported()
    registry.register(reported)
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(int(found["port"]), found["host"] or "127.0.0.1", registry)
    except (OSError, UnicodeError) as error:
        raise AfcsError(
            f"Cannot serve metrics on {address}: {error}. "
            "Give each worker a free port, on an address of its own machine."
        ) from None
    with server:
        try:
            yield reported.follow
        finally:
            server.shutdown()
