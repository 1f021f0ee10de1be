"""`afcs status`: what the store holds, what is left to do, and what went wrong."""

from collections.abc import Sequence

import click
from msgspec import Struct
from msgspec.structs import astuple

from afcs_store.cli.output import counted, json_option, print_json, print_table

REASONS_SHOWN = 12


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show progress, cost, and drops and failures by reason."""
    from afcs_store import Store

    with Store() as store:
        found = store.status()
    if as_json:
        print_json(found)
        return
    click.echo(f"Documents  {found.documents:,}")
    click.echo(f"Facts      {counted(found.facts)}")
    if supported := found.facts.get("supported"):
        click.echo(f"Covered    {found.covered:,} ({found.covered / supported:.1%} of supported)")
    click.echo(f"Samples    {counted(found.samples)}")
    if not found.tasks:
        click.echo("Tasks      none")
    _section("Tasks", found.tasks)
    _section("Usage", found.usage)
    _section("Most drops (the drops view has all)", found.drops[:REASONS_SHOWN])
    _section("Failures (`afcs retry` tries them again)", found.failures[:REASONS_SHOWN])


def _section(heading: str, records: Sequence[Struct]) -> None:
    if records:
        click.secho(f"\n{heading}", bold=True)
        print_table(records[0].__struct_fields__, map(astuple, records))
