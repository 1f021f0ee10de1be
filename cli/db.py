"""`afcs db`: look after the store's database."""

from pathlib import Path

import click

from afcs_store.errors import UsageError
from afcs_store.settings import load_settings


@click.group()
def db() -> None:
    """Look after the store's database."""


@db.command()
def start() -> None:
    """Start the embedded server. Other commands do this when they need it."""
    from afcs_store.db import embedded

    home = _embedded_home()
    embedded.start(home)
    click.echo(f"The server of {home} is running.")


@db.command()
def stop() -> None:
    """Stop the embedded server."""
    from afcs_store.db import embedded

    home = _embedded_home()
    state = "has stopped" if embedded.stop(home) else "was not running"
    click.echo(f"The server of {home} {state}.")


@db.command()
def url() -> None:
    """Print a URL for psql or any other client, starting the embedded server if need be."""
    from afcs_store.db.connection import database_url

    click.echo(database_url(load_settings()))


@db.command()
def upgrade() -> None:
    """Migrate the store to the schema that this afcs needs. Stop its workers first."""
    from afcs_store.db import connection

    before, after = connection.upgrade(load_settings())
    click.echo(f"The store is {'already' if before == after else 'now'} at revision {after}.")


@db.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def prune(yes: bool) -> None:
    """Delete retired rows, except rejections and whatever a release refers to."""
    from afcs_store import Store

    summary = "{0.segments:,} segments, {0.facts:,} facts and {0.samples:,} samples"
    with Store() as store:
        if not yes:
            if not any(found := store.prune(dry_run=True)):
                click.echo("There is nothing to prune.")
                return
            click.echo(f"Retired: {summary.format(found)}.")
            question = "Delete them? A revert to their text will then cost model calls"
            click.confirm(question, abort=True, err=True)
        click.echo(f"Deleted {summary.format(store.prune())}.")


def _embedded_home() -> Path:
    settings = load_settings()
    if settings.database_url:
        raise UsageError(
            "AFCS_DATABASE_URL names an outside server, which afcs does not start or stop. "
            "Unset it to use the embedded one."
        )
    return Path(settings.home).expanduser()
