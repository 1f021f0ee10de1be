"""Decide whose samples a release holds, so that it never mixes recipes unless it is asked to."""

import logging
from collections.abc import Sequence

from msgspec.structs import replace

from afcs_store.db.core.pins import recipes_with_samples
from afcs_store.db.driver import Database
from afcs_store.errors import UsageError
from afcs_store.export.options import ExportOptions, chooses_recipes
from afcs_store.synthesis.recipes.registry import DEFAULT

log = logging.getLogger(__name__)


def with_recipe(
    database: Database, options: ExportOptions, earlier: Sequence[str]
) -> ExportOptions:
    """Choose a recipe if none was. `earlier` are those of the release that this one adds to."""
    if options.recipe or chooses_recipes(options.where):
        return options
    with database.begin() as connection:
        present = recipes_with_samples(connection)
    if len(present) < 2:
        return options
    if not earlier and DEFAULT not in present:
        raise UsageError(
            f"The store has samples of {', '.join(present)}. "
            "Choose with --recipe, or repeat it to mix several."
        )
    chosen = tuple(earlier) or (DEFAULT,)
    others = ", ".join(name for name in present if name not in chosen)
    log.warning("Exporting %s only. For %s, give --recipe.", ", ".join(chosen), others)
    return replace(options, recipe=chosen)
