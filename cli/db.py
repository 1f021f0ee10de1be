"""`afcs db`: look after the store's database."""

from pathlib import Path

import click
from msgspec.structs import astuple

from afcs_store.cli.output import counting_bar, json_option, print_result
from afcs_store.errors import UsageError
from afcs_store.settings import load_settings


@click.group()
def db() -> None:
    """Look after the store's database."""


@db.command()
@click.option(
    "--listen",
    "address",
    is_flag=False,
    flag_value="*",
    metavar="[ADDRESS]",
    help="Serve other hosts too, over TLS and with a password. By default, on every address.",
)
@click.option("--port", type=int, metavar="N", help="With --listen.  [default: 5432]")
@json_option
def start(address: str | None, port: int | None, as_json: bool) -> None:
    """Start the embedded server. Other commands do this when they need it."""
    from afcs_store.db.connection import listen
    from afcs_store.db.server import cluster, embedded

    home = _embedded_home()
    if address is not None:
        place = listen(load_settings(), address, cluster.PORT if port is None else port)
        description = f"The server of {home} listens at {place}. `afcs db url` prints its URL."
        print_result({"home": home, "running": True, "listens_at": place}, description, as_json)
    elif port is not None:
        raise UsageError("--port is for a server that other hosts use. Add --listen.")
    else:
        embedded.start(home)
        print_result({"home": home, "running": True}, f"The server of {home} is running.", as_json)


@db.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the embedded server."""
    from afcs_store.db.server import embedded

    home = _embedded_home()
    state = "has stopped" if embedded.stop(home) else "was not running"
    print_result({"home": home, "running": False}, f"The server of {home} {state}.", as_json)


@db.command()
@click.option("--admin", is_flag=True, help="The superuser's, for this host, even with --listen.")
@json_option
def url(admin: bool, as_json: bool) -> None:
    """Print a URL for psql or any other client, starting the embedded server if need be."""
    from afcs_store.db.connection import database_url, shared_url

    found = (database_url if admin else shared_url)(load_settings())
    print_result({"url": found}, found, as_json)


@db.command()
@json_option
def upgrade(as_json: bool) -> None:
    """Migrate the store to the schema that this afcs needs. Stop its workers first."""
    from afcs_store.db import connection

    with counting_bar("Upgrading") as progress:
        before, after = connection.upgrade(load_settings(), progress)
    description = f"The store is {'already' if before == after else 'now'} at revision {after}."
    print_result({"old_revision": before, "revision": after}, description, as_json)


@db.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def prune(yes: bool, as_json: bool) -> None:
    """Delete retired rows, except rejections and whatever a release refers to."""
    from afcs_store import Store

    summary = (
        "{0.segments:,} segments, {0.facts:,} facts, {0.samples:,} samples "
        "and {0.versions:,} earlier texts of documents"
    )
    with Store() as store:
        if not yes:
            if not any(astuple(found := store.prune(dry_run=True))):
                print_result(found, "There is nothing to prune.", as_json)
                return
            click.echo(f"Retired: {summary.format(found)}.", err=True)
            question = "Delete them? A revert will then cost model calls, and `rollback` is lost"
            click.confirm(question, abort=True, err=True)
        pruned = store.prune()
    print_result(pruned, f"Deleted {summary.format(pruned)}.", as_json)


def _embedded_home() -> Path:
    settings = load_settings()
    if settings.database_url:
        raise UsageError(
            "AFCS_DATABASE_URL names an outside server, which afcs does not start or stop. "
            "Unset it to use the embedded one."
        )
    return Path(settings.home).expanduser()
