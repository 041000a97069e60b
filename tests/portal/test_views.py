"""Each view, filled with the worst text that others can supply."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.portal.browser import PHONE, link_for
from tests.support.api import unique
from tests.support.receiver import Answer

NARROWEST_DESKTOP = {"width": 720, "height": 800}
MARKUP = "</pre></script><img src=x onerror=alert(1)><b id=planted>\"'&amp;"
NAME = MARKUP + "W" * 120
DATA = (
    '{"b":9007199254740993,"2":0.10,"1":1e-200,"n":1234567890123456789012345678901234567890,'
    '"payload":{"data":[[],{}]},"__proto__":"\\"data\\":\\\\","x":"<img src=x id=planted>Łódź 🎉"}'
)


def publish_text(root, team, type, data):
    body = f'{{"teamId":"{team}","type":"{type}","data":{data}}}'
    return root.expect(202, "POST", "/v1/events", content=body)["eventId"]


@pytest.fixture(scope="module")
def hostile(root, receiver):
    team, type = unique("team" * 25), unique("odd" * 25)
    definition = {"description": MARKUP, "example": {MARKUP: MARKUP}}
    root.expect(200, "PUT", f"/v1/event-types/{type}", definition)
    admin = root.principal("admin", [team, "another"])
    root.expect(200, "PATCH", f"/v1/principals/{admin.id}", {"name": MARKUP})
    path = receiver.path(Answer(500, {"Content-Type": "text/html"}, MARKUP.encode() + b"\xff"))
    url = receiver.url(path) + "?q='" + "x" * 300
    controls = {"filter": "type != '<b id=planted>'", "retrySchedule": [1], "headers": {"X-A": "b"}}
    endpoint = admin.endpoint(team, url, [type], "standard", name=NAME, **controls)
    off = admin.endpoint(team, url, [type], disabled=True)
    event = publish_text(root, team, type, DATA)
    admin.settled(endpoint)
    home = f"endpoints/{endpoint['id']}"
    views = {
        "list": f"endpoints?teamId={team}",
        "overview": home,
        "attempts": f"{home}/attempts",
        "settings": f"{home}/settings",
        "event": f"{home}/events/{event}",
        "edit": f"{home}/edit",
        "off": f"endpoints/{off['id']}",
        "new": "endpoints/new",
        "catalog": "catalog",
        "explain": f"events?teamId={team}&eventId={event}",
    }
    yield SimpleNamespace(link=link_for(root, admin), views=views, team=team, type=type, path=path)
    root.expect(204, "DELETE", f"/v1/event-types/{type}?force=true")


def check(portal, name):
    assert portal.page.locator("#planted, img").count() == 0, name
    portal.page.set_viewport_size(NARROWEST_DESKTOP)
    portal.page.emulate_media(color_scheme="light")
    assert (portal.violations(), portal.overflow()) == ([], 0), name
    portal.page.set_viewport_size(PHONE)
    portal.page.emulate_media(color_scheme="dark")
    on_a_phone = portal.violations("color-contrast", "scrollable-region-focusable")
    assert (on_a_phone, portal.overflow()) == ([], 0), name


def test_each_view_is_accessible_fits_a_phone_and_keeps_text_as_text(portal, stack, hostile):
    portal.open(hostile.link)
    for name, address in hostile.views.items():
        portal.go(address)
        if name in ("new", "catalog"):
            portal.fill({"Search event types": hostile.type})
        for summary in portal.page.locator("summary:visible").all():
            summary.click()
        if name in ("list", "overview", "edit", "catalog", "explain"):
            expect(portal.main).to_contain_text(MARKUP)
        check(portal, name)
    assert all(request.url.startswith(stack.url) for request in portal.requests)


def test_each_dialog_is_accessible(portal, hostile):
    portal.open(hostile.link, hostile.views["overview"])
    portal.press("Recover…")
    portal.fill({"Since": ""})
    portal.press("Recover")
    portal.shows("Say how far back to go.")
    check(portal, "recover")
    portal.press("Cancel", "Settings", "Delete endpoint")
    expect(portal.dialog).to_contain_text(NAME)
    check(portal, "delete")
    portal.press("Cancel", "Regenerate", "Regenerate")
    portal.shows("Copy your signing secret")
    check(portal, "secret")


def test_payload_and_answer_are_shown_exactly(portal, hostile, receiver):
    sent = receiver.requests(hostile.path)[0].body.decode()
    portal.context.grant_permissions(["clipboard-read", "clipboard-write"])
    portal.open(hostile.link, hostile.views["event"])
    shown = portal.field("Payload").inner_text()
    assert '\n    "b": 9007199254740993,\n    "2": 0.10,\n' in shown
    assert "".join(shown.split()) == "".join(sent.split())
    assert DATA in sent
    portal.press("Copy")
    portal.shows("Copied")
    assert portal.page.evaluate("navigator.clipboard.readText()") == sent
    expect(portal.field("Start of the answer to attempt 2")).to_have_text(MARKUP + "\ufffd")


@pytest.mark.parametrize(
    "value", ['"' + "\\n" * 130_000 + '"', "[" + "1," * 130_000 + "1]"], ids=len
)
def test_largest_payload_is_shown_whole(portal, root, team, owner, receiver, value):
    endpoint = owner.endpoint(team, receiver.url(receiver.path()), ["task_failed"], "standard")
    event = publish_text(root, team, "task_failed", f'{{"v":{value}}}')
    portal.open(link_for(root, owner), "endpoints", endpoint["id"], "events", event)
    assert value in portal.field("Payload").text_content()


def test_keyboard_keeps_its_place(portal, hostile):
    keys = portal.page.keyboard
    portal.open(hostile.link, hostile.views["list"])
    portal.control(NAME).press("Enter")
    portal.titled(NAME)
    expect(portal.page.get_by_role("heading", level=1)).to_be_focused()
    expect(portal.page).to_have_title(f"{NAME} · Webhooks")
    keys.press("Tab")
    keys.press("Tab")
    keys.press("Enter")
    expect(portal.control("Cancel")).to_be_focused()
    keys.press("Escape")
    expect(portal.dialog).to_have_count(0)
    expect(portal.control("Pause")).to_be_focused()
    portal.control("Attempts").press("Enter")
    expect(portal.rows("Attempts")).to_have_count(2)
    expect(portal.control("Attempts")).to_be_focused()
