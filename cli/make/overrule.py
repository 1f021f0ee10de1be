"""`afcs retry`, `redo`, `remove`, `rollback` and `reject`: change what the store has decided."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import click

from afcs_store.cli.make.ingest import cost_line
from afcs_store.cli.options import ID, recipe_option, stacked
from afcs_store.cli.output import amount, json_option, print_result

if TYPE_CHECKING:
    from afcs_store import Store
    from afcs_store.db.write.bill import Discard
    from afcs_store.synthesis.records import Stage


STAGE = click.Choice(["extract", "verify", "generate"])
_where = click.option("--where", metavar="SQL", help="A condition on the documents view.")
_documents = stacked(click.argument("names", metavar="[TITLE]...", nargs=-1), _where)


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
@_where
@recipe_option
@click.option("--dry-run", is_flag=True, help="Show the cost, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before redoing the whole store.")
@json_option
def redo(
    stage: "Stage",
    where: str | None,
    recipes: Sequence[str],
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Run a stage again, with the model and prompts pinned now."""
    from afcs_store import Store

    with Store() as store:
        if dry_run or (where is None and not yes):
            cost = store.redo_cost(stage, where, recipes)
            if dry_run:
                print_result(cost, f"{_discarding(stage, cost)}\nNothing was changed.", as_json)
                return
            if cost.documents:
                click.echo(_discarding(stage, cost), err=True)
                click.confirm("This cannot be undone. Go on?", abort=True, err=True)
        count = store.redo(stage, where, recipes)
    told = f"Queued {amount(count, 'document')}.{' Run `afcs work`.' if count else ''}"
    print_result({"documents": count}, told, as_json)


def _discarding(stage: "Stage", cost: "Discard") -> str:
    facts, samples = amount(cost.facts, "fact"), amount(cost.samples, "sample")
    lost = {"extract": f"{facts} and {samples}", "verify": f"the verdicts on {facts}"}
    documents = amount(cost.documents, "document")
    return f"Would discard {lost.get(stage, samples)} in {documents}.\n{cost_line(cost)}"


@click.command()
@_documents
@click.option("--undo", is_flag=True, help="Bring them back. --where is then on removed_documents.")
@json_option
def remove(names: Sequence[str], where: str | None, undo: bool, as_json: bool) -> None:
    """Keep documents out, with their facts and samples.

    No ingest or sync brings them back. A TITLE can also be the id that the source gives a document.
    """
    with _open(names, where) as store:
        count = store.remove(*names, where=where, undo=undo)
    if undo:
        told = f"Restored {amount(count, 'document')}. Any that were pruned return when ingested."
        print_result({"restored": count}, told, as_json)
    else:
        print_result({"removed": count}, f"Removed {amount(count, 'document')}.", as_json)


@click.command()
@_documents
@click.option("--undo", is_flag=True, help="Let the next ingest or sync bring the edit again.")
@json_option
def rollback(names: Sequence[str], where: str | None, undo: bool, as_json: bool) -> None:
    """Go back to the text from before a document's last edit.

    Its facts and samples return with no model call. No ingest or sync brings that edit again.
    """
    with _open(names, where) as store:
        count = store.rollback(*names, where=where, undo=undo)
    documents = amount(count, "document")
    told = f"The next ingest or sync updates {documents}." if undo else f"Rolled back {documents}."
    print_result({"documents": count}, told, as_json)


def _open(names: Sequence[str], where: str | None) -> "Store":
    from afcs_store import Store

    if not names and not where:
        raise click.UsageError("Name the documents, or give --where.")
    return Store()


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
