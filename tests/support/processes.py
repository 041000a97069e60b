"""Which processes run, and who started them."""

import subprocess


def live_processes():
    """Each process id with its parent's, zombies aside."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = map(str.split, table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def descendants(ancestor):
    """Process ids, the nearest first."""
    parents = live_processes()
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return family[1:]
