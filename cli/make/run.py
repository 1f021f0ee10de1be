"""`afcs run`: the main job."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.make import export, ingest, work
from afcs_store.cli.make.sources import source_options
from afcs_store.cli.options import open_store, recipe_option
from afcs_store.cli.output import counting_bar, json_option, print_result, printable
from afcs_store.export import check_export

if TYPE_CHECKING:
    from afcs_store.sources import ReadOptions
    from afcs_store.store import Store


@click.command()
@source_options
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(),
    help="The folder or URL for the release.",
)
@recipe_option
@work.work_options
@export.export_options
@export.fresh_option
@json_option
def run(
    sources: Sequence[str],
    options: "ReadOptions",
    out: str,
    recipes: Sequence[str],
    as_json: bool,
    **others: Any,
) -> None:
    """Ingest SOURCE, work until all is done, and export.

    Run it again after an edit, and only what changed goes to the model.
    """
    from afcs_store.workers.start import check_pins

    release = {name: others.pop(name) for name in ("format", "tokenizer", "shard_size", "fresh")}
    release = export.typed(release | {"seed": options.seed})
    release |= {"recipe": recipes} if recipes else {}
    with open_store(others) as store, _replacing(store, out, release):
        check_pins(store, recipes)
        ingested = ingest.ingest_with_progress(store, sources, options=options, recipes=recipes)
        print_result(ingested, ingest.describe(ingested), as_json)
        worked = work.work_with_progress(store, recipes=recipes, **others)
        print_result(worked, work.describe(worked), as_json)
        has_failed = work.has_failed(worked) or bool(ingested.failed)
        if worked.stopped_by == "signal":
            raise click.Abort
        with counting_bar("Exporting") as progress:
            manifest = store.export(out, progress, **release)
    print_result(manifest, export.describe(manifest, out), as_json)
    sys.exit(has_failed)


@contextmanager
def _replacing(store: "Store", folder: str, release: dict[str, Any]) -> Iterator[None]:
    """Check the export before any work. After a failure, say that the folder's release is old."""
    earlier = check_export(store.database, folder, **release)
    try:
        yield
    except BaseException:
        if earlier:
            name = export.shown(folder)
            warning = f"{name} still holds the earlier release {earlier.id}, which may be stale."
            click.echo(printable(warning), err=True)
        raise
