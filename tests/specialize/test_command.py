"""Files, folders and exit statuses."""

import os

import pytest

HEADER = "#if __NPU_ARCH__ == 2201\nours\n#else\ntheirs\n#endif\n"


@pytest.fixture
def specialize(archpp):
    return lambda *args: archpp("specialize", "--arch", "2201", *args)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_tree_is_mirrored_whole(specialize, write, tmp_path):
    write("archpp.toml", 'exclude = ["sdk/vendor/**"]')
    copied = {".gitignore": "gen/", "plain.h": "int a;", "table.inc": HEADER, "vendor/v.h": HEADER}
    for name, text in {**copied, "inc/a.h": HEADER, "gen/b.c": HEADER, ".git/HEAD": ""}.items():
        write(f"sdk/{name}", text)
    write("sdk/run.sh").chmod(0o755)
    run = specialize("sdk", "-o", "out")
    assert (run.status, run.stdout) == (0, "")
    assert run.stderr == "2 of 3 source files cut down; 7 files written to out.\n"
    assert contents(tmp_path / "out") == {**copied, "inc/a.h": "ours\n", "gen/b.c": "ours\n", "run.sh": ""}
    assert os.access(tmp_path / "out/run.sh", os.X_OK)
    assert (tmp_path / "sdk/inc/a.h").read_text() == HEADER


def test_several_paths_keep_their_places(specialize, write, tmp_path):
    for name in ("sdk/include/a.h", "sdk/impl/a.h", "sdk/docs/a.h", "sdk/table.inc"):
        write(name, HEADER)
    assert specialize("sdk/include", "sdk/impl", "sdk/table.inc", "-o", "out").status == 0
    assert contents(tmp_path / "out") == dict.fromkeys(("include/a.h", "impl/a.h", "table.inc"), "ours\n")


def test_links_lead_to_specialised_files(specialize, write, tmp_path):
    write("sdk/real/a.h", HEADER)
    outside = write("outside.h", HEADER)
    for name, target in {
        "folder": tmp_path / "sdk/real",
        "b.h": "real/a.h",
        "c.h": outside,
        "d.h": "no",
    }.items():
        (tmp_path / "sdk" / name).symlink_to(target)
    assert specialize("sdk", "-o", "out").status == 0
    assert [(tmp_path / "out" / name).read_text() for name in ("folder/a.h", "b.h", "c.h")] == ["ours\n"] * 3
    assert (tmp_path / "out/b.h").samefile(tmp_path / "out/real/a.h")
    assert outside.read_text() == HEADER
    assert specialize("sdk", "-o", "out", "--check").status == 0


def test_check_shows_drift_and_writes_nothing(specialize, write, tmp_path):
    write("sdk/a.h", HEADER)
    write("sdk/logo.png", b"\0\1")
    run = specialize("sdk", "-o", "out", "--check")
    assert run.status == 1
    assert "Binary file out/logo.png differs" in run.stdout
    assert not (tmp_path / "out").exists()

    specialize("sdk", "-o", "out")
    written = (tmp_path / "out/a.h").stat()
    assert specialize("sdk", "-o", "out", "--check").status == 0
    assert "up to date" in specialize("sdk", "-o", "out").stderr
    assert (tmp_path / "out/a.h").stat().st_ino == written.st_ino

    write("out/a.h", "edited\n")
    run = specialize("sdk", "-o", "out", "--check")
    assert (run.status, run.stdout) == (1, "--- out/a.h\n+++ out/a.h\n@@ -1 +1 @@\n-edited\n+ours\n")
    assert (tmp_path / "out/a.h").read_text() == "edited\n"


@pytest.mark.parametrize(
    "args",
    ["sdk -o sdk", "sdk -o sdk/out", "sdk/a.h -o sdk", "sdk -o alias", "sdk/a.h -o alias", "sdk -o linked"],
)
def test_inputs_are_never_overwritten(specialize, write, tmp_path, args):
    for name in ("sdk/a.h", "sdk/inc/b.h", "linked/other.h"):
        write(name, HEADER)
    (tmp_path / "alias").symlink_to("sdk")
    (tmp_path / "linked/inc").symlink_to("../sdk/inc")
    run = specialize(*args.split())
    assert run.status == 2
    assert "the input" in run.stderr
    assert contents(tmp_path / "sdk") == {"a.h": HEADER, "inc/b.h": HEADER}


def test_a_link_in_the_output_is_replaced_and_not_followed(specialize, write, tmp_path):
    original = write("sdk/a.h", HEADER)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.h").symlink_to(original)
    assert specialize("sdk", "-o", "out").status == 0
    assert (original.read_text(), (tmp_path / "out/a.h").read_text()) == (HEADER, "ours\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "#if X\n", "bad.h:6:1: error: #if has no #endif"),
        (HEADER + "/* open", "unterminated comment"),
        ("#if __NPU_ARCH__ = 2201\n#endif\n", "write '==' to compare"),
        ("#ifdef (__NPU_ARCH__)\n#endif\n", "#ifdef needs a macro name"),
        ("1#if __NPU_ARCH__\n2#endif\n", "line numbers"),
        (HEADER.encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_does_not_parse_is_reported_and_left_alone(specialize, write, tmp_path, content, message):
    bad = write("sdk/bad.h", content)
    write("sdk/good.h", HEADER)
    run = specialize("sdk", "-o", "out")
    assert run.status == 1
    assert message in run.stderr
    assert "1 left alone" in run.stderr
    assert (tmp_path / "out/bad.h").read_bytes() == bad.read_bytes()
    assert (tmp_path / "out/good.h").read_text() == "ours\n"
    run = specialize("sdk/bad.h")
    assert (run.status, run.stdout) == (1, "")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("sdk", "give -o DIR"),
        ("sdk/a.h sdk/a.h", "give -o DIR"),
        ("sdk/a.h --check", "--check needs -o"),
        ("missing.h", "missing.h: No such file"),
        ("missing -o out", "missing: No such file"),
        ("sdk -o file", "file is not a folder"),
    ],
)
def test_bad_usage(specialize, write, args, message):
    write("sdk/a.h", HEADER)
    write("file")
    run = specialize(*args.split())
    assert (run.status, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr
