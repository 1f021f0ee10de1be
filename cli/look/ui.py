"""`afcs ui`: serve the web page."""

import click

from afcs_store.cli.output import json_option, print_result


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    show_default=True,
    help="On 127.0.0.1. With 0, any that is free.",
)
@json_option
def ui(port: int, as_json: bool) -> None:
    """Look through the store in a browser, and reject what is bad.

    It prints an address with a key that is new at each start, and serves until Ctrl-C.
    """
    from afcs_store import Store
    from afcs_store.cli.page import serve

    def announce(url: str) -> None:
        print_result({"url": url}, url, as_json)
        click.echo("Open this address. Whoever has it can use the page. Ctrl-C stops.", err=True)

    with Store() as store:
        serve(store, port, announce)
