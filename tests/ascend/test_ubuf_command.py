"""`archpp ubuf`."""

import pytest

MARK = '__ASC_USE_RESERVED_UBUF__(3510, "m")'


@pytest.fixture
def apis(archpp, write):
    def run(text, *options):
        write("api.h", text)
        return archpp("ubuf", "api.h", *options, "--format", "json").json["apis"]

    return run


@pytest.mark.parametrize(
    ("declaration", "name"),
    [
        ("template <typename T = A<B<int>>>\nMARK\n__aicore__ inline void Add(T x = f(1));", "Add"),
        ("MARK __aicore__ inline __inout_pipe__(V) void Copy(int n) {}", "Copy"),
        (
            "MARK [[deprecated]] __attribute__((cold)) Vec<(1 > 2), F<int(int)>> Cast<half>(int) const;",
            "Cast",
        ),
        ("MARK decltype(auto) Queue<T>::Push(T x) noexcept(true) {}", "Push"),
        ("MARK auto Get() -> decltype(f());", "Get"),
        ("MARK Queue(int n) : size(n) {}", "Queue"),
        ("MARK ~Queue();", "~Queue"),
        ("MARK bool operator<(T x);", "operator<"),
        ("MARK T operator()(T x);", "operator()"),
        ("MARK operator bool() const;", "operator bool"),
        ("class MARK Sorter final : public Base {};", "Sorter"),
        ("MARK constexpr int kScratch = f(1);", "kScratch"),
        ("void Other();\nvoid Late(int x) MARK;", "Late"),
        ("MARK\n#if A\nvoid Either(int);\n#else\nvoid Either(long);\n#endif", "Either"),
        ("#define DECLARE(name) MARK void name(int)\nDECLARE(Made);", "Made"),
        ("#define BANNED MARK\nBANNED void Wrapped();", "Wrapped"),
        ("MARK", None),
    ],
)
def test_names(apis, declaration, name):
    assert [api["name"] for api in apis(declaration.replace("MARK", MARK))] == [name]


@pytest.mark.parametrize("arch", ["3510", "CHIP"], ids=["as written", "after expansion"])
def test_every_branch_that_can_be_built(apis, arch):
    text = "#define CHIP 3510\n#if __NPU_ARCH__ == 9999\n@ void A();\n#else\n@ void B();\n#endif\n"
    text += "#if 0\n@ void Off();\n#endif\n// @ void Comment();\n#define UNUSED @\n"
    found = apis(text.replace("@", f'__ASC_USE_RESERVED_UBUF__(2201, {arch}, "say \\"no\\"" ", twice")'))
    common = {"path": "api.h", "arches": ["2201", "3510"], "message": 'say "no", twice'}
    assert found == [{"name": "A", "line": 3, **common}, {"name": "B", "line": 5, **common}]


def test_a_wrapper_from_an_include(apis, write):
    write("wrap.h", f"#define BANNED {MARK}\n")
    assert [api["name"] for api in apis('#include "wrap.h"\nBANNED void A();')] == ["A"]


def test_the_table_counts_overloads_and_arch_narrows_it(archpp, write):
    write(
        "api.h",
        f'{MARK} void Add(int);\n{MARK} void Add(long);\n__ASC_USE_RESERVED_UBUF__(2201, "m") void Mul();',
    )
    assert "API  2201  3510\nAdd  -     2\nMul  1     -\n" in archpp("ubuf", ".").stdout
    narrowed = archpp("ubuf", ".", "--arch", "Ascend910B").stdout
    assert "Mul  api.h:3" in narrowed
    assert "Add" not in narrowed
    assert (
        archpp("ubuf", ".", "--arch", "2002").stdout == "No API is marked as using reserved UBUF on 2002.\n"
    )


@pytest.mark.parametrize(
    ("path", "reason"), [("gone.h", "No such file"), ("empty", "no source files"), ("wide.h", "UTF-16")]
)
def test_bad_input(archpp, write, path, reason):
    write("empty/notes.txt")
    write("wide.h", "int x;".encode("utf-16"))
    run = archpp("ubuf", path)
    assert (run.status, run.stdout) == (2, "")
    assert reason in run.stderr


def test_the_sdk(archpp, corpus, monkeypatch):
    monkeypatch.chdir(corpus / "asc-devkit")
    found = archpp("ubuf", "include", "impl", "--format", "json").json["apis"]
    assert (len(found), len({api["path"] for api in found})) == (323, 49)
    public = [api for api in found if api["path"].startswith("include")]
    assert len(public) == 178
    # A public API's message starts with its name.
    assert [api for api in public if not api["message"].startswith(api["name"])] == []
