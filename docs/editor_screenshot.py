"""Make docs/editor.png. It needs the `test` extra, and what .ci/editors installs."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from lsp.vscode import vscode  # noqa: E402

KERNEL = """\
#include "kernel_operator.h"

#if __NPU_ARCH__ == 3510
#define TILE_BYTES (64 * 1024)
#elif __NPU_ARCH__ == 2201
#define TILE_BYTES (48 * 1024)
#else
#define TILE_BYTES (16 * 1024)
#endif

#if __NPU_ARCH == 5102
#define NO_CUBE
#endif

constexpr uint32_t tile = TILE_BYTES / sizeof(half);
"""
LOOK = {
    "workbench.activityBar.location": "hidden",
    "editor.hover.above": False,
    "editor.scrollBeyondLastLine": False,
    "editor.lightbulb.enabled": "off",
    "editor.fontSize": 14,
    "breadcrumbs.enabled": False,
    "editor.occurrencesHighlight": "off",
}

with TemporaryDirectory() as folder:
    kernel = Path(folder, "scale/scale.h")
    kernel.parent.mkdir()
    kernel.write_text(KERNEL)
    programs = shutil.which("code-server"), shutil.which("chromium")
    size = {"width": 1000, "height": 640}
    with vscode(*programs, Path(folder, "home"), kernel, LOOK, viewport=size) as window:
        expect(window.line("#else")).to_contain_text("all but")
        window.choose_target("2201-vec")
        window.run("View: Close Primary Side Bar")
        window.run("Focus on Problems View")
        for _ in range(2):
            window.run("Increase Editor Height")
        window.point_at("constexpr", len("BYTES / sizeof(half);"))
        window.run("Show or Focus Hover")
        expect(window.hover).to_contain_text("65536")
        window.page.screenshot(path=DOCS / "editor.png")
