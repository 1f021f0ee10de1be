"""A group of GPUs on one node, and the worker that has it at present."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from afcs_store.errors import AfcsError
from afcs_store.workers.options import WorkReport
from afcs_store.workers.ray.actor import Worker, WorkerConfig

Actor: Any = ray.remote(Worker)


@dataclass
class GpuSlot:
    node_id: str
    host: str
    number: int
    """Among the slots of its node."""
    gpus: int
    failures: int = 0
    """In a row, with no model call between them."""
    has_started: bool = False
    """False while Ray looks for free GPUs, and between workers."""
    _actor: Any = None

    def __str__(self) -> str:
        return f"Worker {self.number} on {self.host}"

    async def work(self, config: WorkerConfig, on_report: Callable[[WorkReport], None]) -> None:
        """Run one worker to its end. Raises `AfcsError` if it fails or dies."""
        place = NodeAffinitySchedulingStrategy(self.node_id, soft=False)
        options = {"num_cpus": 0, "num_gpus": self.gpus, "scheduling_strategy": place}
        self._actor = Actor.options(**options).remote()
        try:
            async for reference in self._actor.run.remote(self._own(config)):
                self.has_started = True
                match await reference:
                    case logging.LogRecord() as record:
                        record.msg = f"{self}: {record.msg}"
                        logging.getLogger(record.name).handle(record)
                    case WorkReport() as report:
                        self.failures = 0 if report.calls or report.embedded else self.failures
                        on_report(report)
        except RayError as error:
            self.failures += 1
            raise _explained(error) from None
        finally:
            ray.kill(self._actor)
            self._actor, self.has_started = None, False

    def stop(self) -> None:
        """Have the worker commit what is done and hand the rest back."""
        if self._actor is not None:
            self._actor.stop.remote()

    def _own(self, config: WorkerConfig) -> WorkerConfig:
        """The workers of a node serve their metrics on consecutive ports."""
        host, colon, port = (config.options.metrics or "").rpartition(":")
        if not port.isdecimal():  # there is none, or the worker will say what is wrong with it
            return config
        return config.with_options(metrics=f"{host}{colon}{int(port) + self.number}")


def find_slots(gpus: int) -> list[GpuSlot]:
    """A group never spans nodes, so GPUs that make no whole group stay idle."""
    return [
        GpuSlot(node["NodeID"], node["NodeName"], number, gpus)
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
        for number in range(int(node["Resources"].get("GPU", 0)) // gpus)
    ]


def _explained(error: RayError) -> AfcsError:
    if not isinstance(error, RayTaskError):
        return AfcsError(f"Its process or its node died ({type(error).__name__}). See Ray's logs.")
    return error.cause if isinstance(error.cause, AfcsError) else AfcsError(str(error))
