"""Review and audit, by keyboard alone."""

from playwright.sync_api import expect

from tests.support.photos import photo, teach


def press(tab, key, until):
    tab.wait_until_loaded()
    tab.page.keyboard.press(key)
    expect(tab.page.locator(".desk")).to_contain_text(until)
    tab.wait_until_loaded()


def test_reviewing(tab, pets):
    for number in range(5):
        pets.add(photo("cat", 10 + number), review=True, refs=f"{number}.jpg")

    def shown():
        return next(pets.examples(ref=tab.page.locator(".ref").inner_text())).id

    tab.visit(pets, "review")
    expect(tab.heading("Is this cat?")).to_be_visible()
    first = shown()

    press(tab, "2", until="4 left")
    assert pets.example(first).labels == ["coffee"]
    press(tab, "z", until="5 left")
    assert (shown(), pets.example(first).state) == (first, "review")
    press(tab, "Enter", until="4 left")
    assert pets.example(first).labels == ["cat"]

    press(tab, "n", until="3 left")
    tab.page.keyboard.type("lsnd kitten")
    press(tab, "Enter", until="2 left")
    tab.expect_failed_requests(404)  # Its picture may still be on its way as it is deleted.
    tab.page.keyboard.press("d")
    tab.page.keyboard.press("Tab")
    press(tab, "Enter", until="1 left")
    press(tab, "s", until="You skipped 1 picture")

    info = pets.info()
    assert info.labels == {"cat": 3, "coffee": 2, "snd kitten": 1}
    assert (info.negatives, info.waiting, info.examples) == (1, 1, 8)
    expect(tab.page.get_by_role("link", name="Review 1")).to_be_visible()


def test_skipping_reaches_past_the_first_page(tab, pets):
    for number in range(22):
        pets.add(photo("rocket", number), review=True, refs=f"{number}.jpg")
    tab.visit(pets, "review")

    seen = set()
    for left in reversed(range(22)):
        seen.add(tab.page.locator(".ref").inner_text())
        press(tab, "s", until=f"{left} left")

    assert len(seen) == 22


def test_auditing(tab, collection):
    teach(collection, "cat", "coffee", "rocket", each=5)
    planted = collection.add(photo("cat", 20), "coffee", refs="planted.jpg").id
    tab.visit(collection, "audit")
    expect(tab.heading("Labelled coffee")).to_be_visible()
    expect(tab.main).to_contain_text("planted.jpg")

    press(tab, "k", until="Last: kept")
    assert (collection.example(planted).labels, collection.example(planted).keep) == (
        ["coffee"],
        True,
    )
    press(tab, "z", until="planted.jpg")
    assert not collection.example(planted).keep
    press(tab, "Enter", until="Last: cat")
    assert collection.example(planted).labels == ["cat"]

    tab.page.reload()
    expect(tab.heading("No label looks wrong")).to_be_visible()


def test_one_key_never_wipes_several_labels(tab, collection):
    teach(collection, "cat", "coffee", "rocket", each=5)
    planted = collection.add(photo("cat", 20), ["coffee", "rocket"]).id
    tab.visit(collection, "audit")

    press(tab, "Enter", until="Last: coffee, rocket, cat")
    press(tab, "z", until="Labelled coffee, rocket")
    tab.page.keyboard.press("e")
    tab.dialog.get_by_label("Label 1").fill("cat")
    press(tab, "Enter", until="Last: cat, rocket")

    assert set(collection.example(planted).labels) == {"cat", "rocket"}
