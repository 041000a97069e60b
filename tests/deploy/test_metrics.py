"""Each metric filter, matched against the lines that the functions really write."""

import re

import pytest

from tenterhook_cli.local.packaging import read_template, source_template
from tests.deploy.flow import publish, register
from tests.support.stack import eventually

RESOURCES = read_template(source_template())["Resources"]


@pytest.fixture(scope="module")
def busy(stack, receiver):
    """The stack, after a failed attempt, an event with no target and a cleanup."""
    publish(stack, register(stack, receiver.url(receiver.path(500, 200))))
    publish(stack, {"teamId": "team-without-endpoints"})
    stack.invoke("Sweep", {"task": "cleanup"})
    return stack


@pytest.mark.parametrize("name", ["Attempt", "FailedAttempt", "PublishUntargeted", "Cleanup"])
def test_filter_finds_its_line_and_its_value(busy, name):
    properties = RESOURCES[f"{name}Filter"]["Properties"]
    function = properties["LogGroupName"]["Ref"].removesuffix("Logs")
    terms = re.findall(r'\$\.(\w+) (?:= "(\w+)"|IS FALSE)', properties["FilterPattern"])
    fields = {field: text or False for field, text in terms}
    assert "message" in fields

    line = eventually(lambda: busy.logs(function, **fields))[0]

    value = properties["MetricTransformations"][0]["MetricValue"]
    assert value == "1" or isinstance(line[value.removeprefix("$.")], int | float)
