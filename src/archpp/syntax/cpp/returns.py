"""Find the functions that owe a value and have no `return` at all."""

import re
from collections.abc import Iterator

from archpp.engine.masks import union
from archpp.syntax.cpp import standard
from archpp.syntax.cpp.declarations import Kind
from archpp.syntax.cpp.instantiation import Instantiation
from archpp.syntax.cpp.program import Program
from archpp.syntax.cpp.symbols import Symbol

_LEAVES = re.compile(r"\b(?:return|co_return|co_yield|throw|goto|static_assert|_*asm_*)\b")
_NEVER_ENDS = re.compile(r"while\s*\(\s*(?:1|true)\s*\)|for\s*\([^;]*;\s*;")
_FALSE = re.compile(r"\(\s*\(?\s*(?:false|0)\b")
_MACRO_STATEMENT = re.compile(r"[;{}]\s*[A-Z][A-Z0-9_]+\s*[(;]")
_CALL = re.compile(r"\s*(?:\w*::)*(\w+)\s*(?:<[^()]*>)?\s*\(.*\)", re.DOTALL)
_DOES_NOT_RETURN = re.compile(
    r"_*(?:builtin_)?(?:abort|[Ee]xit|[Tt]rap|unreachable|terminate|assert\w*|longjmp)"
)


def lacking_return(program: Program, wanted: int, is_whole_unit: bool) -> Iterator[tuple[Symbol, int]]:
    """With their targets: the wanted ones or, if no target at all gets a `return`, all."""
    for function in program.functions:
        if _owes_a_value(function, program) and _runs_off_its_end(function, program):
            versions = program.versions(function)
            is_everywhere = all(_runs_off_its_end(each, program) for each in versions)
            mask = function.mask & (-1 if is_everywhere else wanted)
            if mask and function.is_templated:
                mask &= _meant_to_run_on(function, program, is_whole_unit)
            if mask:
                yield function, mask


def _meant_to_run_on(template: Symbol, program: Program, is_whole_unit: bool) -> int:
    """One that is empty on every target only holds a place in an interface."""
    if not any(each.body.strip("{; \n}") for each in program.versions(template)):
        return 0
    groups = (each for each in program.groups if each.mask & template.mask)
    return union(
        each.mask
        for each in groups
        if not is_whole_unit or Instantiation(program, each).is_possible(template)
    )


def _owes_a_value(function: Symbol, program: Program) -> bool:
    """An alias, a macro, a template's parameter or a type that a template computes may be `void`."""
    declaration = function.declaration
    if not declaration.is_sound or declaration.path == ("main",) or not program.is_balanced(function.mask):
        return False
    if declaration.is_indirect:
        return True
    name = "".join(declaration.type[-1:])
    if name in ("", "void", "auto"):
        return False
    if len(declaration.type) == 1 and standard.is_built_in_type(name):
        return True
    if declaration.type[0] in (declaration.template_parameters or ()):
        return False
    scopes = next(group for group in program.groups if group.mask & function.mask)
    meaning = scopes.followed(scopes.lookup(declaration.type, declaration.enclosing))
    if meaning.symbols or not meaning.outside:
        return any(each.kind in (Kind.CLASS, Kind.ENUM) for each in meaning.symbols)
    if meaning.outside[0][-1] == "void":
        return False
    is_computed = len(declaration.type) > 1 or re.search(rf"\b{name}\s*<", function.head)
    is_class = program.library and program.library.members(name) is not None
    return bool(is_class) or not (is_computed or standard.is_upper_case(name))


def _runs_off_its_end(function: Symbol, program: Program) -> bool:
    body = function.body
    if _LEAVES.search(body) or _NEVER_ENDS.search(body) or _asserts_false(function):
        return False
    last = last_call(function)
    if last and (_DOES_NOT_RETURN.fullmatch(last) or _is_marked_noreturn(last, program)):
        return False
    return not _MACRO_STATEMENT.search(body)


def last_call(function: Symbol) -> str:
    """The function that the last statement calls, if that is all it does."""
    statements = function.body.rstrip("; }\n")
    call = _CALL.fullmatch(statements, max(map(statements.rfind, ";{}")) + 1)
    return call[1] if call else ""


def _asserts_false(function: Symbol) -> bool:
    """Such a macro says that the function must not be called, even where it expands to nothing."""
    expansions = function.variant.expansions(function.declaration.body or 0, function.declaration.end)
    return any(_FALSE.search(span.source.code, each.start, each.end) for _, span, each in expansions)


def _is_marked_noreturn(name: str, program: Program) -> bool:
    marked = re.compile(rf"[Nn]oreturn[^;{{}}]*\b{name}\s*\(|\b{name}\s*\([^;{{}}]*noreturn")
    return any("oreturn" in each.text and marked.search(each.text) for each in program.variants)
