"""From what the handlers did to the lines of a bill. Prices are us-east-1's list prices."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bench import capacity, template
from bench.capacity import Units
from bench.invocations import POST, Invocation
from tenterhook.aws.secrets import CACHE_FOR
from tenterhook.model.time import SECOND

MILLION, GB = 10**6, 2**30
MONTHS_KEPT = 3

#: Dollars for one of each thing.
PRICES = {
    "HTTP API requests": 1.00 / MILLION,
    "Lambda requests": 0.20 / MILLION,
    "Lambda GB-seconds": 13.33 / MILLION,
    "DynamoDB write units": 0.625 / MILLION,
    "DynamoDB read units": 0.125 / MILLION,
    "Table bytes, three months": MONTHS_KEPT * 0.25 / GB,
    "Recovery bytes, three months": MONTHS_KEPT * 0.20 / GB,
    "SQS requests, fair": 0.50 / MILLION,
    "SQS requests, empty": 0.40 / MILLION,
    "Step Functions transitions": 25 / MILLION,
    "EventBridge events": 1.00 / MILLION,
    "Secrets Manager requests": 5 / MILLION,
    "Log bytes": 0.50 / GB,
    "Egress bytes": 0.09 / GB,
    "Metrics": 0.30,
    "Alarms": 0.10,
    "Secrets": 0.40,
    "KMS keys": 1.00,
}

_SQS_CHUNK = 64 * 1024
_HTTP_API_CHUNK = 512 * 1024
#: What CloudWatch Logs adds to each line.
_LOG_OVERHEAD = 26

Quantities = dict[str, float]


def quantities(invocations: Sequence[Invocation], units: Units) -> Quantities:
    used = Counter[str]()
    for invocation in invocations:
        used.update(_of_invocation(invocation))
    return {
        **used,
        "DynamoDB write units": units.writes,
        "DynamoDB read units": units.reads,
        "Table bytes, three months": units.stored,
        "Recovery bytes, three months": units.stored,
    }


def lines(used: Mapping[str, float], times: float = 1) -> dict[str, dict[str, float]]:
    """Each thing used, in the order of the price list, with the whole taken `times` over."""
    return {
        name: {"quantity": used[name] * times, "usd": used[name] * times * price}
        for name, price in PRICES.items()
        if used.get(name)
    }


def total(bill: Mapping[str, Mapping[str, float]]) -> float:
    return sum(line["usd"] for line in bill.values())


def _of_invocation(invocation: Invocation) -> Quantities:
    event, ran, seconds = invocation.event, invocation.ran, invocation.billed_seconds
    used: Quantities = dict.fromkeys(PRICES, 0)
    used["Lambda requests"] = 1
    used["Lambda GB-seconds"] = seconds * invocation.megabytes / 1024
    used["Log bytes"] = sum(len(line) + _LOG_OVERHEAD for line in ran.log_lines)
    if "Records" in event:
        # Lambda's poller receives the batch, and deletes it afterwards.
        used["SQS requests, fair"] = _chunks(record["body"] for record in event["Records"]) + 1
        # It reads the encryption key by the clock, which a short run would sample badly.
        used["Secrets Manager requests"] = seconds * SECOND / CACHE_FOR
    elif "rawPath" in event:
        used["HTTP API requests"] = max(math.ceil(len(event["body"]) / _HTTP_API_CHUNK), 1)
        used["Egress bytes"] = len(str(ran.result))
    for request in invocation.requests:
        entries = request.body.get("Entries", [])
        if request.operation == POST:
            used["Egress bytes"] += request.byte_count
        elif request.operation == "SendMessageBatch":
            used["SQS requests, fair"] += _chunks(entry["MessageBody"] for entry in entries)
        elif request.operation == "ReceiveMessage":
            used["SQS requests, empty"] += 1
        elif request.operation == "StartExecution":
            (machine,) = template.resources("Serverless::StateMachine")
            # The start and the end are billed as well as each state.
            used["Step Functions transitions"] += len(machine["Definition"]["States"]) + 2
            used["SQS requests, fair"] += _chunks([request.body["input"]])
        elif request.operation == "PutEvents":
            used["EventBridge events"] += len(entries)
        elif request.operation not in (*capacity.OPERATIONS, "GetSecretValue"):
            raise ValueError(f"no price for {request.operation}")
    return used


def _chunks(bodies: Iterable[str]) -> int:
    return math.ceil(sum(map(len, bodies)) / _SQS_CHUNK)
