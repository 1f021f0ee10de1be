"""The default recipe. See docs/recipe.md."""

from afcs_store.synthesis.afcs import extract, generate, premises, verify, writing
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.recipe import Recipe

RECIPE = Recipe(
    {"extract": extract.extract, "verify": verify.verify, "generate": generate.generate},
    ("extract", "plan", "verify", "wordings", "passage", "row"),
    AfcsOptions(),
    lambda ledger, _: ledger.kept(writing.progress).current,
    lapsed=premises.lapsed,
    takes_nli=True,
    version=2,
)
