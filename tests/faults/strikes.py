"""The faults. Each strikes a scene once, and returns when it is over."""

import gzip
import json
import os
import signal
import time
from contextlib import suppress
from uuid import uuid4

import psutil

from afcs_store.db.server import embedded
from tests.faults.server import FAULTS
from tests.stores import wait_until

CLAIMS = "SELECT id, token FROM afcs.tasks WHERE state = 'running'"
LOCKS = """
    SELECT FROM afcs.workers w
    JOIN pg_stat_activity a ON a.application_name = 'afcs worker ' || w.id
    JOIN pg_locks l ON l.pid = a.pid AND l.relation = 'afcs.documents'::regclass
    WHERE w.pid = %s AND l.mode = 'RowShareLock' AND a.wait_event_type = 'Client'
"""


def kill_worker(scene):
    worker = scene.chance.choice(scene.workers)
    worker.kill()
    worker.join()


def stall_worker(scene):
    """Freeze a worker until the others have taken all its tasks, and then let it go on."""
    scene.until_all_work()
    worker = scene.chance.choice(scene.workers)
    os.kill(worker.pid, signal.SIGSTOP)
    _outwait(scene, worker)


def stall_worker_in_a_commit(scene):
    """The same, at a moment when it has locked documents and tasks."""
    scene.until_all_work()
    with scene.connect() as connection:
        while connection.execute("SELECT FROM tasks WHERE state <> 'failed'").rowcount:
            for worker in scene.workers:
                os.kill(worker.pid, signal.SIGSTOP)
                if connection.execute(LOCKS, [worker.pid]).rowcount:
                    scene.events["stalls with locks held"] += 1
                    return _outwait(scene, worker)
                os.kill(worker.pid, signal.SIGCONT)
            time.sleep(0.005)
    return None


def _outwait(scene, worker):
    claims = set(scene.select(CLAIMS))
    scene.until(lambda: not claims & set(scene.select(CLAIMS)) or not worker.is_alive())
    if worker.is_alive():
        os.kill(worker.pid, signal.SIGCONT)


def kill_postgres(scene):
    """All its processes at once, as when its machine goes. It is away for more than a lease."""
    server = _postgres(scene)
    server.suspend()
    for process in (*server.children(), server):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    time.sleep(scene.size.lease * scene.chance.uniform(1, 1.5))
    embedded.start(scene.home)


def kill_postgres_backend(scene):
    """One of its processes, as the OOM killer does. The server then ends the rest and recovers."""
    server = _postgres(scene)
    sessions = "SELECT pid FROM pg_stat_activity WHERE starts_with(application_name, 'afcs')"
    pids = {pid for (pid,) in scene.select(sessions)}
    [(pid,)] = scene.select("SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
    checkpointer = psutil.Process(pid)
    scene.chance.choice([process for process in server.children() if process.pid in pids]).kill()
    checkpointer.wait()  # sessions can end by themselves; this ends only once recovery begins
    wait_until(scene.store_answers)


def _postgres(scene):
    scene.until_all_work()
    pid = (scene.home / "postgres/data/postmaster.pid").read_text().split()[0]
    return psutil.Process(int(pid))


def model_fails_some_calls(scene):
    _deal(scene, dict.fromkeys(FAULTS, 0.05) | {"hang": 0.01, "500": 0.2}, 3)


def model_fails_every_call(scene):
    _deal(scene, {scene.chance.choice(["500", "502", "reset", "429", "503"]): 1}, 1.5)


def model_hangs(scene):
    _deal(scene, {"hang": 1}, 2.5)


def _deal(scene, shares, seconds):
    scene.until_all_work()
    scene.server.call("faults", shares)
    time.sleep(seconds)
    scene.events["calls failed"] += sum(scene.server.call("faults", {}).values())


def model_goes_away(scene):
    scene.until_all_work()
    scene.server.kill()
    time.sleep(scene.size.outage * scene.chance.uniform(0.7, 1))
    scene.server.start()


def ingest(scene):
    """The same documents again, one with a new paragraph. A first try is killed part way."""
    id = scene.chance.choice(list(scene.texts))
    draft = scene.texts | {id: f"{scene.texts[id]}\n\nThe Dun Archive closed in 1999."}
    scene.edited.add(f"Page {id}")
    doomed = scene.start("ingest", scene.records(draft))
    time.sleep(scene.chance.uniform(0, 0.5))
    doomed.kill()
    for texts in (draft, scene.texts):
        _finish(scene, scene.start("ingest", scene.records(texts)))


def export(scene):
    scene.until(lambda: scene.select("SELECT FROM samples LIMIT 1"))
    release = scene.folder / uuid4().hex
    _finish(scene, scene.start("export", release))
    shards = (gzip.decompress(path.read_bytes()) for path in release.glob("documents/**/*.gz"))
    texts = [json.loads(line)["text"] for shard in shards for line in shard.splitlines()]
    assert 0 < len(texts) == len(set(texts))
    assert set(texts) <= {text for (text,) in scene.select("SELECT text FROM afcs.samples")}


def _finish(scene, command):
    scene.until(lambda: command.exitcode is not None)
    assert command.exitcode == 0, scene.log
