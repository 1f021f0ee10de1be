"""A worker as a Ray actor, on a group of GPUs of one node."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from afcs_store.errors import AfcsError
from afcs_store.workers.fleet.supervisor import GpuSlot
from afcs_store.workers.fleet.worker import News, Worker, WorkerConfig

Actor: Any = ray.remote(Worker)


@dataclass(kw_only=True)
class RaySlot(GpuSlot):
    gpus: int
    _actor: Any = None

    async def news(self, config: WorkerConfig) -> AsyncGenerator[News, None]:
        place = NodeAffinitySchedulingStrategy(self.node_id, soft=False)
        options = {"num_cpus": 0, "num_gpus": self.gpus, "scheduling_strategy": place}
        self._actor = Actor.options(**options).remote()
        try:
            async for reference in self._actor.run.remote(config):
                yield await reference
        except RayError as error:
            raise _explained(error) from None
        finally:
            ray.kill(self._actor)
            self._actor = None

    def stop(self) -> None:
        if self._actor is not None:
            self._actor.stop.remote()


def find_slots(gpus: int) -> list[RaySlot]:
    """A group never spans nodes, so GPUs that make no whole group stay idle."""
    return [
        RaySlot(node["NodeID"], node["NodeName"], number, gpus=gpus)
        for node in ray.nodes()  # type: ignore[no-untyped-call]
        if node["Alive"]
        for number in range(int(node["Resources"].get("GPU", 0)) // gpus)
    ]


def _explained(error: RayError) -> AfcsError:
    if not isinstance(error, RayTaskError):
        return AfcsError(f"Its process or its node died ({type(error).__name__}). See Ray's logs.")
    return error.cause if isinstance(error.cause, AfcsError) else AfcsError(str(error))
