"""Small sources for the tests of `diff`."""

JSON = ("--format", "json")
ENTRY = 'extern "C" __global__ __aicore__ void foo(GM_ADDR x, GM_ADDR y, GM_ADDR work, GM_ADDR tiling)'


def on(arch, text):
    return f"#if __NPU_ARCH__ == {arch}\n{text}\n#endif\n"


def kernel(body, before=""):
    return f'#include "kernel_operator.h"\n{before}{ENTRY} {{\n{body}\n}}\n'


def definition(*socs, types=("DT_FLOAT",)):
    lists = f".DataType({{{', '.join(f'ge::{each}' for each in types)}}})"
    lists += f".Format({{{', '.join('ge::FORMAT_ND' for _ in types)}}})"
    configs = "".join(f'        this->AICore().AddConfig("{soc}");\n' for soc in socs)
    return (
        "namespace ops {\nclass Foo : public OpDef {\npublic:\n"
        "    explicit Foo(const char* name) : OpDef(name) {\n"
        f'        this->Input("x").ParamType(REQUIRED){lists};\n{configs}'
        "    }\n};\nOP_ADD(Foo);\n}\n"
    )


def changed_lines(document):
    """Each changed line as (file's name, targets, change, number)."""
    return [
        (change["path"].rpartition("/")[2], ",".join(change["targets"]), line["change"], line["line"])
        for change in document["changes"]
        for hunk in change["hunks"]
        for line in hunk["lines"]
    ]


def causes(document):
    return [
        f"{cause['path'].rpartition('/')[2]}:{cause['line']}: {cause['message']}"
        for change in document["changes"]
        for hunk in change["hunks"]
        for cause in hunk["causes"]
    ]
