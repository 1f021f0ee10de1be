"""Runs the `afcs` command in real processes, forked from one that has done the imports."""

import multiprocessing
import os
import signal

from afcs_store.cli import main
from afcs_store.synthesis.session import ModelSession

POISON = "Zyxwort"
"""A worker dies at any prompt that has this word."""

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["afcs_store.workers", "afcs_store.workers.engines.server"])


def start(arguments, environment, log):
    process = _context.Process(target=_run, args=(list(map(str, arguments)), environment, log))
    process.start()
    return process


def _run(arguments, environment, log):
    ask = ModelSession.ask

    def poisoned(session, prompt, values, **options):
        if POISON in str(values):
            os.kill(os.getpid(), signal.SIGKILL)
        return ask(session, prompt, values, **options)

    ModelSession.ask = poisoned
    for name in [name for name in os.environ if name.startswith("AFCS_")]:
        del os.environ[name]
    os.environ.update(environment)
    os.chdir(log.parent)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    main(arguments)
