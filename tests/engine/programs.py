"""Random macro programs of several files, for comparing the engine with itself and with gcc."""

import os
from random import Random

OBJECTS = ("A", "B", "C", "D", "T0", "T1")
"""`T0` and `T1` are also set by the targets."""
FUNCTIONS = {"F": ("x",), "G": ("x", "y"), "H": ("x",), "V": ("x", "...")}
NUMBERS = ("N0", "N1", "N2")
"""Always undefined or numeric, so that every condition is valid."""
TARGETS = [
    [("CHIP", str(chip)), *([("T0", "B + 1")] * (chip % 2)), *([("T1", f"F({chip})")] * (chip > 2))]
    for chip in range(5)
]
HEADERS = 4
SEEDS = range(int(os.environ.get("ARCHPP_SEEDS", "25")))
UNITS = 3
PRELUDE = """\
#define STR(...) #__VA_ARGS__
#define XSTR(...) STR(__VA_ARGS__)
#define CAT(a, b) a ## b
#define ID(...) __VA_ARGS__
"""


class ProgramWriter:
    """Header `i` includes only later ones, so includes end. Most programs are valid; a few are not."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def files(self) -> dict[str, str]:
        files = {f"h{index}.h": self.header(index) for index in range(HEADERS)}
        return files | {f"unit{index}.cc": PRELUDE + self.block(14, 0, 0) for index in range(UNITS)}

    def header(self, index: int) -> str:
        # Outcomes of short headers are not kept, so each is padded with directives.
        body = self.block(self.random.randint(2, 7), 0, index + 1) + "#undef PADDING\n" * 24
        guarded = f"#ifndef H{index}\n#define H{index}\n{body}#endif\n"
        once = f"#if {self.condition(1)}\n#pragma once\n#endif\n{body}"
        return self.pick(body, body, guarded, "#pragma once\n" + body, once)

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def block(self, length: int, depth: int, first_header: int) -> str:
        return "".join(self.statement(depth, first_header) + "\n" for _ in range(length))

    def statement(self, depth: int, first_header: int) -> str:
        name = self.pick(*OBJECTS, *FUNCTIONS, *NUMBERS)
        match self.random.choices(range(10), (5, 2, 5, 4, 4, 2, 1, 1, 1, 1))[0]:
            case 0:
                return self.definition(name)
            case 1:
                return f"#undef {name}"
            case 2 if depth < 3:
                return self.conditional(
                    lambda: self.block(self.random.randint(0, 3), depth + 1, first_header)
                )
            case 3 if first_header < HEADERS:
                header = f"h{self.random.randrange(first_header, HEADERS)}.h"
                return self.pick(f'#include "{header}"', f"#include <{header}>", f"#include XSTR({header})")
            case 5:
                pragma = f'{self.pick("push", "pop")}_macro("{self.pick("A", "F", "N0")}")'
                return self.pick(f"#pragma {pragma}", f"#pragma {pragma}", f"ID(_Pragma(STR({pragma})) A) ;")
            case 6:
                return f"#line {self.pick('7', '500', 'CHIP')} " + self.pick("", '"renamed.h"')
            case 7:
                middle = self.conditional(lambda: self.pick(self.text(1), self.definition(name)) + "\n")
                return f"{self.pick('ID', 'V', 'XSTR')}({self.text(1)}\n{middle}\n{self.text(1)}) ;"
            case 8:
                return f"{self.pick('__LINE__', '__FILE__', '__COUNTER__', '__INCLUDE_LEVEL__')} ;"
            case 9:
                return self.pick("#warning look", "#pragma unroll A")
        return self.text(0) + " ;"

    def conditional(self, body) -> str:
        name = self.pick(*OBJECTS, *FUNCTIONS, *NUMBERS)
        text = (
            self.pick(f"#if {self.condition(0)}", f"#if {self.condition(0)}", f"#ifdef {name}")
            + "\n"
            + body()
        )
        for _ in range(self.random.choice((0, 0, 1, 2))):
            text += f"#elif {self.condition(0)}\n{body()}"
        return text + self.pick("", f"#else\n{body()}") + "#endif"

    def condition(self, depth: int) -> str:
        if depth < 2 and self.random.random() < 0.4:
            return f"({self.condition(depth + 1)} {self.pick('&&', '||', '^')} {self.condition(depth + 1)})"
        return self.pick(
            *[f"CHIP {self.pick('==', '<', '!=', '&')} {self.random.randrange(5)}"] * 6,
            *[f"{self.pick('', '!')}defined({self.pick(*OBJECTS, *FUNCTIONS)})"] * 4,
            *[f"{self.pick(*NUMBERS)} > {self.random.randrange(3)}"] * 4,
            f"CAT(N, {self.random.randrange(3)})",
            f"{self.pick('__COUNTER__', '__LINE__', '__INCLUDE_LEVEL__')} % 2",
        )

    def definition(self, name: str) -> str:
        if name in NUMBERS:
            return f"#define {name} {self.pick('0', '1', '3', 'CHIP', *NUMBERS)}"
        if name in OBJECTS:
            return f"#define {name} {self.text(1)}"
        parameters = FUNCTIONS[name]
        operands = [parameter.replace("...", "__VA_ARGS__") for parameter in parameters]
        special = [*operands * 3, f"#{self.pick(*operands)}"]
        if "..." in parameters:
            special += ["ID(0, ## __VA_ARGS__)", "__VA_OPT__(+ x)", "#__VA_OPT__(x A)"]
        return f"#define {name}({', '.join(parameters)}) {self.text(1, special)}"

    def text(self, depth: int, special: list[str] | None = None) -> str:
        return " ".join(
            self.piece(depth, special or []) for _ in range(self.random.randint(bool(not depth), 3))
        )

    def piece(self, depth: int, special: list[str]) -> str:
        if depth < 3 and self.random.random() < 0.35:
            name = self.pick(*FUNCTIONS, "ID", "XSTR")
            count = self.random.randint(1, 3) if name == "V" else len(FUNCTIONS.get(name, "x"))
            return f"{name}({', '.join(self.text(depth + 1, special) for _ in range(count))})"
        pasted = f"CAT({self.pick('T', 'N', '')}, {self.pick('0', '1', '')})"
        return self.pick(
            *OBJECTS, *special, "F", "H", "(z)", "N0", "1", "-", "+", '"s"', "__COUNTER__", pasted
        )
