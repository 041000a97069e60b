"""A deployed stack, reached through AWS's APIs by the names in its outputs."""

import json
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tenterhook_cli.failures import ExitCode, Failure

#: Longer than the sweep function may run.
_READ_TIMEOUT = 150
_DENIALS = ("AccessDenied", "ExpiredToken", "InvalidClientTokenId", "UnrecognizedClient")


class Stack:
    def __init__(self, name: str, client: Callable[[str], Any]) -> None:
        self.name = name
        self._client = client

    @classmethod
    def on_aws(cls, name: str, profile: str | None, region: str | None) -> Self:
        """With the user's own AWS settings, `AWS_ENDPOINT_URL` among them."""
        config = Config(read_timeout=_READ_TIMEOUT, retries={"mode": "standard"})

        @cache
        def client(service: Any) -> Any:
            session = boto3.Session(profile_name=profile, region_name=region)
            return session.client(service, config=config)

        return cls(name, client)

    def call(self, service: str, operation: str, **request: object) -> Any:
        try:
            return getattr(self._client(service), operation)(**request)
        except (BotoCoreError, ClientError) as error:
            denied = any(code in str(error) for code in _DENIALS)
            exit_code = ExitCode.DENIED if denied else ExitCode.UNREACHABLE
            raise Failure(f"the stack {self.name}: {error}", exit_code) from error

    def output(self, name: str) -> str:
        if name not in self._outputs:
            message = f"the stack {self.name} has no output {name}. Is it a deployed Tenterhook?"
            raise Failure(message, ExitCode.UNREACHABLE)
        return self._outputs[name]

    def secret(self, output: str) -> Any:
        return self.call("secretsmanager", "get_secret_value", SecretId=self.output(output))

    def keys(self, output: str) -> list[str]:
        """The keys in the secret that `output` names, the current one first."""
        keys: list[str] = self.secret(output)["SecretString"].split()
        if not keys:
            raise Failure(f"the secret {self.output(output)} holds no key.")
        return keys

    def sweep(self, task: str, **arguments: object) -> dict[str, Any]:
        """Have the sweep function do a task, and wait for its answer."""
        reply = self.call(
            "lambda",
            "invoke",
            FunctionName=self.output("SweepFunctionName"),
            Payload=json.dumps({"task": task, **arguments}),
        )
        answer: dict[str, Any] = json.load(reply["Payload"])
        if "FunctionError" in reply:
            raise Failure(f"the sweep function failed at {task}: {answer.get('errorMessage')}")
        return answer

    @cached_property
    def _outputs(self) -> dict[str, str]:
        (stack,) = self.call("cloudformation", "describe_stacks", StackName=self.name)["Stacks"]
        return {one["OutputKey"]: one["OutputValue"] for one in stack.get("Outputs", [])}
