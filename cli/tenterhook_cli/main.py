"""The `tenterhook` command. A command's module imports its heavy libraries only when it runs."""

import typer

from tenterhook_cli import dev

# Locals would put API keys in a traceback.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_show_locals=False)


@app.callback()
def tenterhook() -> None:
    """Outbound webhooks in your own AWS account: signed, retried, kept and replayable."""


app.command()(dev.dev)


def main() -> None:
    app()
