"""`tenterhook dev`: the whole stack on this machine, until it is interrupted."""

import signal
import ssl
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tenterhook_cli.local import LocalStackError, require_local_extra
from tenterhook_cli.local.running import Running, announce, announcement_path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class ApiType(StrEnum):
    HTTP = "HTTP"
    REST = "REST"


def dev(
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default="a free one", help="Port on 127.0.0.1.")
    ] = 0,
    ready_file: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Write the URL and root key here, as JSON, once ready."),
    ] = None,
    time_scale: Annotated[
        float, typer.Option(min=1, max=1e9, metavar="N", help="Divide the retry waits by N.")
    ] = 1,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST:PORT",
            show_default="all of loopback",
            help="Exempt this destination from the URL guard. Repeat for several.",
        ),
    ] = None,
    ca_file: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="Trust this certificate authority for receivers."
        ),
    ] = None,
    api_type: Annotated[
        ApiType, typer.Option(case_sensitive=False, help="The kind of API Gateway.")
    ] = ApiType.HTTP,
) -> None:
    """Run the stack on this machine, without Docker or an AWS account. Nothing is kept."""
    parameters = {"ApiType": api_type.value, "TimeScale": f"{time_scale:.12g}"}
    try:
        require_local_extra()
        if allow:
            parameters["AllowedDestinations"] = _destinations(allow)
        ca_pem = _read_certificates(ca_file) if ca_file else b""
        with suppress(KeyboardInterrupt):
            for number in STOP_SIGNALS:
                signal.signal(number, _stop)
            _serve(port, parameters, ca_pem, ready_file)
    except (LocalStackError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def _serve(port: int, parameters: dict[str, str], ca_pem: bytes, ready_file: Path | None) -> None:
    from tenterhook_cli.local.deployer import deploy
    from tenterhook_cli.local.emulator import embedded_emulator

    files = [announcement_path()]
    if ready_file:
        # One left by an earlier run would tell a waiting script that this one is ready.
        ready_file.unlink(missing_ok=True)
        files.append(ready_file)
    with embedded_emulator(port, remove_on_exit=files) as emulator:
        stack = deploy(emulator, parameters=parameters, ca_pem=ca_pem)
        typer.echo(f"URL:          {stack.url}")
        typer.echo(f"Root key:     {stack.root_key}")
        typer.echo(f"AWS endpoint: {emulator.url}")
        typer.echo("Ready. Press Ctrl-C to stop.")
        with announce(Running(stack.url, stack.root_key, emulator.url, stack.name), files):
            emulator.wait()


def _stop(*_: object) -> None:
    # A second signal must not cut the cleanup short.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _destinations(entries: list[str]) -> str:
    from tenterhook.transport.destinations import Destinations

    try:
        Destinations(entries)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--allow") from None
    return ",".join(entries)


def _read_certificates(path: Path) -> bytes:
    try:
        ssl.create_default_context(cafile=path)
    except ssl.SSLError:
        raise typer.BadParameter(
            f"{path} holds no certificate in PEM format.", param_hint="--ca-file"
        ) from None
    return path.read_bytes()
