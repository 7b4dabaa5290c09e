"""Rules on directives and on the file as a whole."""

import re
from collections.abc import Iterator

from archpp.check.facts import FileFacts
from archpp.check.registry import all_rules, enabled_rules, rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import Problem, diagnosed
from archpp.diagnostics.suppressions import suppressions_in
from archpp.engine.expression import COMPARISONS
from archpp.engine.facts import Diagnostic, Kind
from archpp.engine.includes import header_spelling
from archpp.engine.lexer import Fault, Token, is_name
from archpp.engine.macro import parse_define, parse_name
from archpp.engine.scanner import INCLUDES, KINDS, Directive
from archpp.engine.source import Place, Source
from archpp.engine.walk import check_known
from archpp.errors import did_you_mean
from archpp.syntax.conditionals import Condition
from archpp.syntax.damage import DOUBLED_LINE_ENDS, NUMBERED_LINES, first_cut_line, has_line_numbers

_INTERNAL_HEADER = re.compile(r"internal (use|header)|directly|direct(ly)? includ", re.IGNORECASE)


@rule("directive-syntax", Severity.ERROR)
def directive_syntax(file: FileFacts) -> Iterator[Problem]:
    """A directive or condition is malformed, in any branch, or an `#if` or a comment is never closed.

    A compiler reads only the branches that its target reaches, so such a fault waits for whoever first
    builds for another chip.

    ```c
    #elif __NPU_ARCH__ = 2002    // write ==
    ```

    A directive that does not start its line is reported too, as is `#ifdef A || B`, which tests only `A`.
    A call of an undefined function-like macro in a condition is reported only if every include was found.
    """
    source = file.source
    if source.misplaced and has_line_numbers(source.original):
        first = source.place(source.misplaced[0])
        yield Problem(first, NUMBERED_LINES, help="copy the raw file", explains_all=True)
        return
    for diagnostic in file.diagnostics(Kind.SYNTAX):
        if not (
            file.lacks_headers and (diagnostic.undefined_call or _rests_on_placeholder(file, diagnostic))
        ):
            yield diagnosed(diagnostic)
    disabled = file.conditionals.disabled
    for token in source.misplaced:
        if source.branch_at(token.offset) not in disabled:
            message = f"{token.text} does not start its line, so it is no directive"
            yield Problem(source.place(token), message, help="put it on a line of its own")
    for directive in source.directives:
        try:
            if directive in file.conditionals.conditions:
                _check_condition(file, file.conditionals.conditions[directive])
            elif directive.parent not in disabled and not file.unit.reaching(directive.parent):
                _check_unreached(source, directive)
        except Fault as fault:
            yield Problem(source.place(fault.token, directive), str(fault))


def _rests_on_placeholder(file: FileFacts, diagnostic: Diagnostic) -> bool:
    """`#ifndef X`, `#define X` leaves a later `== X` with no operand, but only if X's header was not read."""
    place = diagnostic.place
    conditions = file.conditionals_of(place.source).conditions.values()
    nodes = (
        node
        for each in conditions
        if each.directive.start <= place.start < each.directive.end
        for node in each.nodes
    )
    bindings = (file.unit.macros.get(node.token.text, ()) for node in nodes if node.op == "name")
    for macro in (macro for binding in bindings for _, macro in binding if macro.place and not macro.body):
        branch = macro.place.source.branch_at(macro.place.start)
        if branch and macro.name in macro.place.source.operand_words(branch):
            return True
    return False


def _check_condition(file: FileFacts, condition: Condition) -> None:
    directive, tokens = condition.directive, condition.tokens
    if directive.kind == "else":
        for token in file.source.operands(directive)[:1]:
            if token.text in ("if", "ifdef", "ifndef", "defined", "(", "!"):
                raise Fault("#else ignores the condition after it; write #elif", token)
    elif condition.fault and not file.unit.tested.get(directive):
        if directive.kind.endswith("def") or not _expansion_may_mend(file, tokens, condition.fault):
            raise condition.fault
    elif directive.kind.endswith("def") and len(tokens) > 1 and tokens[1].text in ("&&", "||", *COMPARISONS):
        message = (
            f"#{directive.kind} tests only {tokens[0].text} and ignores the rest; write #if with defined()"
        )
        raise Fault(message, tokens[1])


def _expansion_may_mend(file: FileFacts, tokens: list[Token], fault: Fault) -> bool:
    """`A AND B` is sound if `AND` is a macro. A name that nothing in sight defines counts as an operand."""
    blamed = tokens.index(fault.token) if fault.token in tokens else 0
    beside = [each.text for each in tokens[max(blamed - 1, 0) : blamed + 1]]
    if "=" in beside or (tokens and tokens[-1].text in ("&&", "||", *COMPARISONS)):
        return False
    names = (name for name in beside if is_name(name) and not file.platform.is_build_macro(name))
    return any(name in file.settings.known_macros or not file.is_unknown(name) for name in names)


def _check_unreached(source: Source, directive: Directive) -> None:
    if directive.kind == "define":
        source.parse(directive, parse_define)
    elif directive.kind == "undef":
        source.parse(directive, parse_name)
    elif directive.kind in INCLUDES:
        operands = source.operands(directive)
        if not (operands and is_name(operands[0].text)):
            header_spelling(operands)
    elif directive.kind not in KINDS and not directive.kind.isdecimal():
        check_known(source, directive)


@rule("broken-continuation", Severity.ERROR)
def broken_continuation(file: FileFacts) -> Iterator[Problem]:
    """The file's line ends were doubled, so every `\\` meets a blank line and each macro ends early.

    This happens when text is copied from a web page, or when CRLF is converted twice. The file gets this
    one finding and none of its echoes. Restore it from its origin, or delete every second line.

    It also reports a `//` comment in GBK whose last character ends in the byte of `\\`, which makes a
    compiler take the next line for part of the comment.
    """
    source = file.source
    if len(source.text) == len(source.original):
        return
    for cut in re.finditer(r"[\udc81-\udcfe]\\\n[ \t]*[^\s/*]", source.original):
        line = source.original.count("\n", 0, cut.start()) + 1
        start = source.offset_of_line(line + 1)
        if "//" in source.line_text(line) and source.code[start : start + 1] == " ":
            message = "this comment is not UTF-8 and ends in the byte of \\, so it swallows the next line"
            yield Problem(Place(source, start - 1, start), message, help="save the file as UTF-8")
    if first := first_cut_line(source.original):
        # Nothing is spliced before the first, so its offsets hold.
        cure = "delete every second line, or copy the file again"
        yield Problem(Place(source, first.start, first.stop), DOUBLED_LINE_ENDS, help=cure, explains_all=True)


@rule("error-directive", Severity.ERROR)
def error_directive(file: FileFacts) -> Iterator[Problem]:
    """An `#error` or `_Pragma("GCC error")` is reached on a target that you chose, or on all.

    Not supporting every chip is no fault, so with the default targets an error that only some reach is not
    reported. Name the chips that must build with `--arch`, or `arches` in `archpp.toml`.

    Two kinds are left alone: an error that depends on a macro which the build or the compiler
    supplies and you did not give, and a header's own warning against including it directly.
    """
    reached: dict[Place, list[Diagnostic]] = {}
    for diagnostic in file.diagnostics(Kind.ERROR):
        reached.setdefault(diagnostic.place, []).append(diagnostic)
    for place, diagnostics in reached.items():
        mask = file.matrix.mask_of(name for each in diagnostics for name in file.matrix.names(each.mask))
        if _breaks_a_wanted_build(file, mask) and not _awaits_its_build(file, place):
            for diagnostic in diagnostics:
                if diagnostic.chain or not _is_internal_header_notice(file, diagnostic):
                    yield file.located(diagnosed(diagnostic), diagnostic)


def _breaks_a_wanted_build(file: FileFacts, mask: int) -> bool:
    """Modes and `--vary` values that the user named are wanted too, even on the default chips."""
    if file.matrix.wanted:
        return True
    spared = file.matrix.members(file.matrix.all & ~mask)
    named = bool(file.settings.modes)
    builds = {(named and target.mode, target.variant) for target in file.matrix.members(mask)}
    return bool(builds - {(named and target.mode, target.variant) for target in spared})


def _awaits_its_build(file: FileFacts, place: Place) -> bool:
    """Besides the known kinds, a name that is compared but defined nowhere comes from the build."""
    return any(
        file.is_left_to_build(node.token.text) or (node.op == "name" and file.is_unknown(node.token.text))
        for node in file.deciding_nodes(place)
    )


def _is_internal_header_notice(file: FileFacts, diagnostic: Diagnostic) -> bool:
    conditional = diagnostic.place.source.branch_at(diagnostic.place.start) is not None
    return file.is_header and conditional and _INTERNAL_HEADER.search(diagnostic.message) is not None


@rule("limit-exceeded", Severity.ERROR)
def limit_exceeded(file: FileFacts) -> Iterator[Problem]:
    """The input is past one of archpp's limits, or is no source file, and so was not checked.

    The message names the limit; [Limits](limits.md) lists them. The usual causes are a header that includes
    itself with no guard, a macro that doubles at each level, and a file saved as UTF-16.
    """
    for diagnostic in file.diagnostics(Kind.LIMIT):
        yield file.located(diagnosed(diagnostic), diagnostic)


@rule("missing-include", Severity.WARNING, default=False)
def missing_include(file: FileFacts) -> Iterator[Problem]:
    """An include is not found.

    That is normal for system headers, generated ones and those of other repositories, so the rule is off
    unless selected. Supply headers with `-I`, `--sdk`, `-p`, or `include-aliases` in `archpp.toml`.
    """
    for include in file.unit.unresolved:
        cure = "add its folder with -I, or give the SDK with --sdk"
        yield Problem(include.place, f"{include.spelling} is not found", include.mask, help=cure)


@rule("unused-suppression", Severity.NOTE)
def unused_suppression(file: FileFacts) -> Iterator[Problem]:
    """An `archpp: ignore[...]` comment suppresses nothing.

    The fault was mended, the comment has drifted from its line, or the rule's name is misspelt. Left in
    place, it would hide the next real fault there. A rule that did not run is not judged.
    """
    # This yields every suppression. The runner, which sees all files, drops those that served.
    for suppression in suppressions_in(file.source).all:
        name = suppression.rule
        if not name:
            yield Problem(suppression.place, "this suppression names no rule; write ignore[rule]")
        elif name not in all_rules(file.platform):
            yield Problem(
                suppression.place, f"there is no rule {name}{did_you_mean(name, all_rules(file.platform))}"
            )
        elif all_rules(file.platform)[name] in enabled_rules(
            file.platform, file.settings.select, file.settings.ignore
        ):
            yield Problem(suppression.place, f"there is no {name} finding to suppress here", help="remove it")
