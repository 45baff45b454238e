"""What the tests of Data and Tune do on those pages."""

from playwright.sync_api import expect

from nms_core.samples import LABELLED_SET

SAMPLE_FLAGS = "--candidates", LABELLED_SET.candidates, "--images", LABELLED_SET.images


def at_rest(page):
    page.locator(
        "[data-testid=stApp][data-test-connection-state=CONNECTED]"
        "[data-test-script-state=notRunning] h1"
    ).wait_for()
    return page


def once_kept(page, pattern):
    """The browser writes its copy a moment after the page shows a change."""
    kept = "(pattern) => new RegExp(pattern).test(Object.values(localStorage).join())"
    at_rest(page).wait_for_function(kept, arg=pattern)
    return page


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def upload(page, role, files, outcome):
    uploaders = at_rest(page).get_by_test_id("stFileUploader")
    uploader = uploaders.filter(has=page.get_by_text(role, exact=True))
    uploader.locator("input").set_input_files(files)
    expect(page.get_by_text(outcome).first).to_be_visible()
    expect(uploader.get_by_test_id("stFileChip")).to_have_count(0)
    at_rest(page)


def press(page, name):
    at_rest(page).get_by_role("button", name=name).first.click()


def choose(page, label, option):
    at_rest(page).get_by_role("combobox", name=label).click()
    page.keyboard.type(option)  # a long list draws only its first options
    page.get_by_role("option", name=option).first.click()


def paste(page, text, role="Candidates"):
    at_rest(page).get_by_text("Pasted rows").click()
    page.get_by_role("textbox", name=role).fill(text)
    press(page, f"Read as {role.lower()}")


def go(page, name):
    at_rest(page).get_by_role("banner").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    return at_rest(page)


def open_tab(page, name):
    tab = at_rest(page).get_by_role("tab", name=name)
    tab.click()
    expect(page.get_by_role("tabpanel", name=name).locator("*").first).to_be_visible()
    return at_rest(page)


def answer(page):
    return page.get_by_test_id("nms-answer")


def downloaded(page, label):
    with page.expect_download() as started:
        press(page, label)
    return started.value
