"""Workers on a Ray cluster, one for each GPU or group of GPUs. Ray only places and starts them."""

import os
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

from afcs_store.errors import AfcsError, UsageError
from afcs_store.settings import Settings
from afcs_store.store import Store
from afcs_store.synthesis.model import EngineError
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.engines import gpus
from afcs_store.workers.fleet.supervisor import Supervisor
from afcs_store.workers.fleet.worker import WorkerConfig
from afcs_store.workers.options import Progress, WorkOptions, WorkReport

# Ray reads these as it is imported, and the processes that it starts inherit them.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Despite its name, this is what stops Ray from finding its address by a route to 8.8.8.8. A driver
# takes the address of its node, and a cluster that is started here stays on the loopback address.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


def work_on_ray(
    store: Store,
    progress: Progress | None = None,
    gpus_per_worker: int | None = None,
    **options: Any,
) -> WorkReport:
    """Like `work`, on every GPU of the cluster. The report is the sum over all the workers."""
    if find_spec("ray") is None:
        raise AfcsError("--ray needs Ray, which is missing. Run: pip install 'afcs-store[ray]'")
    from afcs_store.workers.ray.session import joined
    from afcs_store.workers.ray.slot import find_slots

    size = _group_size(store.settings) if gpus_per_worker is None else gpus_per_worker
    if size < 1:
        raise UsageError(f"A worker cannot have {size} GPUs. Give it one or more.")
    config = WorkerConfig.of(store.settings, WorkOptions.of(options))
    with joined(size):
        return run_blocking(Supervisor(config, partial(find_slots, size), progress).run())


def _group_size(settings: Settings) -> int:
    """The cluster's cards are taken to be like this node's, if the model can run on those."""
    options = settings.engine_options
    if settings.engine in (None, "vllm") and not settings.server_url:
        with suppress(EngineError):
            options = gpus.fitted(settings.model or gpus.DEFAULT_MODEL, options, gpus.find_gpus())
    return gpus.group_size(options)
