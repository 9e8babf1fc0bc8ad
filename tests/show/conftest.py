"""Headless Chromium, for the tests of the web pages."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import mass


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("MASS_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("no Chromium on PATH or in MASS_CHROMIUM, so the report is not tried in one")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    """Open a report offline. Any error, or any request for another file, fails the test."""
    page, trouble = browser.new_page(offline=True, has_touch=True), []
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on(
        "request",
        lambda r: (
            r.url.partition("#")[0].endswith("page.html")
            or r.url.startswith(("data:", "blob:"))
            or trouble.append(r)
        ),
    )

    def opened(mazes=None, **settings):
        """With no mazes, the page is the one that the test has written."""
        if mazes is not None:
            mass.report(mazes, tmp_path / "page.html", **settings)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield opened
    page.close()
    assert trouble == []
