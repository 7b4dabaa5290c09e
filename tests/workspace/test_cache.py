"""The store on disk: whatever is wrong with it costs only time."""

import errno
import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from archpp.workspace import cache as cache_module
from archpp.workspace.cache import Cache
from archpp.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def entries(tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHPP_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: [each for each in (tmp_path / "cache/entries").iterdir() if each.name != "written"]


@pytest.fixture
def length(tmp_path, write):
    """A new run asks for the length of a file. Says too whether it had to work that out."""
    write("a.h", "four")

    def ask():
        workspace, computed = Workspace(tmp_path), []

        def compute():
            computed.append(True)
            return len(workspace.read("a.h"))

        return Cache(workspace).remember("length", compute), bool(computed)

    return ask


def test_a_result_lasts_until_its_input_changes(length, write):
    assert [length(), length()] == [(4, True), (4, False)]
    write("a.h", "four")
    assert length() == (4, False)
    write("a.h", "longer")
    assert length() == (6, True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-3],
        lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:],
        lambda data: zlib.compress(b"7"),
        lambda data: zlib.compress(b'["another name", [9, [{}, []]]]'),
    ],
)
def test_a_damaged_entry_is_made_anew(length, entries, damage):
    length()
    [entry] = entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [length(), length()] == [(4, True), (4, False)]


def test_a_folder_that_cannot_be_made(length, write):
    write("cache", "a file")
    assert [length(), length()] == [(4, True), (4, True)]


@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_is_left_clean(length, entries, monkeypatch, cause):
    def refuse(*paths):
        raise OSError(cause, os.strerror(cause))

    monkeypatch.setattr(os, "replace", refuse)
    assert [length(), length()] == [(4, True), (4, True)]
    assert entries() == []


def test_another_users_entry_is_not_trusted(length, monkeypatch):
    length()
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert length() == (4, True)


def test_another_version_shares_nothing(length, monkeypatch):
    length()
    monkeypatch.setattr(cache_module, "_version", lambda: b"next")
    assert length() == (4, True)


def test_runs_at_once_see_whole_entries(tmp_path):
    def write_and_read(number):
        cache = Cache(Workspace(tmp_path))
        cache.put("key", [number] * 20_000)
        return cache.get("key")

    with ThreadPoolExecutor(4) as pool:
        assert all(data == data[:1] * 20_000 != [] for data in pool.map(write_and_read, range(40)))


def test_it_is_bounded_and_drops_the_oldest(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 400_000)
    cache, random = Cache(Workspace(tmp_path)), Random(1)
    for number in range(150):
        cache.put(str(number), random.randbytes(6000).hex())
        assert cache.usage().bytes <= 400_000
    assert cache.get("149")
    assert not cache.get("0")


def test_the_command_shows_and_cleans_only_what_is_its_own(archpp, write, entries, tmp_path):
    write("k.cpp", "int a;\n")
    archpp("check", "k.cpp", "--no-cache")
    assert not (tmp_path / "cache").exists()
    archpp("check", "k.cpp")
    assert archpp("cache", "info", "--format", "json").json["entries"] == len(entries()) > 0
    notes = write("cache/entries/notes.txt", "mine")
    assert archpp("cache", "clean").stdout.startswith("Removed")
    assert entries() == [notes]
