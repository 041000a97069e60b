"""`tenterhook demo`: a stack, a receiver and a short tour, all gone again afterwards."""

import ssl

from tenterhook_cli.local import require_local_extra
from tenterhook_cli.options import Format, FormatChoice
from tenterhook_cli.run import Run

_TIME_SCALES = {Format.STANDARD: 5, Format.RAKESIGN: 10, Format.MACAAW: 60}


def demo(run: Run, format: FormatChoice = Format.RAKESIGN) -> None:
    """Watch a signed delivery, a retry and a replay, on a stack that is started for the purpose."""
    require_local_extra()
    import trustme

    from tenterhook_cli.local.deployer import deploy
    from tenterhook_cli.local.emulator import embedded_emulator
    from tenterhook_cli.receiving.server import receiver
    from tenterhook_cli.receiving.tour import Tour
    from tenterhook_client import Client

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    scale = _TIME_SCALES[format]
    run.out.say(("Deploying Tenterhook to an AWS emulator on this machine", "bold"))
    with embedded_emulator() as emulator, receiver(tls=tls) as server:
        with run.out.progress("Deploying"):
            parameters = {"TimeScale": str(scale)}
            stack = deploy(emulator, parameters=parameters, ca_pem=authority.cert_pem.bytes())
        run.out.tick(f"the API is up, with retry waits divided by {scale}")
        with Client(stack.url, stack.root_key) as client:
            Tour(client, server, format.value, run.out).tell()
    run.out.say()
    run.out.say(("Everything verified.", "bold green"), " For a stack to keep: tenterhook dev")
