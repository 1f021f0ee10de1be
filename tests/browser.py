"""The Chromium on PATH, and `afcs ui` as a process. For tests, benchmarks and the screenshot."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

AFCS = [sys.executable, "-c", "from afcs_store.cli import main; main()"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    if not CHROMIUM:
        raise RuntimeError("Chromium is not on PATH. Install it, as .ci/run does.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser,
    ):
        yield browser


@contextmanager
def served():
    """The page's address, for the store that the environment names."""
    with subprocess.Popen([*AFCS, "ui", "--port", "0"], stdout=subprocess.PIPE, text=True) as ui:
        try:
            if not (url := ui.stdout.readline().strip()):
                raise RuntimeError("`afcs ui` did not start.")
            yield url
        finally:
            ui.terminate()
