"""Makes page.png from an example article and a real model: `python -m docs.screenshot`.

The store stays in .demo/screenshot, so that a second run needs no model call.
"""

import os
import subprocess
from pathlib import Path

from tests.browser import AFCS, chromium, served

ROOT = Path(__file__).resolve().parents[1]
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def afcs(*arguments: object) -> None:
    subprocess.run([*AFCS, *map(str, arguments)], check=True)


def photograph() -> None:
    with served() as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1120, "height": 700}, device_scale_factor=1.5)
        page.goto(f"{url}documents")
        page.get_by_role("link", name="Lanterne Bridge").click()
        page.get_by_text("It was designed by").click()
        page.wait_for_selector("#panel .fact")
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / "docs" / "page.png")


def main() -> None:
    for name in [name for name in os.environ if name.startswith("AFCS_")]:
        del os.environ[name]  # it keeps out of any real store
    home = ROOT / ".demo" / "screenshot"
    os.environ.update(AFCS_HOME=str(home), AFCS_ENGINE="local", AFCS_MODEL=MODEL)
    try:
        afcs("ingest", ROOT / "examples" / "lanterne-bridge.md")
        afcs("work", "--drain", "--repin")
        photograph()
    finally:
        afcs("db", "stop")


if __name__ == "__main__":
    main()
