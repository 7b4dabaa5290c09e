import pytest


@pytest.fixture
def diff(archpp, write):
    """Compares a tree with an edited copy, on the device targets. None deletes a file."""

    def compare(tree, edits, *options):
        for side, files in (("old", tree), ("new", tree | edits)):
            for name, text in files.items():
                if text is not None:
                    write(f"{side}/{name}", text)
        return archpp("diff", "old", "new", "--mode", "device", *options)

    return compare
