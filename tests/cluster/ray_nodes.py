"""A real Ray cluster of local nodes. Reads orders: `add NAME GPUS`, `kill NAME`, `kill-worker`."""

import os
import signal
import socket
import sys

# This comes first, since it turns off what Ray would send.
import afcs_store.workers.ray  # noqa: F401

# isort: split
from ray._private.utils import psutil  # Ray brings its own
from ray.cluster_utils import Cluster

from afcs_store.workers.ray.session import leave_out_api_server

# Ray takes a node for dead after about 20 s by default.
QUICK = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run this with no way out."
    leave_out_api_server()
    cluster, nodes = Cluster(), {}
    for line in sys.stdin:
        match line.split():
            case ["add", name, gpus]:
                head = {} if nodes else {"no_monitor": True, "_system_config": QUICK}
                nodes[name] = cluster.add_node(
                    node_name=name, num_cpus=0, num_gpus=int(gpus), **head
                )
            case ["kill", name]:
                [raylet] = nodes[name].all_processes["raylet"]
                parent = psutil.Process(raylet.process.pid)
                for process in [*parent.children(recursive=True), parent]:
                    process.kill()
            case ["kill-worker"]:
                mine = psutil.Process().children(recursive=True)
                os.kill(next(p.pid for p in mine if "ray::Worker" in p.name()), signal.SIGKILL)
        print("done", flush=True)


if __name__ == "__main__":
    main()
