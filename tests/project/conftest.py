import subprocess

import pytest

from archpp.project.plan import Request, make_plan
from compilers import require
from defaults import settings_with


@pytest.fixture
def found(archpp):
    """The files and rules of what `archpp check` reports."""

    def check(*args):
        findings = archpp("check", "--format", "json", *args).json["findings"]
        return [(finding["path"], finding["rule"]) for finding in findings]

    return check


@pytest.fixture
def git(tmp_path):
    """Runs git in a new repository at `tmp_path`."""

    def run(*args):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        subprocess.run([require("git"), *identity, *args], cwd=tmp_path, check=True, capture_output=True)

    run("init")
    return run


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def jobs(*paths, **request):
        return {job.path: job.settings for job in make_plan(Request(paths, **request), settings_with()).jobs}

    return jobs
