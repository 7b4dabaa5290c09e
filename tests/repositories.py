"""Fixtures that make git repositories."""

import os
import subprocess

import pytest

from compilers import require


@pytest.fixture
def git(tmp_path, monkeypatch):
    """Runs git in a new repository in `tmp_path`, with no configuration of the developer's."""
    for name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"):
        monkeypatch.setenv(name, os.devnull)
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):  # A commit hook sets them.
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        command = [
            require("git"),
            "-c",
            "user.name=A",
            "-c",
            "user.email=a@example.com",
            *map(str, arguments),
        ]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    run("init", "-q", "-b", "main")
    return run


@pytest.fixture
def commit(git, write, tmp_path):
    """Commits some files. None deletes one."""

    def commit_files(files):
        for name, text in files.items():
            (tmp_path / name).unlink() if text is None else write(name, text)
        git("add", "-A")
        git("commit", "-q", "--allow-empty", "-m", "Change")

    return commit_files
