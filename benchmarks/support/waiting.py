"""Waiting for a page, for a clock. Playwright's own waits soon look only twice a second."""

import time

from playwright.sync_api import Page

_FINISHED = "[data-testid=stApp][data-test-script-state=notRunning]"
_PATIENCE = 180  # seconds


def until_present(page: Page, *selectors: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    for selector in selectors:
        while not page.locator(selector).count():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{selector} did not appear.")
            time.sleep(0.02)


def until_complete(page: Page, *selectors: str) -> None:
    """And until Streamlit's script has ended."""
    until_present(page, *selectors, _FINISHED)
