"""Operators and APIs by chip, and the builds of a finding."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from .pages import cells

EXAMPLES = Path(__file__).parents[3] / "examples"
CHIPS = ("--arch", "1001,2002,2201")
WITH_SDK = (*CHIPS, "--sdk", EXAMPLES / "sdk")


@pytest.fixture
def open_clip(open_report, tmp_path):
    shutil.copytree(EXAMPLES / "clip", tmp_path / "ops/clip")
    return lambda fragment, options=WITH_SDK: open_report({}, fragment, options)


def test_an_operator_is_declared_clear_or_stopped_on_each_chip(open_clip):
    page = open_clip("#view=operators")
    chips = page.locator("td.chip")
    expect(chips).to_have_text(["✕ 2", "✕ 1", "✓"])
    assert [each.get_attribute("title") for each in chips.all()[1:]] == [
        "declared; stopped by AscendC::MoveValues",
        "declared; nothing found",
    ]
    expect(page.locator("td.declared")).to_have_count(2)


def test_a_cause_leads_to_its_line(open_clip):
    page = open_clip("#view=operators&target=2002")
    expect(page.locator("th.chip")).to_have_text(["2002"])
    page.locator("summary").click()
    expect(page.locator(".cause")).to_contain_text("AscendC::MoveValues stops it on 1001, 2002")
    page.locator(".cause a").click()
    expect(page.locator(".line.current")).to_contain_text("MoveValues")


def test_without_an_sdk_no_chip_passes_for_clear(open_clip):
    page = open_clip("#view=operators", CHIPS)
    expect(page.locator("td.chip")).to_have_text(["", "declared", "declared"])
    expect(page.locator("main")).to_contain_text("No chip was examined")
    expect(page.get_by_role("link", name="APIs")).to_have_count(0)


def test_the_apis_are_those_of_the_command(open_clip, archpp):
    page = open_clip("#view=apis")
    apis = [each for each in archpp("apis", *WITH_SDK, "--format", "json").json["apis"] if each["public"]]
    expect(page.locator("summary")).to_have_text([each["name"] for each in apis])
    expect(cells(page, "MoveValues")).to_have_text(["AscendC::MoveValues", "stub", "stub", "✓"])

    page.get_by_label("Target").select_option("2002")
    page.get_by_label("Compare with").select_option("2201-vec")
    differing = [each["name"] for each in apis if each["arches"]["2002"] != each["arches"]["2201"]]
    expect(page.locator("summary")).to_have_text(differing)
    page.locator("summary", has_text="MoveValues").click()
    expect(page.locator(".cause").first).to_contain_text("stub on 1001, 2002")


def test_a_finding_names_its_key_and_is_found_by_it(open_report):
    kernel = (
        '#include "kernel_operator.h"\n#define TWO(a, b)\n__global__ void entry() {\n'
        "if (TILING_KEY_IS(1)) {} else if (TILING_KEY_IS(707)) {}\n"
        "#if TILING_KEY_VAR == 707\nTWO(1)\n#endif\n}\n"
    )
    options = ("--arch", "2002", "--mode", "device", "--select", "macro-call")
    page = open_report({"ops/k.cpp": kernel}, "#view=findings&search=707", options)
    expect(page.locator(".build")).to_contain_text(["707"])
    page.get_by_role("link", name="k.cpp:6").click()
    expect(page.locator(".finding .build")).to_contain_text(["707"])
