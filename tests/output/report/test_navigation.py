"""The address, the history and the keys of the page."""

import re

import pytest
from playwright.sync_api import expect

from .pages import conditional

REDEFINED = "#define A 1\n#define A 2\n"
MANY_FILES = {f"ops/{number:03}.h": conditional(3) for number in range(150)}


def test_the_address_follows_the_line(open_report):
    page = open_report({"ops/a.h": conditional(400, REDEFINED)}, "#view=files")
    page.get_by_role("link", name="a.h").click()
    page.get_by_text("line300").click()
    expect(page).to_have_url(re.compile("line=300$"))
    page.go_back()
    expect(page.locator("main h2")).to_have_text("Files")
    for arrive in page.go_forward, page.reload:
        arrive()
        expect(page.locator(".current")).to_have_text("int line300;")
        expect(page.locator(".current")).to_be_in_viewport()
    page.keyboard.press("j")
    expect(page).to_have_url(re.compile("line=402$"))
    page.keyboard.type("kk")
    expect(page).to_have_url(re.compile("line=2$"))


def test_links_keep_the_filters_that_were_set_after_they_were_drawn(open_report):
    page = open_report({"ops/a.h": conditional(400, REDEFINED)}, "#file=a.h&line=402")
    page.get_by_label("Target").select_option("2002")
    page.locator(".finding").get_by_role("link", name="line 401").click()
    expect(page.locator(".current")).to_have_text("#define A 1")
    expect(page.get_by_label("Target")).to_have_value("2002")
    page.go_back()
    expect(page.locator(".current")).to_have_text("#define A 2")


def test_what_an_address_names_in_vain_is_said(open_report):
    page = open_report()
    url = page.url
    for fragment, message in {
        "file=gone.h&line=3": "This report has no source for “gone.h”.",
        "file=add/add.h&line=11": "add/add.h has no line “11”.",
        'file=add/add.h&line=x"]': 'add/add.h has no line “x"]”.',
        "target=9999": "This report has no target “9999”.",
        "target=2002&versus=8888": "This report has no target “8888”.",
        "view=gone": "This report has no tab “gone”.",
        "rule=constructor": "This report has no finding of the rule “constructor”.",
        "file=add/add.h&line=10": "",
    }.items():
        page.goto(f"{url}#{fragment}")
        expect(page.locator("[role=alert]")).to_have_text(message)


@pytest.mark.parametrize("picker", ["Rule", "Target"])
def test_the_keys_work_while_a_list_has_the_focus(open_report, picker):
    page = open_report(fragment="#view=findings")
    page.get_by_label(picker).focus()
    page.keyboard.press("t")
    expect(page.get_by_label("Target")).to_have_value("2002")
    page.keyboard.press("3")
    expect(page.locator("main h2")).to_have_text("Files on 2002")
    page.keyboard.press("j")
    expect(page.locator("tbody a").first).to_be_focused()


def test_escape_clears_the_filters_and_keeps_the_source_in_place(open_report):
    page = open_report({"ops/a.h": conditional(400)}, "#path=./a&search=a&target=2002&file=a.h&line=2")
    page.get_by_text("line300").scroll_into_view_if_needed()
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#file=a.h&line=2$"))
    expect(page.get_by_text("line300")).to_be_in_viewport()


def test_a_list_keeps_its_place(open_report):
    page = open_report(MANY_FILES, "#view=files")
    page.locator(".more").scroll_into_view_if_needed()
    last = page.get_by_role("link", name="149.h")
    last.scroll_into_view_if_needed()
    page.keyboard.press("t")
    expect(page.locator("main h2")).to_have_text("Files on 2002")
    expect(last).to_be_in_viewport()

    last.click()
    expect(page.locator(".source")).to_be_visible()
    page.keyboard.press("1")
    expect(page).to_have_title(re.compile("^Overview"))
    page.go_back()
    page.go_back()
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport()


def test_a_late_event_for_the_address_that_is_shown_changes_nothing(open_report):
    page = open_report(MANY_FILES, "#view=files")
    page.keyboard.press("j")
    first = page.get_by_role("link", name="000.h")
    expect(first).to_be_focused()
    page.evaluate("dispatchEvent(new HashChangeEvent('hashchange'))")
    expect(first).to_be_focused()


def test_the_key_for_comparing_passes_over_the_picked_target(open_report):
    page = open_report(fragment="#target=2002")
    for key, chosen in ("c", "2201-cube"), ("C", ""), ("C", "host"):
        page.keyboard.press(key)
        expect(page.get_by_label("Compare with")).to_have_value(chosen)
