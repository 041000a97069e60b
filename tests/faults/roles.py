"""The template's roles, applied as AWS applies them.

The emulator checks a batch or a transaction by the call's own name. AWS checks each statement
or item in it, under other names.
"""

import functools
import json
from fnmatch import fnmatchcase

from samtranslator.yaml_helper import yaml_parse

from tenterhook_cli.local.packaging import source_template
from tests.support.world import CHORES, DEAD, DELIVERIES, PARKED, REJECTS

_QUEUES = {
    DELIVERIES: "DeliveryQueue",
    CHORES: "ChoreQueue",
    DEAD: "DeadLetterQueue",
    PARKED: "ParkedQueue",
    REJECTS: "IntakeRejectsQueue",
}
_SECRETS = {"root": "RootKey", "encryption": "EncryptionKey"}
_TRANSACTED = {
    "Put": "PutItem",
    "Update": "UpdateItem",
    "Delete": "DeleteItem",
    "ConditionCheck": "ConditionCheckItem",
}


def denied(function, call):
    """The actions that a call needs and the function's role lacks."""
    actions, resource = _needs(call.operation, call.request)
    return [action for action in actions if not _allows(function, action, resource)]


def _needs(operation, request):
    """The actions, and text that names their resource in a policy."""
    if "QueueUrl" in request:
        return {f"sqs:{operation.removesuffix('Batch')}"}, f'"{_QUEUES[request["QueueUrl"]]}"'
    match operation:
        case "StartExecution":
            return {"states:StartExecution"}, '"WaitStateMachine"'
        case "PutEvents":
            return {"events:PutEvents"}, '"EventBus"'
        case "GetSecretValue":
            return {"secretsmanager:GetSecretValue"}, f'"{_SECRETS[request["SecretId"]]}"'
        case "BatchExecuteStatement":
            names = {f"PartiQL{s['Statement'].split()[0].title()}" for s in request["Statements"]}
        case "TransactWriteItems":
            names = {_TRANSACTED[kind] for item in request["TransactItems"] for kind in item}
        case _:
            names = {operation}
    resource = "/index/" if "IndexName" in request else '"Table", "Arn"'
    return {f"dynamodb:{name}" for name in names}, resource


@functools.cache
def _allows(function, action, resource):
    policies = resources()[f"{function}Role"]["Properties"]["Policies"]
    return any(
        fnmatchcase(action, pattern) and resource in json.dumps(statement["Resource"])
        for policy in policies
        for statement in policy["PolicyDocument"]["Statement"]
        for pattern in _listed(statement["Action"])
    )


def _listed(actions):
    return [actions] if isinstance(actions, str) else actions


@functools.cache
def resources():
    return yaml_parse(source_template().read_text())["Resources"]
