"""Hits and near misses of `ubuf-annotation`."""

import pytest

MISUSES = [
    ('2202, "m"', "unsupported architecture 2202; the supported ones are 2201 and 3510"),
    ('2201, 2002, 3002, "m"', "unsupported architecture 2002"),
    ('2201UL, "m"', "unsupported architecture 2201UL"),
    ('(2201), "m"', "unsupported architecture (2201)"),
    ('Ascend910B, "m"', "unsupported architecture Ascend910B"),
    ('2201, , "m"', "left empty"),
    ('"m"', "names no architecture"),
    ("", "names no architecture"),
    ('2201, 3510, 2201, 3510, 2201, 3510, "m"', "names 6 architectures, but takes at most 5"),
    ('3510, 2201, 3510, "m"', "architecture 3510 is named twice"),
    ("2201, 3510", "3510 is taken as the message, so this API is not banned on 3510"),
    ("2201", "has no message"),
    ("2201,", "has no message"),
    ('"m", 2201', "the message must be the last argument"),
]
SETTINGS = {
    "included": '#include "kernel_operator.h"\n{}\n',
    "left to the includer": "\n{}\n",
    "in a branch that no target takes": "#ifdef EXPERIMENTAL\n{}\n#endif\n",
}


def marked(arguments):
    return f"__ASC_USE_RESERVED_UBUF__({arguments}) void Api();"


@pytest.fixture
def check(archpp, write):
    def run(text, *options):
        write("api.h", text)
        return archpp("check", "api.h", *options, "--format", "json").json["findings"]

    return run


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(("arguments", "message"), MISUSES)
def test_each_misuse_gives_one_finding(check, setting, arguments, message):
    [finding] = check(SETTINGS[setting].format(marked(arguments)))
    assert (finding["rule"], finding["line"], finding["column"]) == ("ubuf-annotation", 2, 1)
    assert message in finding["message"]


def test_the_same_with_the_reference_header(check, reference):
    text = '#include "sys_macros.h"\n' + "\n".join(marked(arguments) for arguments, _ in MISUSES)
    findings = check(text, "-I", reference)
    assert [(each["rule"], each["line"]) for each in findings] == [
        ("ubuf-annotation", line + 2) for line in range(len(MISUSES))
    ]


@pytest.mark.parametrize(
    "text",
    [
        marked('2201, 3510, "a, b" " and c"'),
        marked('3510, "one"') + marked('3510, "another overload"'),
        marked("2201, MESSAGE_OF_THE_INCLUDER"),
        '#define CHIPS 2201, 3510\n#define WHY(api) #api " is banned"\n' + marked("CHIPS, WHY(Api)"),
        "#if 0\n" + marked("1") + "\n#endif\n// " + marked("1"),
    ],
)
def test_near_miss(check, text):
    assert check(text) == []


def test_a_wrapper_is_reported_where_it_is_used(check):
    [finding] = check(
        '#define BANNED(arch) __ASC_USE_RESERVED_UBUF__(arch, "m")\n'
        "BANNED(2201) void A();\nBANNED(1) void B();"
    )
    assert (finding["line"], finding["notes"][0]["line"]) == (3, 1)


def test_a_header_is_the_authority_on_its_whitelist(check):
    own = "#define __ASC_USE_RESERVED_UBUF__(...)\n#define __ASC_RESERVED_UBUF_ARCH_4001 1\n"
    [finding] = check(own + marked('4001, "m"') + marked('2201, "m"'))
    assert "architecture 2201; the supported ones are 4001" in finding["message"]


def test_otherwise_the_table_is(check, write):
    assert len(check(marked('4001, "m"'))) == 1
    write("archpp.toml", "[arch.4001]\nreserved-ubuf = true\n")
    assert check(marked('4001, "m"')) == []
