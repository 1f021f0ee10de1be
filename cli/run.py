"""`afcs run`: the main job."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from afcs_store.cli import export, ingest, work
from afcs_store.cli.output import json_option, print_json
from afcs_store.cli.sources import source_options
from afcs_store.export import ExportOptions, check_export
from afcs_store.sources import ReadOptions


@click.command()
@source_options
@click.option("--out", metavar="DIR", required=True, type=Path, help="Where the release goes.")
@ingest.recipe_option
@work.work_options
@export.export_options
@json_option
def run(
    sources: Sequence[str],
    options: ReadOptions,
    out: Path,
    recipes: Sequence[str],
    as_json: bool,
    **others: Any,
) -> None:
    """Ingest SOURCE, work until all is done, and export.

    Run it again after an edit, and only what changed goes to the model.
    """

    def tell(report: object, description: str) -> None:
        print_json(report) if as_json else click.echo(description)

    release = {name: others.pop(name) for name in ("format", "tokenizer", "shard_size")}
    release |= {"seed": options.seed, "recipe": recipes}
    check_export(out, ExportOptions(**release))
    with work.open_store(others) as store:
        ingested = ingest.ingest_with_progress(store, sources, options=options, recipes=recipes)
        tell(ingested, ingest.describe(ingested))
        worked = work.work_with_progress(store, recipes=recipes, **others)
        tell(worked, work.describe(worked))
        has_failed = work.has_failed(worked) or bool(ingested.failed)
        if worked.stopped_by == "signal":
            raise click.Abort
        with export.progress_bar() as progress:
            manifest = store.export(out, progress, **release)
        tell(manifest, export.describe(manifest, out))
    sys.exit(has_failed)
