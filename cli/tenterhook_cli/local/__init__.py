"""The stack on an AWS emulator, for development and tests.

with embedded_emulator() as emulator:
    stack = deploy(emulator, parameters={"TimeScale": "1000"})
"""

from importlib.util import find_spec


class LocalStackError(Exception):
    """The local stack could not start, or stopped. The message is written for the user."""


def require_local_extra() -> None:
    """Call this before importing the modules that need the `local` extra."""
    if not (find_spec("ministack") and find_spec("samtranslator")):
        raise LocalStackError(
            "the local stack needs the 'local' extra. "
            "In a checkout of Tenterhook, install it with: pip install '.[local]'"
        )
