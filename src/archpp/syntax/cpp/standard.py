"""The names that a compiler, its standard library or a build may supply unseen."""

import os
import re

_C_HEADERS = "assert ctype errno fenv float inttypes limits locale math setjmp signal stdarg stdbool stddef"
_MORE_C_HEADERS = "stdint stdio stdlib string time wchar"
_CPP_HEADERS = """algorithm any array atomic bit bitset chrono complex deque exception fstream functional
    initializer_list iomanip iostream iterator limits list map memory mutex new numeric optional ostream queue
    random set sstream stack stdexcept string string_view thread tuple type_traits typeinfo unordered_map
    unordered_set utility variant vector"""
_HEADERS = frozenset(_CPP_HEADERS.split()).union(
    *((f"{name}.h", f"c{name}") for name in f"{_C_HEADERS} {_MORE_C_HEADERS}".split())
)
_GPU_SUFFIXES = (".cu", ".cuh", ".hip", ".cl")

is_reserved = re.compile(
    r"_[_A-Z]\w*|\w+_t|std|errno|std(?:in|out|err)|c(?:in|out|err|log)|NULL|(?:thread|block)Idx|(?:block|grid)Dim|warpSize"
).fullmatch
"""The implementation's names, by the rules of C and POSIX, and the variables of GPU compilers."""

is_built_in_type = re.compile(r"bool|char|short|int|long|float|double|unsigned|(?:u?int\d+|size)_t").fullmatch

is_lower_case = re.compile(r"[a-z][a-z0-9_]*").fullmatch
"""The style of intrinsics, and of the standard library."""

is_upper_case = re.compile(r"_*[A-Z][A-Z0-9_]+").fullmatch
"""The style of macros, which any command line may define."""


def is_standard_header(spelling: str) -> bool:
    return spelling[1:-1] in _HEADERS


def has_implicit_headers(path: str) -> bool:
    """Compilers for GPUs include their runtime's headers unasked."""
    return os.path.splitext(path)[1] in _GPU_SUFFIXES
