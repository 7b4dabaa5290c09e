"""Pages in headless Chromium. A test that opens one also fails on a script error or a request."""

import pytest
from playwright.sync_api import expect, sync_playwright

from compilers import require

from .pages import TARGETS, TREE

FEW_TARGETS = ("--arch", ",".join(TARGETS))


@pytest.fixture(scope="package")
def browser():
    chromium = require("chromium")
    expect.set_options(timeout=30_000)  # The default of five seconds would time a busy machine.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_context()


@pytest.fixture
def open_page(browser):
    """Opens a file that archpp wrote."""
    page = browser.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("console", lambda message: trouble.append(message.text))

    def open_file(path, fragment=""):
        url = path.as_uri()
        page.on("request", lambda request: request.url.startswith(url) or trouble.append(request.url))
        page.goto(url + fragment)
        page.wait_for_selector("main > div")
        return page

    yield open_file
    page.close()
    assert trouble == []


@pytest.fixture
def open_report(open_page, archpp, write, tmp_path):
    def open_tree(tree=TREE, fragment="", options=FEW_TARGETS):
        for name, text in tree.items():
            write(name, text)
        assert archpp("report", "ops", "-o", "report.html", *options).status < 2
        return open_page(tmp_path / "report.html", fragment)

    return open_tree
