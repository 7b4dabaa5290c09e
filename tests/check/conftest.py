from textwrap import dedent

import pytest


@pytest.fixture
def findings(archpp, write):
    """`findings(text, *flags)` checks one file and gives the findings as JSON."""

    def check(text, *flags, name="a.h"):
        write(name, dedent(text).lstrip("\n"))
        return archpp("check", name, "--format", "json", *flags).json["findings"]

    return check


@pytest.fixture
def found(findings):
    """The same, as (rule, line) pairs."""
    return lambda *args, **options: [(each["rule"], each["line"]) for each in findings(*args, **options)]
