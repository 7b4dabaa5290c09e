"""Bounds that turn runaway input into a message. Each lies far above real code; see docs/limits.md."""

FILE_BYTES = 16 * 2**20
FILE_LINES = 2_000_000
DIRECTIVES = 500_000
DIRECTIVE_CHARACTERS = 2**20
TOKEN_ESCAPES = 1_000_000
INCLUDE_DEPTH = 200
INCLUDES = 100_000
CONDITIONAL_DEPTH = 4096
CALL_TOKENS = 1_000_000
UNIT_TOKENS = 20_000_000
"""The default work limit. One expansion may take half of it."""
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


class Budget:
    """The work that one unit has done, and may do."""

    __slots__ = ("includes", "most_per_expansion", "most_tokens", "tokens")

    def __init__(self, work_limit: int | None = None) -> None:
        self.tokens = self.includes = 0
        self.most_tokens = work_limit or UNIT_TOKENS
        self.most_per_expansion = self.most_tokens // 2

    def spend(self, tokens: int) -> None:
        self.tokens += tokens
        if self.tokens > self.most_tokens:
            raise self._exceeded(
                f"this file and its includes pass the limit of {self.most_tokens:,} tokens handled"
            )

    def check_expansion(self, tokens: int) -> None:
        if tokens > self.most_per_expansion:
            raise self._exceeded(f"one expansion passes the limit of {self.most_per_expansion:,} tokens")

    def _exceeded(self, what: str) -> LimitExceeded:
        return LimitExceeded(
            f"{what}; if that is meant, set work-limit above {self.most_tokens} in archpp.toml"
        )
