"""Calls that race each other."""

import threading
from concurrent.futures import ThreadPoolExecutor


def together(count, call):
    """The results of `call(0)`, `call(1)` and so on, all started at the same moment."""
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return call(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))
