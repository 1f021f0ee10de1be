import os
import signal
import subprocess
import sys

import psutil
import pytest

from afcs_store.errors import UsageError
from afcs_store.synthesis.model import EngineError
from afcs_store.workers.engines import GPU_MODEL, gpus
from tests.stores import wait_until
from tests.workers.cards import install_cards


def cards(count, mib):
    return [gpus.Gpu(str(index), mib / 1024, "Card") for index in range(count)]


@pytest.mark.parametrize(
    ("visible", "devices"),
    [(None, ["0", "1", "2"]), ("2, 0", ["2", "0"]), ("GPU-1", ["GPU-1"]), ("", []), ("MIG-7", [])],
)
def test_only_the_visible_cards_are_found(monkeypatch, visible, devices):
    install_cards(monkeypatch, 3, 81559)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [gpu.device for gpu in gpus.find_gpus()] == devices


@pytest.mark.parametrize(
    ("count", "mib", "size"), [(8, 81559, 1), (8, 40960, 2), (4, 23028, 4), (8, 15360, 8)]
)
def test_the_default_model_is_split_over_the_fewest_cards_that_hold_it(count, mib, size):
    assert gpus.group_size(gpus.fitted(GPU_MODEL, {}, cards(count, mib))) == size


@pytest.mark.parametrize(
    ("count", "mib", "options", "advice"),
    [
        (1, 46068, {}, "2507-FP8, which fits"),
        (2, 24564, {}, "Qwen3-8B, which fits"),
        (1, 15360, {}, "Qwen3-4B-Instruct-2507, which fits"),
        (1, 8192, {}, "llama.cpp"),
        (8, 40960, {"tensor_parallel_size": 1}, "give it more cards"),
        (1, 81559, {"gpu_memory_utilization": 0.5}, "FP8"),
    ],
)
def test_a_model_that_cannot_fit_is_refused_with_one_that_does(count, mib, options, advice):
    with pytest.raises(EngineError, match=f"57 GiB of weights.*{advice}"):
        gpus.fitted(GPU_MODEL, options, cards(count, mib))


@pytest.mark.parametrize(("model", "options"), [("mine", {}), (GPU_MODEL, {"quantization": "fp8"})])
def test_an_unknown_size_is_left_to_vllm(model, options):
    assert gpus.fitted(model, options, cards(1, 8192)) == options


def test_a_driver_older_than_the_build_is_named(monkeypatch):
    monkeypatch.setattr(gpus, "_driver_cuda", lambda: 12)
    monkeypatch.setattr("torch.version.cuda", "13.0")
    with pytest.raises(EngineError, match=r"supports CUDA 12, .* built for CUDA 13"):
        gpus.fitted("mine", {}, cards(1, 81559))


def test_a_group_holds_all_the_gpus_of_one_engine():
    sizes = {"tensor_parallel_size": 4, "pipeline_parallel_size": 2, "max_num_seqs": 512}
    assert [gpus.group_size(given) for given in ({}, sizes)] == [1, 8]
    with pytest.raises(UsageError, match="whole numbers"):
        gpus.group_size({"tensor_parallel_size": "two"})


LOADING = """
import asyncio, multiprocessing, os
from afcs_store.workers.engines.orphans import no_orphans

async def main():
    async with no_orphans():
        engine = multiprocessing.get_context("spawn").Process(target=os.system, args=["sleep 600"])
        engine.start()
        await asyncio.sleep(0.3)
        print(engine.pid, flush=True)
        await asyncio.sleep(600)

asyncio.run(main())
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_an_engine_does_not_outlive_its_worker(number):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", LOADING], **pipes) as worker:
        core = psutil.Process(int(worker.stdout.readline()))
        wait_until(core.children)
        family = [core, *core.children(recursive=True)]
        os.kill(worker.pid, number)
        wait_until(lambda: all(map(has_ended, family)))
