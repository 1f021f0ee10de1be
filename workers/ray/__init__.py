"""Workers on a Ray cluster, one for each GPU or group of GPUs. Ray only places and starts them."""

import math
import os
from importlib.util import find_spec
from typing import Any

from afcs_store.errors import AfcsError, UsageError
from afcs_store.settings import Settings
from afcs_store.store import Store
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.options import Progress, WorkOptions, WorkReport

# Ray reads these as it is imported, and the processes that it starts inherit them.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Despite its name, this is what stops Ray from finding its address by a route to 8.8.8.8. A driver
# takes the address of its node, and a cluster that is started here stays on the loopback address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

PARALLEL_SIZES = ("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size")


def work_on_ray(
    store: Store,
    progress: Progress | None = None,
    gpus_per_worker: int | None = None,
    **options: Any,
) -> WorkReport:
    """Like `work`, on every GPU of the cluster. The report is the sum over all the workers."""
    if find_spec("ray") is None:
        raise AfcsError("--ray needs Ray, which is missing. Run: pip install 'afcs-store[ray]'")
    from afcs_store.workers.ray.actor import WorkerConfig
    from afcs_store.workers.ray.session import joined
    from afcs_store.workers.ray.supervisor import Supervisor

    gpus = group_size(store.settings) if gpus_per_worker is None else gpus_per_worker
    if gpus < 1:
        raise UsageError(f"A worker cannot have {gpus} GPUs. Give it one or more.")
    config = WorkerConfig.of(store.settings, WorkOptions.of(options))
    with joined(gpus):
        return run_blocking(Supervisor(config, gpus, progress).run())


def group_size(settings: Settings) -> int:
    """How many GPUs one engine takes."""
    sizes = [settings.engine_options.get(name, 1) for name in PARALLEL_SIZES]
    if not all(isinstance(size, int) for size in sizes):
        raise UsageError(f"In engine_options, {', '.join(PARALLEL_SIZES)} must be whole numbers.")
    return int(math.prod(sizes))
