"""The `afcs` command. Each subcommand is imported only when it is run or listed."""

import gc
import logging
import os
import sys
from difflib import get_close_matches
from importlib import import_module

import click

from afcs_store.errors import AfcsError, UsageError

SECTIONS = {
    "Make a corpus": {
        "run": "make.run",
        "ingest": "make.ingest",
        "work": "make.work",
        "export": "make.export",
        "sync": "make.sync",
    },
    "Spend a budget": {
        "estimate": "make.estimate",
        "annotate": "make.budget",
        "prioritize": "make.budget",
        "topup": "make.budget",
    },
    "Look at it": {
        "status": "look.status",
        "ui": "look.ui",
        "sql": "look.views",
        "facts": "look.views",
        "search": "look.search",
        "show": "look.show",
        "trace": "look.trace",
        "changes": "look.views",
        "conflicts": "look.conflicts",
        "parse": "make.parse",
    },
    "Correct it": {
        "reject": "make.overrule",
        "remove": "make.overrule",
        "rollback": "make.overrule",
        "redo": "make.overrule",
        "retry": "make.overrule",
    },
    "Measure it": {
        "audit": "measure.audit",
        "coverage": "look.coverage",
        "compare": "measure.compare",
        "eval": "measure.eval",
    },
    "Set up": {
        "doctor": "doctor",
        "fetch": "fetch",
        "db": "db",
        "embeddings": "look.search",
        "completion": "completion",
    },
}
"""The headings of the help, each with its commands and their modules."""
COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}
GC_THRESHOLD = 50_000
"""At Python's default of 700, collecting can take over a third of the time on a long document."""


class WrongCall(click.ClickException):
    """Like the usage error of click, without the usage line."""

    exit_code = 2


def _command(name: str) -> click.Command:
    command: click.Command = getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name)
    return command


class Afcs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Click suggests only the commands that it holds, and this group holds none."""
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            for meant in get_close_matches(args[0], COMMANDS, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {meant!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), _command(name).get_short_help_str(200)) for name in names]
                )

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
            raise click.ClickException(printable(_advised(first_line(error)))) from None


def _advised(fault: str) -> str:
    if fault.startswith(("permission denied", "must be owner")):
        return f"The database refused: {fault}. Use a role that may do this; see docs/database.md."
    return f"The database failed: {fault}. Check it, and run this again."


@click.group(cls=Afcs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="afcs-store")
def main() -> None:
    """Turn documents into verified facts, and into training samples that state them."""
    from afcs_store.cli.output import PrintableFormatter

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    gc.set_threshold(GC_THRESHOLD)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(PrintableFormatter())
    logging.basicConfig(handlers=[handler])
