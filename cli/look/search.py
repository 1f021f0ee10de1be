"""`afcs search` and `afcs embeddings`: find facts by words and by meaning."""

from typing import Any

import click

from afcs_store.cli.options import section_type_option, status_option, title_option
from afcs_store.cli.output import FACT_COLUMNS, csv_option, json_option, print_some


@click.command()
@click.argument("text", nargs=-1, required=True)
@title_option
@section_type_option
@status_option
@click.option("--limit", default=10, show_default=True, help="How many facts, up to 1,000.")
@click.option("--words", "words_only", is_flag=True, help="By words alone, with no model to load.")
@json_option
@csv_option
def search(text: tuple[str, ...], as_json: bool, as_csv: bool, **options: Any) -> None:
    """Find facts by their words and their meaning.

    Meaning counts once `afcs work --stage embed` has run.
    """
    from afcs_store import Store

    with Store() as store, store.search(" ".join(text), **options) as rows:
        print_some(rows, FACT_COLUMNS, as_json, as_csv)


@click.group()
def embeddings() -> None:
    """Index or drop the vectors that search uses."""


@embeddings.command()
@click.option("--memory", metavar="SIZE", help="For the build: about 1.5GB a million facts.")
def index(memory: str | None) -> None:
    """Build the HNSW index, which makes search by meaning quick."""
    from afcs_store import Store

    with Store() as store:
        is_new = store.index_embeddings(memory)
    click.echo("Built the index." if is_new else "The index is there already.")


@embeddings.command()
@click.confirmation_option(prompt="Delete every vector?", help="Do not ask.")
def drop() -> None:
    """Delete the vectors, and turn the embed stage off."""
    from afcs_store import Store

    with Store() as store:
        store.drop_embeddings()
    click.echo("Embedding is off. Search goes by words alone.")
