"""Programs that some tests need and a machine may lack."""

import os
import shutil

import pytest


def require_program(*names):
    """The path of the first of these that is installed. Otherwise skips, or in CI fails."""
    for name in names:
        if path := shutil.which(name):
            return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{names[0]} is not installed")
