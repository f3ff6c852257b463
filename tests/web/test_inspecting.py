from playwright.sync_api import expect

from tests.support.parts import part, teach_good


def test_one_label_leads_to_inspecting_and_a_false_alarm_is_added_as_good(tab, collection):
    teach_good(collection, 2)
    tab.visit(collection, "try")
    tab.paste(part(9, stained=True))

    tab.button("Inspect it for defects").click()
    expect(tab.heading("Faulty")).to_be_visible()
    expect(tab.page.locator(".overlay .fault").first).to_be_visible()
    expect(tab.page.locator(".overlay .heat")).to_be_visible()

    tab.button("Add it as good").click()
    expect(tab.heading("Good")).to_be_visible()
    expect(tab.page.locator(".overlay .fault")).to_have_count(0)
    assert collection.info().labels == {"good": 3}


def test_the_good_label_is_asked_for_and_can_be_cleared(tab, collection):
    teach_good(collection, 1, "fine")
    collection.add(part(8, stained=True), "stained")
    tab.visit(collection, "try")
    tab.paste(part(0))
    tab.page.get_by_text("Is it faulty?").click()
    tab.page.get_by_label("Which label do good parts have?").select_option("fine")
    tab.button("Inspect").click()
    expect(tab.heading("Good")).to_be_visible()

    tab.visit(collection, "settings")
    expect(select := tab.page.get_by_label("Label of good parts")).to_have_value("fine")
    select.select_option("")
    tab.button("Save").click()
    expect(tab.page.get_by_text("The settings are saved.")).to_be_visible()
    assert collection.info().good_label is None
