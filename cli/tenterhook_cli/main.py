"""The `tenterhook` command. A command's module imports its heavy libraries only when it runs."""

import typer

from tenterhook_cli import dev
from tenterhook_cli.command import command, shared_options
from tenterhook_cli.commands import demo

# Locals would put API keys in a traceback.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_show_locals=False)
app.callback(
    help="Outbound webhooks in your own AWS account: signed, retried, kept and replayable."
)(shared_options)

app.command()(command(demo.demo, finds_stack=False))
app.command()(dev.dev)


def main() -> None:
    app()
