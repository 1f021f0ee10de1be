"""The `afcs` command. Each subcommand is imported only when it is run or listed."""

import gc
import logging
import os
import sys
from importlib import import_module

import click

from afcs_store.errors import AfcsError, UsageError

COMMANDS = {
    "run": "run",
    "ingest": "ingest",
    "sync": "sync",
    "parse": "parse",
    "work": "work",
    "status": "status",
    "sql": "look",
    "facts": "look",
    "changes": "look",
    "export": "export",
    "locate": "export",
    "retry": "overrule",
    "redo": "overrule",
    "remove": "overrule",
    "reject": "overrule",
    "coverage": "coverage",
    "eval": "eval",
    "db": "db",
    "doctor": "doctor",
}
"""Each command and its module, in the order of the help."""
GC_THRESHOLD = 50_000
"""At Python's default of 700, collecting can take over a third of the time on a long document."""


class WrongCall(click.ClickException):
    """Like the usage error of click, without the usage line."""

    exit_code = 2


class Afcs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> object:
        from afcs_store.cli.output import printable

        try:
            return super().invoke(ctx)
        except AfcsError as error:
            kind = WrongCall if isinstance(error, UsageError) else click.ClickException
            raise kind(printable(str(error))) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            from afcs_store.db.driver import first_line, is_database_fault

            if not is_database_fault(error):
                raise
            message = f"The database failed: {first_line(error)}. Check it, and run this again."
            raise click.ClickException(printable(message)) from None


@click.group(cls=Afcs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="afcs-store")
def main() -> None:
    """Turn documents into verified facts, and into training samples that state them."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    gc.set_threshold(GC_THRESHOLD)
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
