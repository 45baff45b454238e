"""A real browser on a real server. An outside request, page error or exception fails a test."""

import os
from urllib.parse import urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from nms_core.player.page import offline_page
from tests.browser.player import Player
from tests.browser.server import Server, find_chromium

PATIENCE = int(
    os.environ.get("NMS_TEST_PATIENCE", "90000")
)  # ms: a first visit may wait for kernels to compile on a busy machine
expect.set_options(timeout=PATIENCE / 2)


@pytest.fixture(scope="session")
def browser():
    chromium = find_chromium()
    if chromium is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        # Unknown names fail in the browser, so a stray request is seen but never sent.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        yield playwright.chromium.launch(executable_path=chromium, args=[rules])


@pytest.fixture(scope="session")
def app_server(browser, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("app") / "server.log").start()
    yield server
    server.stop()


@pytest.fixture
def app_url(app_server):
    """The address of the server that all tests share."""
    seen = len(app_server.output())
    yield app_server.url
    assert_no_exception(app_server.output()[seen:])


@pytest.fixture
def start_app(browser, tmp_path):
    """Start a server for this test alone, with these command-line flags."""
    servers = []

    def start(*flags, **options):
        servers.append(Server(tmp_path / f"server{len(servers)}.log", *flags, **options).start())
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    assert_no_exception("".join(server.output() for server in servers))


def assert_no_exception(output):
    assert "Uncaught app e" not in output, output


@pytest.fixture
def new_page(browser):
    """Open a blank page as a new visitor, who shares no storage with any other."""
    contexts, faults = [], []

    def note_request(request):
        address = urlsplit(request.url)
        local = address.hostname in ("127.0.0.1", "localhost")
        if address.scheme not in ("file", "data", "blob") and not local:
            faults.append(f"outside request: {request.url}")

    def note_refusal(message):
        if "Content Security Policy" in message.text:
            faults.append(f"outside request: {message.text}")

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        context.set_default_timeout(PATIENCE)
        context.on("request", note_request)
        context.on("console", note_refusal)
        context.on("weberror", lambda event: faults.append(f"page error: {event.error.stack}"))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        for page in context.pages:
            faults += page.get_by_test_id("stException").all_inner_texts()
        context.close()
    assert not faults


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def settle():
    """Wait until the page is drawn and no script is running."""

    def wait(page):
        page.locator(
            "[data-testid=stApp][data-test-connection-state=CONNECTED]"
            "[data-test-script-state=notRunning]"
        ).wait_for()
        return page

    return wait


@pytest.fixture
def visit(app_url, new_page, settle):
    """Open a path, or a whole address, as a new visitor."""

    def open_path(path="/", **options):
        page = new_page(**options)
        page.goto(urljoin(app_url, path))
        return settle(page)

    return open_path


@pytest.fixture
def show(new_page, tmp_path):
    """Open a trace in the offline player."""

    def open_trace(trace, scene=None, step=None, **options):
        path = tmp_path / "player.html"
        path.write_text(offline_page(trace, scene, step), encoding="utf-8")
        page = new_page(**options)
        page.goto(path.as_uri())
        return Player(page)

    return open_trace
