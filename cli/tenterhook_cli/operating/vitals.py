"""What AWS knows about a stack's health."""

from typing import Any

from tenterhook_cli.operating.queues import Queue, depth
from tenterhook_cli.stack import Stack

#: One page. AWS throttles this call hard, and has no count of running executions.
MOST_WAITS = 1000


def vitals(stack: Stack) -> dict[str, Any]:
    return {
        "queues": [{"name": queue.value, **depth(stack, queue)} for queue in Queue],
        "longWaits": _long_waits(stack),
        "alarms": _firing(stack),
    }


def _long_waits(stack: Stack) -> int:
    reply = stack.call(
        "stepfunctions",
        "list_executions",
        stateMachineArn=stack.output("WaitStateMachineArn"),
        statusFilter="RUNNING",
        maxResults=MOST_WAITS,
    )
    return len(reply["executions"])


def _firing(stack: Stack) -> list[dict[str, str]]:
    """By the names that the template and the runbook use."""
    names = stack.resources("AWS::CloudWatch::Alarm")
    reply = stack.call(
        "cloudwatch", "describe_alarms", AlarmNames=list(names), StateValue="ALARM", MaxRecords=100
    )
    return [
        {"name": names[alarm["AlarmName"]], "description": alarm["AlarmDescription"]}
        for alarm in reply["MetricAlarms"]
    ]
