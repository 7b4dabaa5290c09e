"""Contrast, small windows and many targets."""

import re

import pytest
from playwright.sync_api import expect

from .pages import TREE

EVERY_TARGET = ("--mode", "device,cpu,precompile,no-ubuf", "--vary", "NDEBUG")
LONG_NAME = "a_folder_with_a_long_name/" * 4 + "kernel.h"


def luminance(channels):
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def contrast(locator):
    """As the Web Content Accessibility Guidelines define it, for text in a dimmed block."""
    ink, paper, opacity = locator.evaluate(
        """node => [getComputedStyle(node).color, getComputedStyle(node.closest(".lines")).backgroundColor,
                    Number(getComputedStyle(node.closest(".text")).opacity)]"""
    )
    ink, paper = ([int(c) / 255 for c in re.findall(r"\d+", color)] for color in (ink, paper))
    blended = [opacity * front + (1 - opacity) * back for front, back in zip(ink, paper, strict=True)]
    dark, light = sorted(map(luminance, (blended, paper)))
    return (light + 0.05) / (dark + 0.05)


def test_lines_that_no_target_compiles_can_be_read(open_report):
    header = "#if __NPU_ARCH__ == 1\n// a comment\n#if __NPU_ARCH__ ==\n#endif\n#endif\n"
    page = open_report({"ops/a.h": header}, "#file=a.h")
    expect(page.locator(".left-out .text:has(mark)")).to_have_css("opacity", "1")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        assert 4.5 <= contrast(page.locator(".comment")) < 6
        assert contrast(page.locator(".left-out mark")) > 6


@pytest.mark.parametrize("width", [700, 1280])
def test_many_targets_leave_the_name_and_the_finding_in_view(open_report, width):
    header = f"#if __NPU_ARCH__ == 2201\nint x;\n#elif /* {'wide ' * 60}*/ __NPU_ARCH__ == 3501\n#endif\n"
    page = open_report({f"ops/{LONG_NAME}": header, "ops/b.h": ""}, "#view=files", EVERY_TARGET)
    page.set_viewport_size({"width": width, "height": 700})
    assert page.locator("th.heat").count() > 46
    page.locator("td.heat").last.scroll_into_view_if_needed()
    expect(page.get_by_role("link", name="kernel.h")).to_be_in_viewport(ratio=1)

    page.keyboard.press("t")
    expect(page.locator("th.heat")).to_have_count(1)
    page.keyboard.press("Escape")

    page.keyboard.press("2")
    page.get_by_role("link", name="kernel.h:3").click()
    for part in ".source h2", "mark", ".finding":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.locator(".finding").bounding_box()["width"] > width / 2
    expect(page.locator(".labels a")).to_have_count(2)


def test_no_tab_is_wider_than_a_narrow_window(open_report):
    tree = {name.replace("ops/add/", f"ops/{'long_folder/' * 9}"): text for name, text in TREE.items()}
    page = open_report(tree, options=())
    page.set_viewport_size({"width": 700, "height": 700})
    for tab in page.locator("nav a").all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth"), page.title()
