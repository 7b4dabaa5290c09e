"""The extension, packaged and installed as the manual says, and used with mouse and keyboard."""

import re

import pytest
from playwright.sync_api import expect

from compilers import require

from .editors import KERNEL
from .vscode import EXTENSION, vscode


@pytest.fixture
def window(write, tmp_path):
    code_server, chromium, *_ = map(
        require, ("code-server", "chromium", "npm", f"{EXTENSION}/node_modules/.bin/vsce")
    )
    with vscode(code_server, chromium, tmp_path / "home", write("project/kernel.asc", KERNEL)) as opened:
        yield opened


def test_a_kernel_is_read_and_mended(window):
    """One test, since starting the editor is most of the time."""
    page = window.page
    squiggles, dimmed = page.locator(".squiggly-error"), page.locator(".squiggly-inline-unnecessary")
    expect(window.line("#else")).to_contain_text(re.compile(r"all\sbut\s3510"))
    expect(squiggles).to_have_count(1)

    window.point_at("TILE;", 3)
    window.run("Show or Focus Hover")
    expect(window.hover).to_contain_text("3510: (64 * 1024) = 65536")
    page.keyboard.press("Escape")

    window.run("Go to Next Problem (Error")
    expect(page.locator(".marker-widget")).to_contain_text("misspelt-macro")
    page.keyboard.press("Escape")
    window.run("Auto Fix")
    expect(window.line("2201")).to_contain_text(re.compile(r"\*/\s__NPU_ARCH__\s==\s2201"))
    expect(squiggles).to_have_count(0)

    expect(window.status).to_contain_text("All targets")
    window.choose_target("2201-vec")
    expect(window.line("(64").locator(dimmed).first).to_be_visible()
    expect(window.line("(16").locator(dimmed)).to_have_count(0)
    window.choose_target("All targets")
    expect(dimmed).to_have_count(0)

    window.point_at("TILE;", 3)
    page.keyboard.press("F12")
    expect(page.locator(".peekview-title")).to_contain_text("Definitions (2)")
