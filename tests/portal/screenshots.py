"""Pictures of each view, over a made-up day: `python -m tests.portal.screenshots FOLDER`.

`readme.png` is the one that docs/images/portal.png holds.
"""

import math
import random
import sys
from pathlib import Path

from tenterhook.model.time import HOUR, MINUTE
from tenterhook.model.wire import Reply
from tests.portal.browser import DESKTOP, PHONE, Portal, chromium, link_for
from tests.support.world import World

TYPES = {
    "invoice.paid": "A customer paid an invoice in full.",
    "invoice.overdue": "An invoice passed its due date.",
    "invoice.voided": "An invoice was withdrawn.",
    "customer.created": "A customer was added.",
    "payout.sent": "Money is on its way to your bank.",
}
DATA = {"id": "inv_20417", "status": "paid", "total": 12900, "currency": "EUR", "lines": []}
LOOKS = {
    "desktop": {"viewport": DESKTOP},
    "dark": {"viewport": DESKTOP, "color_scheme": "dark"},
    "phone": {"viewport": PHONE},
}


def busy_day(world):
    """The link, the busiest endpoint, one that is off, and an event that was retried."""
    chance, root, script = random.Random(3), world.root, world.receiver.script
    for name, text in TYPES.items():
        root.expect(200, "PUT", f"/v1/event-types/{name}", {"description": text, "example": DATA})
    owner = root.principal("integration", ["acme"])
    root.expect(200, "PATCH", f"/v1/principals/{owner.id}", {"name": "Acme Ltd"})

    def add(name, url, events, **more):
        return owner.endpoint("acme", url, events, "standard", name=name, **more)

    def fine(_):
        return Reply(status=200, excerpt=b"ok", duration_ms=int(chance.lognormvariate(4.9, 0.4)))

    down = Reply(status=503, excerpt=b'{"error":"database is restarting"}', duration_ms=212)
    url = "https://api.acme.example/webhooks/billing"
    busy = add(
        "Billing sync", url, ["invoice.*", "customer.*", "payout.sent"], retrySchedule=[5, 300]
    )
    gone = add("Old CRM", "https://crm.acme.example/hooks", ["customer.created"])
    add("Staging", "https://staging.acme.example/webhooks", ["*"], sandbox=True)
    script(gone["url"], 410)

    def publish(name, pause):
        event = root.publish("acme", name, DATA, eventId=f"evt_{chance.getrandbits(56):014x}")
        world.settle(pause)
        return event["eventId"]

    for hour in range(24):
        count = round(13 - 8 * math.cos((hour - 2) / 3.8)) + chance.randrange(4)
        for index in range(count):
            script(url, down if hour == 15 and index < 6 else fine)
            publish(chance.choice(list(TYPES)), (45 * MINUTE if hour == 23 else HOUR) // count)
    script(
        url, Reply(error="timeout", detail="no answer came in time", duration_ms=15_000), down, fine
    )
    retried = publish("invoice.paid", 6 * MINUTE)
    script(url, down)
    publish("payout.sent", MINUTE + 7000)
    script(url, fine)
    publish("customer.created", MINUTE)
    return link_for(root, owner), busy["id"], gone["id"], retried


def main(folder):
    brand = {"portal_name": "Ledgerly", "portal_color": "#4f46e5", "catalogs": ""}
    with World(public_url="https://127.0.0.1/live", **brand) as world, chromium() as browser:
        link, busy, gone, event = busy_day(world)
        home = f"endpoints/{busy}"
        views = {
            "overview": [home],
            "attempts": [f"{home}/attempts"],
            "recover": [home, "More filters", "Recover…"],
            "settings": [f"{home}/settings"],
            "event": [f"{home}/events/{event}"],
            "off": [f"endpoints/{gone}"],
            "new": ["endpoints/new"],
            "edit": [f"{home}/edit", "Advanced", "Try it on a sample", "Add header", "Try filter"],
            "catalog": ["catalog", "invoice.paid"],
            "explain": [f"events?eventId={event}"],
            "list": ["endpoints"],
        }
        for look, options in LOOKS.items():
            portal = Portal(browser, timezone_id="UTC", **options)
            portal.serve_from(world)
            portal.open(link)
            for name, (path, *clicks) in views.items():
                portal.go(path)
                for text in clicks:
                    portal.page.get_by_text(text).first.click()
                portal.page.screenshot(path=folder / f"{name}-{look}.png", full_page=True)
                if (name, look) == ("overview", "desktop"):
                    top = {"x": 0, "y": 0, "width": DESKTOP["width"], "height": 898}
                    portal.page.screenshot(path=folder / "readme.png", full_page=True, clip=top)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
