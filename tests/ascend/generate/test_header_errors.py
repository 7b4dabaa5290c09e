"""Under a plain compiler, the shipped headers name each mistake."""

import pytest

from compilers import COMPILERS, preprocessed_tokens, run_preprocessor

pytestmark = pytest.mark.parametrize("compiler", COMPILERS)


def errors(compiler: str, source: str, *flags: str) -> list[str]:
    result = run_preprocessor(compiler, source, *flags)
    assert result.returncode == 1
    return [line.partition(" error: ")[2] for line in result.stderr.splitlines() if ": error: " in line]


@pytest.mark.parametrize(
    ("use", "words"),
    [
        (
            '__ASC_USE_RESERVED_UBUF__(2201, 2002, "m")',
            "unsupported architecture 2002 in __ASC_USE_RESERVED_UBUF__;"
            " reserved UBUF exists on 2201 and 3510",
        ),
        ('__ASC_USE_RESERVED_UBUF__(Ascend910B, "m")', "unsupported architecture Ascend910B in"),
        ("__ASC_USE_RESERVED_UBUF__()", "too few arguments"),
        ("__ASC_USE_RESERVED_UBUF__(2201)", "too few arguments"),
        ('__ASC_USE_RESERVED_UBUF__("m")', "too few arguments"),
        *((f'__ASC_USE_RESERVED_UBUF__({"2201, " * n}"m")', "too many architectures") for n in (6, 7, 8, 99)),
        ("TILING_KEY_LIST()", "too few arguments: TILING_KEY_LIST"),
        ("TILING_KEY_LIST(1, 2, 3, 4, 5, 6, 7, 8, 9)", "too many keys: TILING_KEY_LIST takes at most 8"),
        (f"ASCENDC_TILING_KEY_LIST_IMPL({'(1), ' * 99}1)", "too many keys"),
    ],
)
def test_a_bad_call_gives_one_error_in_words(compiler, use, words, include_flags):
    # Words of the messages that are also the user's macros must not be expanded.
    source = f'#define architecture 1\n#define keys 2\n#include "asc_macros.h"\n{use}\n'
    [error] = errors(compiler, source, *include_flags, "-D__NPU_ARCH__=3510")
    assert words in error


def test_an_unknown_architecture_is_named_beside_the_supported_ones(compiler, include_flags):
    first = errors(compiler, '#include "asc_macros.h"\n', *include_flags, "-D__NPU_ARCH__=4001")[0]
    assert first == (
        "unsupported architecture 4001;"
        " these headers support 1001, 2002, 2201, 3002, 3003, 3102, 3113, 3510 and 5102"
    )


def test_one_architectures_header_refuses_another_even_after_the_main_header(compiler, include_flags):
    source = '#include "asc_macros.h"\n#include "2201/asc_macros.h"\n'
    first = errors(compiler, source, *include_flags, "-D__NPU_ARCH__=3510")[0]
    assert first == "this header is for architecture 2201 but __NPU_ARCH__ is 3510"


def test_the_headers_go_together_twice_over_without_a_warning(compiler, include_flags):
    names = ["asc_macros.h", "3510/asc_macros.h", "asc_data_types.h", "asc_template_keys.h"]
    once = "".join(f'#include "{name}"\n' for name in names)
    flags = [*include_flags, "-D__NPU_ARCH__=3510", "-Wall", "-Wundef", "-pedantic", "-Werror"]
    uses = 'TILING_KEY_LIST(1) __ASC_USE_RESERVED_UBUF__(3510, "m")\n'
    output = preprocessed_tokens(compiler, once * 2 + uses, *flags)
    assert output == preprocessed_tokens(compiler, once + uses, *flags)
