import os
import subprocess
from pathlib import Path

import pytest

from archpp.ascend.architectures import builtin_table
from archpp.ascend.generate.render import render_headers
from archpp.ascend.generate.writing import apply_changes, plan_changes, plan_depfile
from archpp.errors import ArchppError
from archpp.workspace.writing import Writer
from compilers import require
from defaults import here


def apply(changes, force=False):
    apply_changes([(Writer(here()), change) for change in changes], force)


def update(folder: Path, *served: str, force: bool = False) -> list[tuple[str, str]]:
    changes = plan_changes(here(), folder, render_headers(builtin_table(), served))
    apply(changes, force)
    return [(change.action, change.path.relative_to(folder).as_posix()) for change in changes]


def test_only_files_that_change_are_touched(tmp_path):
    update(tmp_path, "2201")
    for path in tmp_path.rglob("*.*"):
        os.utime(path, (1, 1))
    assert update(tmp_path, "2201") == []
    update(tmp_path, "2201", "3510")
    touched = {
        path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*") if path.stat().st_mtime > 1
    }
    assert touched == {"3510/asc_macros.h", "asc_macros.h", "support.md"}


def test_a_reader_keeps_the_whole_old_file(tmp_path):
    update(tmp_path, "2201")
    header = tmp_path / "asc_macros.h"
    old = header.read_text()
    with header.open() as reader:
        update(tmp_path, "3510")
        assert reader.read() == old != header.read_text()


def test_a_users_file_stops_every_write_unless_forced(tmp_path, write):
    mine = write("support.md", "My notes\n")
    with pytest.raises(ArchppError, match=r"support\.md was not written by archpp; give --force"):
        update(tmp_path)
    assert list(tmp_path.iterdir()) == [mine]
    assert mine.read_text() == "My notes\n"
    assert ("update", "support.md") in update(tmp_path, force=True)
    assert "Reserved UBUF" in mine.read_text()


def test_only_our_own_headers_for_dropped_chips_are_removed(tmp_path, write):
    update(tmp_path, "2002", "2201", "3510")
    update(tmp_path / "1001", "1001")
    kept = [write("3002/asc_macros.h", "// mine\n"), write("3510/notes.txt"), tmp_path / "1001/asc_macros.h"]
    removed = [path for action, path in update(tmp_path, "2201", force=True) if action == "remove"]
    assert removed == ["2002/asc_macros.h", "3510/asc_macros.h"]
    assert not (tmp_path / "2002").exists()
    assert all(path.exists() for path in kept)


@pytest.mark.parametrize("obstacle", ["out", "out/common", "out/asc_macros.h/file"])
def test_something_in_the_way_is_reported_before_any_write(obstacle, tmp_path, write):
    path = write(obstacle)
    with pytest.raises(ArchppError, match=r"is not a (folder|regular file)"):
        update(tmp_path / "out", force=True)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [path]


def test_the_diff_is_one_that_git_can_apply(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    update(Path("out"), "2002")
    write("out/support.md", b"no newline\x0c at the end \xb2\xe2")
    files = render_headers(builtin_table(), ["2201"])
    diff = "".join(change.diff() for change in plan_changes(here(), Path("out"), files))
    subprocess.run([require("git"), "apply", "-p0", write("drift.diff", diff)], check=True)
    assert plan_changes(here(), Path("out"), files) == []


@pytest.mark.parametrize("name", ["a b#c$(d):e/in put", "os=linux/input", "a=b c/d=e"])
def test_make_reads_awkward_paths_from_the_depfile(tmp_path, write, name):
    source, folder = write(name), Path("o u#t$")
    header = write(f"{folder}/asc_macros.h")
    apply(plan_depfile(here(), tmp_path / "rule.d", folder, [source]))
    write("Makefile", "include rule.d\n%.h:\n\ttrue\n")

    def is_stale() -> int:
        return subprocess.run(
            [require("make"), "-q", folder / header.name], cwd=tmp_path, check=False
        ).returncode

    os.utime(source, (2, 2))
    assert is_stale() == 0
    os.utime(header, (1, 1))
    assert is_stale() == 1
    source.unlink()
    assert is_stale() == (2 if "=" in name else 1)  # No rule can name it, so Make says that it is missing.


def test_a_path_that_would_add_a_command_to_the_depfile_is_refused(tmp_path):
    with pytest.raises(ArchppError, match="no way to spell"):
        plan_depfile(here(), tmp_path / "rule.d", tmp_path, [Path("a\n\techo")])


def test_the_depfile_replaces_an_earlier_one_but_no_other_file(tmp_path, write):
    for name in ("first", "second"):
        apply(plan_depfile(here(), tmp_path / "rule.d", tmp_path, [tmp_path / name]))
    assert (tmp_path / "rule.d").read_text().endswith("/second:\n")
    with pytest.raises(ArchppError, match="not written by archpp"):
        apply(plan_depfile(here(), write("Makefile", "all:\n"), tmp_path, [tmp_path]))
