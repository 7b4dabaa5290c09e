"""VS Code with the extension: code-server on loopback, in headless Chromium. Neither calls out."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from .editors import editor_environment

EXTENSION = Path(__file__).resolve().parents[2] / "editors/vscode"
PATIENCE_MS = 180_000
_QUIET_BROWSER = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
_QUIET_SERVER = ("--disable-telemetry", "--disable-update-check", "--disable-proxy")
_VARIABLES = {
    "EXTENSIONS_GALLERY": "{}",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "VSCODE_CLI": "1",  # Or a login shell would replace the PATH.
}
_SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "json.schemaDownload.enable": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "editor.minimap.enabled": False,
    "files.autoSave": "off",
}


class Window:
    def __init__(self, page):
        self.page = page
        self.status = page.locator(".statusbar-item[id*='archpp.target']")
        self.hover = page.locator(".monaco-hover:visible")
        self.code = page.locator(".editor-instance .view-lines")

    def line(self, text):
        return self.code.locator(".view-line", has_text=text).last

    def run(self, command):
        self.page.keyboard.press("F1")
        self.pick(command, typed=f">{command}")

    def pick(self, label, typed=None):
        self.page.locator(".quick-input-box input").fill(typed or label)
        self.page.locator(".quick-input-list .monaco-list-row", has_text=label).first.click()

    def point_at(self, line, from_end):
        """Put the cursor some characters before the end of the last line that has a text."""
        self.line(line).click(position={"x": 2, "y": 5})
        for key in ("End", *["ArrowLeft"] * from_end):
            self.page.keyboard.press(key)

    def choose_target(self, name):
        self.status.click()
        self.pick(name)
        expect(self.status).to_contain_text(name)


@contextmanager
def vscode(code_server, chromium, home, file, settings=(), **page_options):
    """A window on a file's folder, with the file open."""
    expect.set_options(timeout=PATIENCE_MS)
    with (
        _serving(code_server, home, {**_SETTINGS, **dict(settings)}) as address,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=chromium, args=_QUIET_BROWSER).new_page(
            **page_options
        )
        page.set_default_timeout(PATIENCE_MS)
        page.route(re.compile(f"^(?!{re.escape(address)})http"), lambda route: route.abort())
        page.goto(f"{address}?{urlencode({'folder': file.parent})}")
        page.get_by_role("treeitem", name=file.name).dblclick()
        yield Window(page)


@contextmanager
def _serving(code_server, home, settings):
    environment = {**editor_environment(home), **_VARIABLES}
    # conda-forge's code-server runs on the first Node.js that it finds, and works only on its own.
    environment["PATH"] = os.pathsep.join((os.path.dirname(code_server), environment["PATH"]))
    (home / "user/User").mkdir(parents=True)
    (home / "user/User/settings.json").write_text(json.dumps(settings))
    command = [
        code_server,
        "--user-data-dir",
        home / "user",
        "--extensions-dir",
        home / "extensions",
        *_QUIET_SERVER,
    ]
    package = home / "archpp.vsix"
    for step in (
        ["npm", "run", "--silent", "package", "--", "--out", package],
        [*command, "--install-extension", package],
    ):
        subprocess.run(step, cwd=EXTENSION, env=environment, stdout=subprocess.DEVNULL, check=True)
    command += ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-workspace-trust"]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            announced = (re.search(r"listening on (http://\S+)", line) for line in server.stdout)
            yield next(filter(None, announced))[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
