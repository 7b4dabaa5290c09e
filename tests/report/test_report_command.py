"""`archpp report`, short of opening the page."""

import pytest

SOUND = "#if __NPU_ARCH__ == 2201\ntext\n#endif\n"


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (SOUND, [], 0),
        (SOUND.replace("2201", "2210"), [], 1),
        (SOUND.replace("2201", "2210"), ["--ignore", "unknown-arch"], 0),
    ],
)
def test_the_page_is_written_and_the_status_is_that_of_check(archpp, write, tmp_path, text, options, status):
    write("src/a.h", text)
    run = archpp("report", "src", "-o", "out/report.html", *options)
    assert (run.status, run.stdout) == (status, "")
    assert "out/report.html" in run.stderr
    assert (tmp_path / "out/report.html").read_text("utf-8").startswith("<!DOCTYPE html>")


def test_the_same_input_gives_the_same_page_with_no_path_of_this_machine(archpp, write, tmp_path):
    for copy in ("one", "two"):
        write(f"{copy}/src/a.h", SOUND + "#if __NPU_ARCH == 1\n#endif\n#if __NPU_ARCH__ == 1\n#endif\n")
        archpp("report", tmp_path / copy / "src", "-o", f"{copy}.html")
    assert (tmp_path / "one.html").read_bytes() == (tmp_path / "two.html").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.h", "-o", "a.h"], "would overwrite"),
        (["gone", "-o", "r.html"], "gone"),
        (["a.h", "-o", "a.h/r.html"], "cannot write"),
        (["a.h", "-o", "r.html", "--arch", "9"], "unknown architecture"),
        (["skipped.h", "-o", "r.html"], "excludes"),
    ],
)
def test_bad_input_writes_nothing(archpp, write, tmp_path, arguments, message):
    source = write("a.h", SOUND)
    write("skipped.h")
    write("archpp.toml", 'exclude = ["skipped.h"]\n')
    run = archpp("report", *arguments)
    assert (run.status, run.stderr.count("\n")) == (2, 1)
    assert message in run.stderr
    assert source.read_text() == SOUND
    assert not (tmp_path / "r.html").exists()
