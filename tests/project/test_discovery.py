"""Which files a path stands for."""

import os
import random
import subprocess

import pytest

from archpp.errors import ArchppError
from archpp.project.discovery import SOURCE_SUFFIXES, find_sources
from compilers import require
from defaults import settings_with


@pytest.fixture
def tree(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*names):
        for name in names:
            write(name)

    return make


def find(*paths, **settings):
    return find_sources(paths, settings_with(**settings))


def test_a_walk_takes_sources_only_and_sorts_them(tree):
    sources = [f"d/a{suffix}" for suffix in SOURCE_SUFFIXES] + ["B.CPP", "算子 1.h"]
    tree(*sources, "run.inc", "notes.txt", ".git/hook.c")
    assert find(".") == sorted(sources)


def test_a_named_path_overrides_suffixes_and_gitignore(tree, write):
    tree("table.inc", "build/gen.h", "build/sub/more.h", "build/scratch.h")
    write(".gitignore", "build/\nscratch.h")
    assert find(".") == []
    assert find("table.inc", "build/scratch.h") == ["build/scratch.h", "table.inc"]
    assert find("build") == ["build/gen.h", "build/sub/more.h"]


def test_gitignore_counts_from_the_top_of_the_repository(tree, write, monkeypatch):
    tree("repo/.git/HEAD", "repo/op/a.h", "repo/op/gen.h", "repo/op/module/.git", "repo/op/module/gen.h")
    write(".gitignore", "a.h")
    write("repo/.gitignore", b"\xef\xbb\xbfgen.h\r\n# \xc5\xe4\r\n")
    monkeypatch.chdir("repo/op")
    assert find(".") == ["a.h", "module/gen.h"]


def test_excludes_hold_for_walks_and_for_named_paths(tmp_path, tree, monkeypatch):
    tree("third_party/lib/x.h", "third_party/ours.h", "src/third_party/y.h", "src/a_gen.h", "src/old/z.h")
    settings = {
        "exclude": ("third_party/**", "!third_party/ours.h", "*_gen.h", "old"),
        "config_file": tmp_path / "archpp.toml",
    }
    assert find(".", **settings) == ["src/third_party/y.h", "third_party/ours.h"]
    monkeypatch.chdir("src")
    assert find("../third_party/lib/x.h", "a_gen.h", "old", "old/z.h", **settings) == []


def test_links_neither_loop_nor_count_a_file_twice(tree):
    tree("d/real.h", "outside/far.h")
    for link, target in {
        "d/alias.h": "real.h",
        "d/up": "..",
        "d/self.h": "self.h",
        "d/.#lock.h": "nowhere",
        "d/near.h": "../outside/far.h",
    }.items():
        os.symlink(target, link)
    os.mkfifo("d/pipe.h")
    assert find("d/alias.h", "d", "./d/real.h") == ["d/near.h", "d/real.h"]


@pytest.mark.parametrize(("path", "cause"), [("absent.h", "No such file"), ("loop", "Too many levels")])
def test_a_bad_path_is_named(tree, path, cause):
    os.symlink("loop", "loop")
    with pytest.raises(ArchppError, match=f"^{path}: {cause}"):
        find(path)


GLOBS = r"""a a/ /a a/* a/** **/a **/a/ a/**/b a/b /a/b/ * */ ** /** /* **/* *.h x.h /x.h **/b/x.h b/*.h
            ?.h [xa]* [!x].h a/**/ */x.h a/**/*.h [z-a] [a- \#.h \!.h #.h / a.h/ a.h"""


def test_random_gitignore_files_leave_what_git_leaves(tree, write):
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a.h/", "a/a/b/"]
    tree(*(folder + name for folder in folders for name in ("x.h", "y.c", "#.h", "!.h")))
    git = [require("git"), "-c", f"core.excludesFile={os.devnull}"]
    subprocess.run([*git, "init", "-q"], check=True)
    rng = random.Random(1)
    for _ in range(200):
        files = {
            f"{folder}.gitignore": "\n".join(
                rng.choice(("", "", "!")) + rng.choice(GLOBS.split()) + rng.choice(("", " "))
                for _ in range(rng.randrange(4))
            )
            for folder in ("", "a/", "a/b/")
        }
        for name, text in files.items():
            write(name, text)
        listed = subprocess.check_output([*git, "ls-files", "--others", "--exclude-standard"], text=True)
        assert find(".") == sorted(name for name in listed.split() if not name.endswith(".gitignore")), files
