"""Make docs/report.png. It needs the `test` extra, and chromium on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    report = Path(folder, "report.html")
    command = [sys.executable, "-m", "archpp", "report", "examples/clip", "--sdk", "examples/sdk"]
    subprocess.run([*command, "-o", report], cwd=DOCS.parent, check=False)  # The example has a fault.
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 560})
    page.goto(f"{report.as_uri()}#view=findings&file=op_kernel/clip.cpp&line=16&target=2002")
    page.wait_for_selector(".finding")
    page.screenshot(path=DOCS / "report.png")
