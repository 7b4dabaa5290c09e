"""Searching the page, and comparing two targets on it."""

from playwright.sync_api import expect

from .pages import TREE, cells


def test_the_search_finds_rows_of_every_tab(open_report):
    page = open_report()
    for text, tab in (("tile", "Macros"), ("round scratch", "Reserved UBUF"), ("551615", "Tiling keys")):
        page.get_by_label("Search").fill(text)
        expect(page.locator("main h2")).to_have_text([tab])
    page.get_by_label("Search").fill("nowhere")
    expect(page.locator("main")).to_contain_text("Nothing matches")


def test_the_search_reaches_rows_that_are_not_drawn_and_points_to_other_tabs(open_report):
    marks = "".join(f'__ASC_USE_RESERVED_UBUF__(2201, "m") void Api{n}();\n' for n in range(150))
    page = open_report({**TREE, "ops/many.h": marks}, "#view=findings")
    page.get_by_label("Search").fill("api149")
    page.get_by_role("link", name="Reserved UBUF has 1").click()
    expect(page.locator("tbody strong")).to_have_text(["Api149"])


def test_a_search_from_a_source_can_be_gone_back_from(open_report):
    page = open_report(fragment="#file=add/add.h&line=5")
    page.keyboard.type("/tile")
    expect(page.locator("main h2")).to_have_text(["Macros"])
    expect(page.get_by_label("Search")).to_have_value("tile")
    page.go_back()
    expect(page.locator(".current")).to_have_text("#define TILE 64")


def test_comparing_macros_leaves_what_differs_and_shows_where(open_report):
    shared = " + ".join(f"term{n}" for n in range(100))
    header = f"""\
#if __NPU_ARCH__ == 2002
#define LONG {shared} + early + {shared}
#define SAME 1
#elif __NPU_ARCH__ == 2201
#define LONG {shared} + late + {shared}
#define SAME 1
#define LATE_ONLY 1
#endif
"""
    page = open_report({"ops/a.h": header}, "#view=macros")
    names = page.locator("tbody th > code")
    expect(names).to_have_text(["LATE_ONLY", "LONG", "SAME"])
    page.get_by_label("Target").select_option("2002")
    page.get_by_label("Compare with").select_option("2201-vec")
    expect(names).to_have_text(["LATE_ONLY", "LONG"])
    expect(page.locator(".targets")).to_have_text(["2002", "2201-vec"] * 2)
    expect(page.locator("ins")).to_have_text(["early", "late"])
    expect(page.locator("main")).not_to_contain_text("term50")
    cells(page, "early").get_by_role("button").first.click()
    expect(page.locator("main")).to_contain_text(f"{shared} + early")


def test_comparing_keys_leaves_what_differs(open_report):
    alike = '#include "kernel_operator.h"\n__global__ void same() { if (TILING_KEY_IS(7)) {} }\n'
    page = open_report({**TREE, "ops/same.cpp": alike}, "#view=keys&target=2002&versus=2201-vec")
    expect(page.locator("tbody th")).to_have_text(["add/add.cpp"])
    expect(page.locator("tbody td")).to_have_text(["only 2201-vec", "1 key: 2"])
    page.get_by_label("Target").select_option("2201-cube")
    expect(page.locator("main")).to_contain_text("Nothing differs")


def test_comparing_a_source_tints_what_only_one_compiles(open_report):
    page = open_report(fragment="#file=add/add.h&target=2002&versus=2201-vec")
    expect(page.locator(".differs .text")).to_have_text(["#define TILE 48", "#define TILE 16"])


def test_a_key_with_another_type_is_not_shown_as_missing(open_report):
    kernel = """\
#include "kernel_operator.h"
__global__ void entry() {
#if __NPU_ARCH__ == 2201
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    if (TILING_KEY_IS(7)) {}
}
"""
    page = open_report({"ops/a.cpp": kernel}, "#view=keys&target=2002&versus=2201-vec")
    expect(page.locator(".targets")).to_have_text(["both; as built on 2002", "both; as built on 2201-vec"])
    expect(page.locator("summary").last).to_contain_text("KERNEL_TYPE_AIV_ONLY")
