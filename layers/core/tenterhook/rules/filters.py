"""Endpoints' JMESPath conditions, bounded in size and in work."""

import functools
import json
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter

from tenterhook.errors import Invalid
from tenterhook.model.events import Event
from tenterhook.model.time import iso

LONGEST = 1024
MOST_NODES = 128
MOST_STEPS = 20_000

# Without these, no step can return more than the event and the filter themselves hold.
_BUILDERS = ("multi_select_list", "multi_select_dict", "to_string", "join", "map", "merge")
_FUNCTIONS: dict[str, Any] = Functions.FUNCTION_TABLE


class TooMuchWork(Exception):
    pass


class _Metered(TreeInterpreter):
    def __init__(self) -> None:
        super().__init__()
        self.steps = 0

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        result = super().visit(node, *args, **kwargs)
        self.steps += 1 + (len(result) // 16 if isinstance(result, list | dict | str) else 0)
        if self.steps > MOST_STEPS:
            raise TooMuchWork
        return result


@functools.lru_cache(maxsize=1024)
def compiled(expression: str) -> Any:
    """The syntax tree of a filter that may be used."""
    try:
        tree = jmespath.compile(expression).parsed
    except JMESPathError as error:
        place = getattr(error, "lex_position", getattr(error, "lexer_position", 0))
        raise Invalid(f"filter: not valid JMESPath, at character {place + 1}.") from None
    except (RecursionError, ValueError):
        raise Invalid("filter: nested too deeply.") from None
    nodes = [tree]
    for node in nodes:
        _check(node)
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    if len(nodes) > MOST_NODES:
        raise Invalid(f"filter: it has more than {MOST_NODES} terms.")
    return tree


def _check(node: Any) -> None:
    name = node["value"] if node["type"] == "function_expression" else node["type"]
    if name in _BUILDERS:
        raise Invalid(f"filter: {name} builds values, which a condition may not do.")
    if node["type"] == "function_expression":
        if name not in _FUNCTIONS:
            raise Invalid(f"filter: JMESPath has no function {name}.")
        signature, given = _FUNCTIONS[name]["signature"], len(node["children"])
        if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
            raise Invalid(f"filter: {name} takes {len(signature)} arguments, not {given}.")


def subject(event: Event) -> dict[str, Any]:
    """The event as a filter sees it."""
    return {
        "eventId": event.id.event_id,
        "teamId": event.id.team,
        "type": event.type,
        "occurredAt": iso(event.occurred_at),
        "sandbox": event.sandbox,
        "resourceId": event.resource,
        "data": json.loads(event.data),
    }


def evaluate(expression: str, event: dict[str, Any]) -> tuple[bool, int, str | None]:
    """Whether the event matches, the steps taken, and what kept the filter from an answer.

    A value of the wrong type does not match. An event too large to decide on does, since an
    unwanted event costs less than a lost one.
    """
    interpreter = _Metered()
    try:
        result = interpreter.visit(compiled(expression), event)
    except TooMuchWork:
        return True, MOST_STEPS, f"it needs more than {MOST_STEPS:,} steps on this event"
    except (JMESPathError, TypeError, ValueError, ArithmeticError):
        return False, interpreter.steps, "a function or comparison met a value of the wrong type"
    falsy = result is None or result is False or result in ("", [], {})
    return not falsy, interpreter.steps, None
