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
    command = [sys.executable, "-m", "archpp", "report", "examples/kernel", "-o", report]
    subprocess.run(command, cwd=DOCS.parent, check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1080, "height": 500})
    page.goto(f"{report.as_uri()}#view=files&file=scale.h&target=2201-vec")
    page.wait_for_selector(".left-out")
    page.screenshot(path=DOCS / "report.png")
