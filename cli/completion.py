"""`afcs completion`: the script that makes a shell complete commands and options."""

from typing import Literal

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: Literal["bash", "zsh", "fish"]) -> None:
    """Print the tab completion script for a shell.

    \b
    bash  add to ~/.bashrc:  eval "$(afcs completion bash)"
    zsh   add to ~/.zshrc, after compinit:  eval "$(afcs completion zsh)"
    fish  run once:  afcs completion fish > ~/.config/fish/completions/afcs.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "afcs", "_AFCS_COMPLETE", f"{shell}_source")
