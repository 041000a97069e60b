"""A month of a stack that nobody uses."""

import json
from collections import Counter
from typing import Any

from bench import bill, template
from bench.artefact import Artefact
from bench.rig import Rig

#: Lambda keeps five long polls of 20 seconds open on a queue, and may go down to two.
_POLLS_A_MINUTE = 5 * 3


def standing() -> bill.Quantities:
    """What the template alone makes AWS bill."""
    metrics = {
        metric["MetricName"]
        for properties in template.resources("Logs::MetricFilter")
        for metric in properties["MetricTransformations"]
    }
    polls = len(template.triggers("SQS")) * _POLLS_A_MINUTE * template.MINUTES_A_MONTH
    return {
        "Metrics": len(metrics),
        "Alarms": len(template.resources("CloudWatch::Alarm")),
        "Secrets": len(template.resources("SecretsManager::Secret")),
        "KMS keys": len(template.resources("KMS::Key")),
        "SQS requests, empty": polls,
    }


def measure(artefact: Artefact) -> dict[str, Any]:
    used = Counter(standing())
    with Rig(artefact) as rig:
        for schedule in template.triggers("ScheduleV2"):
            # Minutes pass between runs, so each has to open its connections afresh.
            rig.start("Sweep")
            rig.forget()
            rig.invoke("Sweep", json.loads(schedule["Input"]))
            run = bill.quantities(rig.invocations, rig.meter.units)
            used.update({name: run[name] * template.runs_a_month(schedule) for name in run})
    lines = bill.lines(used)
    return {"idle": {"usd": bill.total(lines), "lines": lines}}
