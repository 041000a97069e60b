"""Which endpoints and deliveries `/public/v1` shows, and for which team."""

SUBSCRIPTIONS, HISTORY = "/public/v1/webhook-subscriptions", "/public/v1/webhook-events"
NEW = {"url": "https://hook.test/", "triggers": ["task_failed"]}


def test_key_with_several_teams_names_one(world):
    admin = world.root.principal("admin", ["a", "b"])
    assert admin.expect(422, "POST", SUBSCRIPTIONS, NEW)["detail"].startswith("teamId")
    uuid = admin.expect(201, "POST", f"{SUBSCRIPTIONS}?teamId=b", NEW)["uuid"]
    assert admin.get(f"/v1/webhooks/{uuid}").items() >= {"teamId": "b", "format": "macaaw"}.items()
    assert admin.get(SUBSCRIPTIONS, teamId="a") == {"items": []}
    admin.expect(404, "GET", f"{SUBSCRIPTIONS}/{uuid}?teamId=a")


def test_other_formats_are_neither_shown_nor_counted(world):
    admin = world.root.principal("admin", ["acme"])
    other = admin.endpoint("acme", world.receiver.url(), format="standard")
    world.root.publish("acme")
    admin.expect(404, "GET", f"{SUBSCRIPTIONS}/{other['id']}")
    assert admin.get(HISTORY) == {"items": [], "page": 1, "has_more": False}
    for _ in range(20):
        admin.expect(201, "POST", SUBSCRIPTIONS, NEW)
    body = {"teamId": "acme", "url": NEW["url"], "events": ["task_failed"], "format": "macaaw"}
    assert admin.expect(409, "POST", "/v1/webhooks", body)["code"] == "team_full"


def test_errors_use_macaaws_field_names(scene):
    for triggers in ([], ["document_signed"], ["*"]):
        problem = scene.owner.expect(422, "POST", SUBSCRIPTIONS, {**NEW, "triggers": triggers})
        assert problem["detail"].startswith("triggers")


def test_history_has_fifty_a_page_newest_first_with_what_is_pending(world):
    admin = world.root.principal("admin", ["acme"])
    good, bad = (
        admin.endpoint("acme", world.receiver.url(status), format="macaaw")["id"]
        for status in (200, 500)
    )
    for _ in range(30):
        world.root.publish("acme")
        world.clock.sleep(1)
    unsent = admin.get(HISTORY)["items"][0]
    assert (unsent["status"], unsent["attempts"], unsent["http_status"]) == ("pending", 0, None)
    world.run()

    pages = [admin.get(HISTORY, subscription="", status="", page=page) for page in ("", 2, 3)]
    shapes = [(len(page["items"]), page["page"], page["has_more"]) for page in pages]
    assert shapes == [(50, 1, True), (10, 2, False), (0, 3, False)]
    items = [item for page in pages for item in page["items"]]
    assert len({item["id"] for item in items}) == 60
    assert items == sorted(items, key=lambda item: item["date_created"], reverse=True)
    assert {item["subscription"] for item in admin.get(HISTORY, status="pending")["items"]} == {bad}
    assert admin.get(HISTORY, subscription=good, status="pending")["items"] == []
    for query in ("page=0", "page=x", "status=lost"):
        admin.expect(422, "GET", f"{HISTORY}?{query}")
