"""Units that differ only in their entry function share a compile, and get the results that they get alone."""

import sys

import pytest

from archpp.compiler import batches, clang, process
from archpp.compiler.call_graph import CallQuery
from archpp.compiler.clang import Compiler
from archpp.compiler.unit import GENERATED, CompileUnit, other_branches
from archpp.engine.dialect import Dialect
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.includes import SearchDir
from archpp.engine.preprocessor import Preprocessor
from archpp.engine.source import SourceCache
from archpp.workspace.cache import Cache
from archpp.workspace.workspace import Workspace

ROWS = [(("TYPE", name), ("SIZE", size)) for name, size in (("char", "1"), ("short", "2"), ("int", "4"))]
LIBRARY = """
template <class T> void put(T) {}
template <class T> void small(T) { static_assert(sizeof(T) < 4); }
#define PASTE(a, b) a##b
"""
HEADER = "#pragma once\ntemplate <class T> void work() { put(T()); }\n"


def described(compiled):
    def line(position):
        place = compiled.place(clang.Location(*position))
        return place.source.path, place.line, place.column

    graph = compiled.calls
    calls = sorted((graph.functions[it.function].types, line(it.position), it.cases) for it in graph.calls)
    return [(error.message, error.entry) for error in compiled.errors], calls


@pytest.fixture
def compiles(tmp_path, write, monkeypatch):
    """`compiles(text)` compares the two ways, and counts the compiles of the rows together."""

    def count(text, header=HEADER, entry="run"):
        write("sdk/api.h", LIBRARY)
        write("work.h", header)
        write("k.cpp", f'#include <api.h>\n#include "work.h"\n{text}\n')
        workspace, sdk = Workspace(tmp_path), str(tmp_path.resolve() / "sdk")
        sources = SourceCache(workspace)
        engine = Preprocessor(Dialect(), ROWS, sources, [SearchDir(sdk, toolkit=True)])
        walk = engine.run("k.cpp", TextPolicy(Reach.PROJECT))
        units = [
            CompileUnit(
                walk.source.real_path,
                macros,
                (sdk,),
                includes=tuple(walk.includes),
                entries=(entry,),
                query=CallQuery((f"{sdk}/",), GENERATED, ((0, 0),)),
                left_out=other_branches(walk, 1 << bit),
            )
            for bit, macros in enumerate(ROWS)
        ]
        alone = map(Compiler(sources, Cache(workspace, False)).compile, units)
        expected, requests = list(map(described, alone)), []
        monkeypatch.setattr(clang, "ask_worker", lambda it: requests.append(it) or process.ask_worker(it))
        assert list(map(described, Compiler(sources, Cache(workspace, False)).compile_all(units))) == expected
        return len(requests)

    return count


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ('extern "C" void run()\n{\n    work<TYPE>();\n    put(TYPE());\n}', "run"),
        ("#define CALL work<TYPE>()\nvoid run() { CALL; }", "run"),
        ("namespace a {\nusing I = int;\ntemplate <int N>\nvoid run() { put(TYPE(I(N))); }\n}", "a::run<1>"),
        ("void run() {\n#if SIZE == 1\nput(1.0);\nput('}');\n#else\nput(TYPE());\n#endif\nput(0u); }", "run"),
        ("void run() {\n#ifndef SEEN\n#define SEEN\nwork<TYPE>();\n#endif\n}", "run"),
        ("#if SIZE > 0\nvoid run() { work<TYPE>(); }\n#endif", "run"),
        ("int* shared = 1.5;\nvoid run() { work<TYPE>(); }", "run"),
    ],
)
def test_rows_share_one_compile(compiles, text, entry):
    assert compiles(text, entry=entry) == 1


@pytest.mark.parametrize(
    "text",
    [
        "using T = TYPE;\nvoid run() { work<T>(); }",
        "void run() { work<TYPE>(); }\nvoid later() { run(); }",
        'void run() {\n#include "work.h"\n}',
        "#if SIZE == 1\nusing T = float;\n#elif SIZE == 2\nusing T = int;\n#else\nusing T = long;\n#endif\n"
        "void run() { work<T>(); }",
    ],
)
def test_the_text_rules_a_batch_out(compiles, text):
    assert compiles(text) == len(ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "using T = PASTE(TY, PE);\nvoid run() { work<T>(); }",
        "#define ALIAS TYPE\nusing T = ALIAS;\nvoid run() { work<T>(); }",
        "#undef TYPE\n#define TYPE float\nvoid run() { work<TYPE>(); }",
        "void run() { small(int(SIZE)); }",
        "void run() { small(TYPE()); }",
        "inline void lacking(int);\ntemplate <class T> void use() { lacking(1); }\n"
        "void run() { use<TYPE>(); }",
    ],
)
def test_clang_rules_a_batch_out(compiles, text):
    assert compiles(text) == 1 + len(ROWS)


def test_a_header_that_uses_the_macro_keeps_rows_apart(compiles):
    assert compiles("void run() { work(); }", header="void work() { put(TYPE()); }\n") == len(ROWS)


def test_the_size_of_a_batch_follows_from_the_first(compiles, monkeypatch):
    monkeypatch.setattr(
        sys.modules[__name__], "ROWS", [(("TYPE", "int"), ("SIZE", str(n))) for n in range(20)]
    )
    text = "void run() { put(TYPE(SIZE)); }"
    assert compiles(text) == 2
    monkeypatch.setattr(batches, "UNIT_TREE_BYTES", 1)
    assert compiles(text) == 1 + 8
