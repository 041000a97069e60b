"""The verifiers in docs/receiving.md, run as they stand against real deliveries."""

import json
import subprocess
import sys

import pytest

from tests.e2e.checks import JWKS
from tests.support.api import unique
from tests.support.manual import blocks
from tests.support.programs import require_program

HEADINGS = {"standard": "Standard Webhooks", "rakesign": "RakeSign", "macaaw": "Macaaw"}
DATA = {"documentId": "Łódź 🎉"}

# Each reads calls as [seconds to move its clock, body, other arguments], and prints the results.
PYTHON_DRIVER = """
import datetime, sys, time, jwt.api_jwt

class Later(datetime.datetime):
    now = classmethod(lambda cls, tz: cls.fromtimestamp(time.time(), tz))

jwt.api_jwt.datetime, real_time, results = Later, time.time, []
for later, body, *arguments in json.load(sys.stdin):
    time.time = lambda: real_time() + later
    try:
        results.append(verify(body.encode(), *arguments))
    except Exception:
        results.append(None)
print(json.dumps(results))
"""
NODE_DRIVER = """
import { json } from "node:stream/consumers";

const realNow = Date.now, results = [];
for (const [later, body, ...rest] of await json(process.stdin)) {
  Date.now = () => realNow() + later * 1000;
  try {
    results.push(await verify(Buffer.from(body), ...rest));
  } catch {
    results.push(null);
  }
}
console.log(JSON.stringify(results));
"""


def run_verifier(language, format, calls):
    (block,) = blocks("docs/receiving.md", language, HEADINGS[format])
    if language == "python":
        command = [sys.executable, "-c", block.text + PYTHON_DRIVER]
    else:
        command = [require_program("node"), "--input-type=module", "-e", block.text + NODE_DRIVER]
    done = subprocess.run(command, input=json.dumps(calls).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module", params=HEADINGS)
def trial(request, stack, api, receiver):
    """A format, a genuine request, and calls of its verifier by what they stand for."""
    format, path, ours, theirs = request.param, receiver.path(), unique("b"), unique("a")
    endpoint = api.endpoint(ours, receiver.url(path), format=format)
    if format == "standard":
        # The receiver still has the old secret, whose signature now comes second.
        api.expect(200, "POST", f"/v1/webhooks/{endpoint['id']}/secret")
    api.endpoint(ours, receiver.url(path), format=format, sandbox=True)
    api.endpoint(theirs, receiver.url(path), format=format)
    for count, (team, sandbox) in enumerate([(ours, False), (ours, True), (theirs, False)], 1):
        api.publish(team, data=DATA, sandbox=sandbox)
        received = receiver.wait_for(path, count)
    genuine, sandboxed, foreign = received

    def call(request, later=0, body=None, signature=lambda text: text):
        headers = {name.lower(): value for name, value in request.headers.items()}
        headers |= {name: signature(headers[name]) for name in headers if "signature" in name}
        arguments = {
            "standard": [headers, endpoint.get("secret")],
            "rakesign": [headers, stack.url + JWKS, ours, endpoint["id"]],
            "macaaw": [signature(request.params.get("signature", "")), endpoint.get("secret")],
        }
        return [later, body or request.body.decode(), *arguments[format]]

    calls = {
        "genuine": call(genuine),
        "another team that registered this URL": call(foreign),
        "a sandbox endpoint at this URL": call(sandboxed),
        "changed body": call(genuine, body=genuine.body.decode().replace("🎉", "💸")),
        "no signature": call(genuine, signature=lambda text: ""),
        "changed signature": call(genuine, signature=lambda text: text[:-12] + "0" * 12),
    }
    if format != "macaaw":
        calls["six minutes old"] = call(genuine, later=360)
    return format, genuine, calls


@pytest.mark.parametrize("language", ["python", "js"])
def test_verifier_accepts_only_the_genuine_delivery(trial, language):
    format, genuine, calls = trial
    results = dict(zip(calls, run_verifier(language, format, list(calls.values())), strict=True))
    assert results == dict.fromkeys(calls) | {"genuine": genuine.json()}
