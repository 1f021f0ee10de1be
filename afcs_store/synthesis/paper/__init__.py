"""The `afcs-paper` recipe: the published pipeline, for comparison. See docs/evaluation.md."""

from afcs_store.synthesis.paper.extract import extract
from afcs_store.synthesis.paper.filters import deduplicated
from afcs_store.synthesis.paper.generate import generate
from afcs_store.synthesis.paper.verify import verify
from afcs_store.synthesis.records import Stage
from afcs_store.synthesis.session import Step

__all__ = ["PROMPTS", "STEPS", "deduplicated"]

STEPS: dict[Stage, Step] = {"extract": extract, "verify": verify, "generate": generate}
PROMPTS = tuple(
    f"paper_{name}" for name in ("prose", "numeric", "table", "list", "verify", "qa", "passage")
)
