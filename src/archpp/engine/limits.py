"""Bounds that turn runaway input into a message. Each lies far above real code; see docs/limits.md."""

from dataclasses import dataclass

FILE_BYTES = 16 * 2**20
FILE_LINES = 2_000_000
DIRECTIVES = 500_000
DIRECTIVE_CHARACTERS = 2**20
TOKEN_ESCAPES = 1_000_000
INCLUDE_DEPTH = 200
INCLUDES = 100_000
CONDITIONAL_DEPTH = 4096
CALL_TOKENS = 1_000_000
EXPANSION_TOKENS = 10_000_000
UNIT_TOKENS = 20_000_000
DIAGNOSTICS = 10_000
CONDITION_UNKNOWNS = 100

CHARACTERS_PER_TOKEN = 8
"""Sheer length is charged as tokens too, since one token may be a string of any size."""


class LimitExceeded(Exception):  # noqa: N818 - named after its rule
    """The message names the limit."""


class Aborted(Exception):  # noqa: N818 - control flow, not an error
    """Unwinds a walk once a `LimitExceeded` has been recorded at its place."""


def check_call(tokens: int) -> None:
    if tokens > CALL_TOKENS:
        raise LimitExceeded(f"the arguments of one call pass the limit of {CALL_TOKENS:,} tokens")


def check_expansion(tokens: int) -> None:
    if tokens > EXPANSION_TOKENS:
        raise LimitExceeded(f"one expansion passes the limit of {EXPANSION_TOKENS:,} tokens")


@dataclass(slots=True)
class Budget:
    """The work that one unit has done."""

    tokens: int = 0
    includes: int = 0

    def spend(self, tokens: int) -> None:
        self.tokens += tokens
        if self.tokens > UNIT_TOKENS:
            raise LimitExceeded(
                f"this file and its includes pass the limit of {UNIT_TOKENS:,} tokens handled"
            )
