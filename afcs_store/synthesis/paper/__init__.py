"""The `afcs-paper` recipe: the published pipeline, for comparison. See docs/evaluation.md."""

from msgspec.structs import replace

from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.paper import extract, filters, generate, verify
from afcs_store.synthesis.recipe import Recipe

_PROMPTS = ("prose", "numeric", "table", "list", "verify", "qa", "passage")

RECIPE = Recipe(
    {"extract": extract.extract, "verify": verify.verify, "generate": generate.generate},
    tuple(f"paper_{name}" for name in _PROMPTS),
    FactOptions(),
    filters.deduplicated,
    version=2,
)
ENTITY = replace(RECIPE, options=FactOptions(extractor="triples"))
"""Its ablation, which takes plain triples only."""
