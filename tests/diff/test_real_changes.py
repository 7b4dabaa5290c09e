"""Commits of ops-nn, and the targets on which `clang -E` gives an entry file other tokens after each."""

import csv
import os
import subprocess
from pathlib import Path

import pytest

from .trees import JSON

CASES = list(
    csv.DictReader(
        (Path(__file__).parents[1] / "cases/real-changes.tsv").read_text().splitlines(), delimiter="\t"
    )
)


@pytest.fixture(scope="module")
def history(corpus):
    folder = Path(os.environ.get("ARCHPP_HISTORY") or corpus / "ops-nn/.git")
    if not folder.is_dir() or (folder / "shallow").exists():
        pytest.skip("ops-nn has no history, and ARCHPP_HISTORY does not name a git folder with it")
    return folder


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['commit'][:8]}-{case['entry']}")
def test_real_change(case, history, corpus, archpp, tmp_path):
    for side, revision in (("old", f"{case['commit']}~"), ("new", case["commit"])):
        (tmp_path / side).mkdir()
        archive = subprocess.check_output(
            ["git", "--git-dir", history, "archive", f"{revision}:{case['folder']}"]
        )
        subprocess.run(["tar", "-x", "-C", side], input=archive, check=True)
    options = ("--mode", "device", "--sdk", corpus / "asc-devkit", "--select", "directive-syntax", *JSON)

    found = archpp("diff", f"old/{case['entry']}", f"new/{case['entry']}", *options).json

    assert (",".join(name for name in found["targets"] if name != "host") or "-") == case["changed"]
