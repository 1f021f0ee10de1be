"""The default recipe. See docs/recipe.md."""

from afcs_store.synthesis.afcs import extract, generate, verify
from afcs_store.synthesis.currency import decide
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.recipe import Recipe

RECIPE = Recipe(
    {"extract": extract.extract, "verify": verify.verify, "generate": generate.generate},
    (
        "extract",
        "extract_missed",
        "plan",
        "verify",
        "summary",
        "summary_rows",
        "rewrite",
        "restate",
        "continuation",
        "question",
    ),
    FactOptions(),
    lambda ledger, options: decide(ledger, options.realizations, options.questions or 1).samples,
    takes_nli=True,
)
