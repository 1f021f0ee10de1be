"""`afcs doctor`: check the store, the engine and the model before a long run."""

import sys
from typing import Any

import click

from afcs_store.cli.options import model_options
from afcs_store.cli.output import json_option, print_result, printable


@click.command()
@model_options
@json_option
def doctor(as_json: bool, **settings: Any) -> None:
    """Check that the store opens and that the model answers."""
    import asyncio

    from afcs_store.workers.doctor import examine

    async def report() -> bool:
        is_well = True
        async for check in examine(**settings):
            line = f"{'ok' if check.ok else 'FAILED':<8}{check.check:<10}{printable(check.detail)}"
            print_result(check, line, as_json)
            is_well &= check.ok
        return is_well

    sys.exit(not asyncio.run(report()))
