"""`tenterhook dev` as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.stack import eventually

COMMAND = Path(sys.executable).with_name("tenterhook")


class Dev:
    """Keeps its temporary files, its state and its output under `folder`."""

    def __init__(self, folder, *options, command=COMMAND, **environment):
        self.temporary, self.state = folder / "tmp", folder / "state"
        self.ready_file, self._output = folder / "ready.json", folder / "output"
        self.temporary.mkdir(parents=True)
        folders = {"TMPDIR": str(self.temporary), "XDG_STATE_HOME": str(self.state)}
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [command, "dev", "--ready-file", self.ready_file, *options],
                cwd=folder,
                env=os.environ | folders | environment,
                stdout=output,
                stderr=output,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(60)

    @property
    def output(self):
        return self._output.read_text()

    def wait_until_ready(self):
        eventually(lambda: self.ready_file.exists() or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.output
        self.ready = json.loads(self.ready_file.read_text())
        self.url, self.root_key = self.ready["url"], self.ready["rootKey"]

    def files_left(self):
        made = [*self.temporary.iterdir(), *self.state.rglob("*.json"), self.ready_file]
        return [path for path in made if path.exists()]
