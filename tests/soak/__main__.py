"""`make soak`: long trials on the local stack. Exits 1 if one of them breaks a promise."""

import json
import os
import sys
import time
from typing import Annotated

import typer

from tenterhook_cli.local.emulator import DUMMY_AWS_ENVIRONMENT
from tests.soak import endurance, isolation, recovery
from tests.soak.rig import open_rig

TRIALS = {
    trial.__name__.rpartition(".")[2]: trial.run for trial in (isolation, recovery, endurance)
}


def main(
    trials: Annotated[list[str] | None, typer.Argument(help=", ".join(TRIALS))] = None,
    share: Annotated[float, typer.Option(min=0.01, max=1, help="Of the full size.")] = 1,
):
    if unknown := set(trials or ()) - set(TRIALS):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(TRIALS)}.")
    os.environ.update(DUMMY_AWS_ENVIRONMENT, AWS_ENDPOINT_URL="http://127.0.0.1:9")
    broken = []
    for name in trials or TRIALS:
        started = time.monotonic()
        with open_rig() as rig:
            figures, passed = TRIALS[name](rig, share)
        print(f"{name}: {'passed' if passed else 'FAILED'} in {time.monotonic() - started:.0f} s")
        print(json.dumps(figures, indent=2), flush=True)
        broken += [] if passed else [name]
    sys.exit(f"Failed: {', '.join(broken)}" if broken else 0)


typer.run(main)
