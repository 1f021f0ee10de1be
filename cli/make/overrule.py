"""`afcs retry`, `redo`, `remove` and `reject`: change what the store has decided."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import click

from afcs_store.cli.options import ID, recipe_option
from afcs_store.cli.output import amount, json_option, print_result

if TYPE_CHECKING:
    from afcs_store.synthesis.records import Stage


STAGE = click.Choice(["extract", "verify", "generate"])


@click.command()
@json_option
def retry(as_json: bool) -> None:
    """Queue failed tasks again, and whatever got no usable reply."""
    from afcs_store import Store

    with Store() as store:
        count = store.retry()
    print_result({"retried": count}, f"Queued {amount(count, 'failure')} again.", as_json)


@click.command()
@click.option("--stage", type=STAGE, required=True, help="Its results and what rests on them go.")
@click.option("--where", metavar="SQL", help="A condition on the documents view.")
@recipe_option
@json_option
def redo(stage: "Stage", where: str | None, recipes: Sequence[str], as_json: bool) -> None:
    """Run a stage again, with the model and prompts pinned now."""
    from afcs_store import Store

    with Store() as store:
        count = store.redo(stage, where, recipes)
    told = f"Queued {amount(count, 'document')}.{' Run `afcs work`.' if count else ''}"
    print_result({"documents": count}, told, as_json)


@click.command()
@click.argument("names", metavar="[TITLE]...", nargs=-1)
@click.option("--where", metavar="SQL", help="A condition on the documents view.")
@json_option
def remove(names: Sequence[str], where: str | None, as_json: bool) -> None:
    """Retire documents, with their facts and samples.

    A TITLE can also be the id that the source gives the document.
    """
    from afcs_store import Store

    if not names and not where:
        raise click.UsageError("Name the documents, or give --where.")
    with Store() as store:
        count = store.remove(*names, where=where)
    print_result({"removed": count}, f"Removed {amount(count, 'document')}.", as_json)


@click.command()
@click.argument("view", type=click.Choice(["facts", "samples"]))
@click.argument("ids", metavar="[ID]...", type=ID, nargs=-1)
@click.option("--where", metavar="SQL", help="A condition on that view.")
@click.option("--undo", is_flag=True, help="Take the rejection back.")
@json_option
def reject(
    view: Literal["facts", "samples"],
    ids: Sequence[int],
    where: str | None,
    undo: bool,
    as_json: bool,
) -> None:
    """Overrule facts or samples, so that no later export has them."""
    from afcs_store import Store

    if not ids and not where:
        raise click.UsageError("Give the ids, or --where.")
    with Store() as store:
        count = store.reject(view, ids, where=where, undo=undo)
    told = f"{'Restored' if undo else 'Rejected'} {amount(count, view.removesuffix('s'))}."
    print_result({view: count}, told, as_json)
