"""A loopback server in the API's place, under a path of its own, as a stage would be."""

import json

from tests.support.receiver import Answer

LOST = Answer(raw=lambda connection: None, close=True)


def answer(document, status=200):
    return Answer(status, body=json.dumps(document).encode())


class Service:
    def __init__(self, server):
        self._server = server
        self._stage = server.path()
        self.url = server.url(self._stage)

    def script(self, path, *answers):
        self._server.script(self._stage + path, *answers)

    def requests(self, path):
        return self._server.requests(self._stage + path)
