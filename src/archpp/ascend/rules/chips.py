"""Rules on the macros that describe the chip and the build."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from archpp.ascend.architectures import ARCH_MACRO, Architecture, rare_values, retired_numbers
from archpp.ascend.macros import ARCH_MACROS, BUILD_MACROS, CORE_MACRO, is_build_macro, target_macros
from archpp.ascend.platform import table_of
from archpp.ascend.targets import MODE_MACROS, SIDE_MACROS
from archpp.check.facts import FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem
from archpp.engine.expression import COMPARISONS, Node, literal_value
from archpp.engine.lexer import Fault, Token, is_name
from archpp.engine.logic import Atom, impossible, name_comparison, negation
from archpp.engine.source import Place
from archpp.engine.table import bound_on
from archpp.project.session import Session
from archpp.syntax.conditionals import Condition

_ARCH_NAME = "|".join(ARCH_MACROS)
_NO_OPERATOR = r"(?![\w']|[\s)]*[-+*/%<>])"
_NAME_FIRST = re.compile(rf"(?P<name>{_ARCH_NAME})[\s)]*[=!]=[\s(]*(?P<number>\d[\w']*){_NO_OPERATOR}")
_NUMBER_FIRST = re.compile(
    rf"(?<![\w.])(?P<number>\d[\w']*)[\s)]*[=!]=[\s(]*(?P<name>{_ARCH_NAME}){_NO_OPERATOR}"
)
_OTHER_LIBRARIES_NAMES = {
    **dict.fromkeys(("DT_FLOAT32", "DT_FP32", "DT_F32"), "DT_FLOAT"),
    **dict.fromkeys(("DT_HALF", "DT_FP16", "DT_F16"), "DT_FLOAT16"),
    "DT_BFLOAT16": "DT_BF16",
    "DT_FLOAT64": "DT_DOUBLE",
}
_TYPE_CONSTANT = re.compile(r"DTYPE_(U?INT|B?FP?|B?FLOAT|HALF|DOUBLE|BOOL)\d*")


def _one_slip_apart(typed: str, meant: str) -> bool:
    """One character added, lost or replaced, or two neighbours swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    swapped = typed[1:2] + typed[:1] + typed[2:]
    return typed != meant and (typed[1:] in (meant, meant[1:]) or meant in (swapped, meant[:1] + typed))


@rule("misspelt-macro", Severity.ERROR)
def misspelt_macro(file: FileFacts) -> Iterator[Problem]:
    """A condition tests a near miss of a platform macro.

    An undefined name counts as 0 in `#if`, so the branch is silently never, or always, taken.

    ```c
    #if __NPU_ARCH == 5102            // write __NPU_ARCH__
    #if ORIG_DTYPE_X == DT_FLOAT32    // write DT_FLOAT
    ```

    If your build does define the name, list it under `known-macros` in `archpp.toml`.
    """
    for condition in file.conditionals.conditions.values():
        # `defined(X) && X == 1` is one slip, so only a name's last use counts.
        uses = {node.token.text: node for node in condition.nodes if node.op in ("name", "defined")}
        for name, node in uses.items():
            if file.is_unknown(name) and (meant := file.session.memo(_meant, file.session, name)):
                effect = "counts as 0" if node.op == "name" else "is never defined"
                yield Problem(file.source.place(node.token), f"{name} {effect}; did you mean {meant}?")


def _meant(session: Session, name: str) -> str | None:
    types = (known for known in session.stand_in_macros if known.startswith("DT_"))
    platform = sorted({*target_macros(table_of(session.platform)), *BUILD_MACROS, *types})
    if name in platform or name in session.settings.known_macros:
        return None
    # Without any underscores around it, the name is a build system's own, as `NPU_ARCH` is.
    respelt = [known for known in platform if name.strip("_").upper() == known.strip("_")]
    if respelt := [known for known in respelt if name != name.strip("_") or known == known.strip("_")]:
        return max(respelt, key=len)
    # Another digit or `__DAV_*` name is more likely a new chip or type than a slip.
    for known in platform if not is_build_macro(name) else ():
        if (
            len(known) > 7
            and _one_slip_apart(name, known)
            and re.sub(r"\D", "", name) == re.sub(r"\D", "", known)
        ):
            return known
    family, _, operand = name.rpartition("_")
    if _one_slip_apart(family, "ORIG_DTYPE") and not name.startswith("ORIG_DTYPE_"):
        return f"ORIG_DTYPE_{operand}"
    return _OTHER_LIBRARIES_NAMES.get(name)


@rule("unknown-arch", Severity.ERROR)
def unknown_arch(file: FileFacts) -> Iterator[Problem]:
    """`__NPU_ARCH__` or `__CCE_AICORE__` is compared with a number that no chip has.

    ```c
    #if __NPU_ARCH__ == 3501    // 3510 was meant
    ```

    The code is silently left out for the chip that was meant. A retired number or a near miss is an error,
    and any other number a warning. Declare a new chip as `[arch.NUMBER]` in `archpp.toml`.
    """
    if not _mentions_arch(file):
        return
    code = file.source.code
    known = file.session.memo(_known_values, file.session)
    patterns = [_NAME_FIRST, *([_NUMBER_FIRST] if re.search(rf"=[\s(]*(?:{_ARCH_NAME})", code) else [])]
    for test in (test for pattern in patterns for test in pattern.finditer(code)):
        before = code[max(test.start() - 40, 0) : test.start()]
        if re.search(r"(?:\w|[-+*/%<>~][\s(]*)\Z", before):
            continue  # A longer name, or part of a calculation.
        try:
            number = literal_value(Token(test["number"])).number
        except Fault:
            continue
        if number and number not in known[test["name"]] and number not in rare_values()[test["name"]]:
            yield _unknown(Place(file.source, *test.span("number")), test["name"], str(number), known)


def _mentions_arch(file: FileFacts) -> bool:
    return any(name in file.source.code for name in ARCH_MACROS)


def _known_values(session: Session) -> dict[str, list[int]]:
    """With those that flags give, since whoever passes a number knows that chip."""
    table, given = table_of(session.platform), session.preprocessor().predefined
    values: dict[str, Iterable[str]] = {
        ARCH_MACRO: table,
        CORE_MACRO: [arch.defines.get(CORE_MACRO, "") for arch in table.values()],
    }
    return {
        name: sorted(
            {int(text) for text in (*texts, *(m.text for _, m in given.get(name, ()))) if text.isdecimal()}
        )
        for name, texts in values.items()
    }


def _unknown(place: Place, name: str, number: str, known: dict[str, list[int]]) -> Problem:
    subject = f"no architecture {number}" if name == ARCH_MACRO else f"no chip has {name} {number}"
    if name == ARCH_MACRO and number in retired_numbers():
        return Problem(place, f"{number} is the retired number of {retired_numbers()[number]}; write that")
    for other in ARCH_MACROS:
        if int(number) in known[other]:
            return Problem(place, f"{subject}; that is a value of {other}")
    # Another first digit is a new family of chips, and no slip.
    values = [str(value) for value in known[name]]
    swapped = [
        value for value in values if sorted(value) == sorted(number) and _one_slip_apart(number, value)
    ]
    near = swapped or [value for value in values if value[0] == number[0] and _one_slip_apart(number, value)]
    if near:
        return Problem(place, f"{subject}; did you mean {' or '.join(near)}?")
    entry = number if name == ARCH_MACRO else "NUMBER"
    cure = f"if the chip is new, declare it as [arch.{entry}] in archpp.toml"
    return Problem(
        place, f"{subject}; the known ones are {', '.join(values)}", help=cure, severity=Severity.WARNING
    )


@rule("shadowed-arch", Severity.WARNING)
def shadowed_arch(file: FileFacts) -> Iterator[Problem]:
    """A test for an architecture can never decide anything.

    Either an earlier branch of the chain already takes that chip, or `defined(__NPU_ARCH__) ||` lets every
    chip through before the test is looked at.

    ```c
    #if defined(__NPU_ARCH__) || __NPU_ARCH__ == 2201    // && was meant
    ```

    An inner list that is wider than the enclosing one is fine.
    """
    if _mentions_arch(file):
        for branch, condition in file.conditionals.conditions.items():
            if branch in file.conditionals.live:
                yield from _absorbed(file, condition)
                yield from _taken_earlier(file, condition) if branch.previous else ()


def _is_arch_test(node: Node) -> bool:
    comparison = name_comparison(node)
    return comparison is not None and comparison[0].token.text in ARCH_MACROS and comparison[1] == "=="


def _alternatives(root: Node) -> list[Node]:
    """The operands of a run of `||`."""
    alternatives, pending = [], [root]
    while pending:
        node = pending.pop()
        if node.op == "||":
            pending += reversed(node.operands)
        else:
            alternatives.append(node)
    return alternatives


def _absorbed(file: FileFacts, condition: Condition) -> Iterator[Problem]:
    inner = {operand for node in condition.nodes if node.op == "||" for operand in node.operands}
    for root in (node for node in condition.nodes if node.op == "||" and node not in inner):
        alternatives = _alternatives(root)
        for test in (
            node for node in alternatives if node.op == "defined" and node.token.text in ARCH_MACROS
        ):
            undefined = negation(condition.formulas[test])
            others = (node for node in alternatives if node.op != "defined")
            if any(impossible(condition.formulas[node], [undefined]) for node in others):
                name = test.token.text
                message = f"defined({name}) || is true on every chip, so the tests beside it decide nothing"
                yield Problem(
                    file.conditionals.place(condition, test), message, help="write && instead of ||"
                )
                return


def _taken_earlier(file: FileFacts, condition: Condition) -> Iterator[Problem]:
    conditionals, branch = file.conditionals, condition.directive
    earlier = {
        each: formula
        for each, formula in conditionals.nearest_premises(branch).items()
        if each.parent is branch.parent
    }
    enclosing = [
        formula for each, formula in conditionals.nearest_premises(branch).items() if each not in earlier
    ]
    negated = [node for node in condition.nodes if node.op == "!"]
    for node in filter(_is_arch_test, condition.nodes):
        test = condition.formulas[node]
        if any(each.first <= node.first <= each.last for each in negated) or not isinstance(test, Atom):
            continue
        if impossible(test, earlier.values()) and not impossible(test, enclosing):
            taker = max(conditionals.refuting(branch, test) or earlier, key=lambda each: each.index)
            yield Problem(
                conditionals.place(condition, node),
                f"{test.number} never gets here: line {file.source.line_of(taker.start)} takes it first",
                notes=[(file.source.place(None, taker), f"this takes {test.number}")],
                help=f"remove {test.number} from one of the two conditions",
            )


@rule("type-in-condition", Severity.ERROR)
def type_in_condition(file: FileFacts) -> Iterator[Problem]:
    """A `DTYPE_*` macro, which is a C++ type, is compared in a condition.

    The build defines `DTYPE_Y` as a type such as `half`, and `#if` reads that as 0 whatever the type is.
    The number is in `ORIG_DTYPE_Y`.

    ```c
    #if DTYPE_Y != DT_INT8    // always true; write ORIG_DTYPE_Y
    ```
    """
    for condition in file.conditionals.conditions.values():
        for node in condition.nodes:
            names = (
                [each.token for each in node.operands if each.op == "name"] if node.op in COMPARISONS else []
            )
            for token in [token for token in names if _is_operand_type(file, token.text)][:1]:
                message = f"{token.text} is a C++ type, so it counts as 0 here; write ORIG_{token.text}"
                yield Problem(file.source.place(token), message)


def _is_operand_type(file: FileFacts, name: str) -> bool:
    """Not if the project makes it a number of its own."""
    if not name.startswith("DTYPE_") or _TYPE_CONSTANT.fullmatch(name) or name in file.settings.known_macros:
        return False
    bodies = [macro.text for _, macro in file.unit.macros.get(name, ())]
    if not bodies:
        return not file.defines(name)
    return all(is_name(body) and not body.isupper() for body in bodies)


@rule("conflicting-defines", Severity.WARNING)
def conflicting_defines(file: FileFacts) -> Iterator[Problem]:
    """The flags describe a build that does not exist.

    The SDK tests `ASCENDC_CPU_DEBUG` both by `defined` and by value, so `-DASCENDC_CPU_DEBUG=0` gives half a
    debug build: leave it undefined instead. And no core is both `__DAV_CUBE__` and `__DAV_VEC__`: choose a
    side with `--arch 2201-vec`. The finding stands once, at the top of the first file with those flags.
    """
    if not file.first:
        return
    given, top = file.session.preprocessor(file.path).predefined, Place(file.source, 0, 0)
    (debug,) = MODE_MACROS["cpu"]
    for mask, macro in given.get(debug, ()):
        if macro.text != "1":
            message = (
                f"-D{debug}={macro.text} is on for defined() but not for == 1, which gives a hybrid build"
            )
            yield Problem(top, message, mask, help="leave it undefined, or set it to 1")
    chips = table_of(file.platform).values()
    pairs = [
        tuple(SIDE_MACROS.values()),
        *(pair for chip in chips for pair in _one_sided_pairs(chip)),
    ]
    for cube, vec in pairs:
        if both := bound_on(given.get(cube, ())) & bound_on(given.get(vec, ())):
            message = f"the flags define both {cube} and {vec}, but a core is one or the other"
            cure = "drop the -D, and choose a side with --arch, such as 2201-vec"
            yield Problem(top, message, both, help=cure)
            return


def _one_sided_pairs(chip: Architecture) -> Iterable[tuple[str, str]]:
    cube, vec = chip.cube_defines.keys(), chip.vec_defines.keys()
    return product(sorted(cube - vec), sorted(vec - cube))
