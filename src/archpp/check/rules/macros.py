"""Rules on definitions and calls of macros."""

import re
from collections.abc import Iterator
from dataclasses import replace

from archpp.check.facts import FileFacts
from archpp.check.registry import rule
from archpp.diagnostics.finding import Severity
from archpp.diagnostics.problem import EVERY_TARGET, Problem, chain_notes, diagnosed
from archpp.engine.facts import Diagnostic, Expansion, Kind, Paste, Span
from archpp.engine.lexer import NOWHERE, Token, is_name
from archpp.engine.preprocessor import COMMAND_LINE
from archpp.engine.source import Place, Source
from archpp.engine.table import bound_on
from archpp.syntax.guards import find_guard

_SHORTEST_FIXED_PART = 2


@rule("macro-call", Severity.ERROR)
def macro_call(file: FileFacts) -> Iterator[Problem]:
    """A macro is called with the wrong number of arguments, its call is never closed, or a paste is invalid.

    A macro may have other parameters on another chip, so a call can be right on the target that you build
    and wrong on the next. A comma between `<` and `>` also separates arguments:

    ```c
    CHECK(IsSameType<T, half>::value)    // two arguments; put parentheses around it
    ```
    """
    yield from map(diagnosed, file.diagnostics(Kind.CALL))
    for diagnostic in file.untaken.diagnostics:
        if diagnostic.kind is Kind.CALL and _is_wrong_in_any_build(file, diagnostic):
            yield replace(diagnosed(diagnostic), mask=EVERY_TARGET)


def _is_wrong_in_any_build(file: FileFacts, diagnostic: Diagnostic) -> bool:
    """In a branch that no target takes, only if the macro's one definition is sure to precede the call."""
    call, macro = diagnostic.place, diagnostic.chain[0]
    if len(diagnostic.chain) > 1 or not macro.place or call.source.code[call.end - 1] != ")":
        return False
    changes = (file.conditionals_of(source).changed_at.get(macro.name, ()) for source in file.project_sources)
    if sum(map(len, changes)) != 1 or macro.place.source not in file.project_sources:
        return False
    home = macro.place.source
    branch = home.branch_at(macro.place.start)
    if home is not call.source:
        guard = find_guard(home)
        return branch is (guard and guard.branch)
    _, branch_end = home.text_before(branch.following if branch else len(home.directives))
    return macro.place.start < call.start < branch_end


@rule("macro-redefined", Severity.WARNING)
def macro_redefined(file: FileFacts) -> Iterator[Problem]:
    """A macro gets another body with no `#undef` before it, on some target.

    Code between the two definitions sees one value and later code the other, and compilers only warn.
    Remove one definition, rename it, or `#undef` the macro first if the change is meant.
    """
    for diagnostic in file.diagnostics(Kind.REDEFINED):
        earlier = diagnostic.earlier
        if not earlier or not earlier.place:
            continue
        origin = earlier.place.source
        if _is_artefact(file, earlier.name, earlier.place, diagnostic.place):
            continue
        where = f"line {earlier.place.line}" if origin is diagnostic.place.source else origin.path
        where = "the command line" if origin.real_path == COMMAND_LINE else where
        problem = Problem(
            diagnostic.place,
            f"{earlier.name} is redefined with another body than it has from {where}",
            diagnostic.mask,
            diagnosed(diagnostic).notes,
            f"remove one definition, or #undef {earlier.name} first",
        )
        yield file.located(problem, diagnostic) if origin is file.source else problem


def _is_artefact(file: FileFacts, name: str, earlier: Place, later: Place) -> bool:
    """Whether two definitions may meet only here, and in no real build."""
    sources = earlier.source, later.source
    if any(map(file.session.is_stand_in, sources)):
        return True  # The real SDK may differ.
    # A test stub that imitates a chip's compiler is not meant for that compiler.
    if earlier.source.real_path == COMMAND_LINE:
        of_compiler = name in file.platform.target_macros
    else:
        of_compiler = name.startswith("__") and earlier.source not in file.project_sources
    if of_compiler and not file.matrix.wanted:
        return True
    # Checked alone, a header may pull in an alternative to itself.
    if file.is_header and not all(_is_near(file, source) for source in sources):
        return True
    deciding = [file.deciding_nodes(place) for place in (earlier, later)]
    return any(file.is_left_to_build(node.token.text) for node in set(deciding[0]) ^ set(deciding[1]))


def _is_near(file: FileFacts, source: Source) -> bool:
    """All but the project's headers that the file includes only through others."""
    ways = [each for each in file.unit.includes if each.real_path == source.real_path and not each.toolkit]
    return source is file.source or not ways or any(each.place.source is file.source for each in ways)


@rule("paste-no-target", Severity.WARNING)
def paste_no_target(file: FileFacts) -> Iterator[Problem]:
    """A pasted name is called but is no macro, although its siblings are.

    ```c
    #define LOG(level, text) LOG_##level(text)    // LOG_INFO and LOG_ERROR exist
    LOG(DEBUG, "x");                              // LOG_DEBUG does not
    ```

    The compiler would complain of an undeclared function whose name stands nowhere in the source.
    Pass one of the values that the message lists, or define the missing macro.
    """
    for span in file.unit.spans:
        for expansion in span.expansions:
            called = _called_names(span, expansion) if expansion.pastes else set()
            for paste in expansion.pastes:
                name = paste.result
                if name not in called or bound_on(file.unit.macros.get(name, ())) & expansion.mask:
                    continue
                choices = _siblings(file, paste, expansion.mask)
                if len(choices) > 1 and not _may_be_declared(file, name):
                    yield Problem(
                        Place(file.source, paste.offset, expansion.end),
                        f"pasting gives {name}, which is called but is no macro",
                        expansion.mask,
                        chain_notes(paste.chain),
                        f"there are macros for {', '.join(choices[:12])}",
                    )


def _may_be_declared(file: FileFacts, name: str) -> bool:
    """Whether the project spells the name anywhere, other than to make it a macro for other targets."""
    elsewhere = {
        (macro.place.source, macro.place.line) for _, macro in file.unit.macros.get(name, ()) if macro.place
    }
    return any(
        (source, source.line_of(mention.start())) not in elsewhere
        for source in file.project_sources
        if name in source.code
        for mention in re.finditer(rf"\b{re.escape(name)}\b", source.code)
    )


def _called_names(span: Span, expansion: Expansion) -> set[str]:
    """A name after another name is being declared."""
    following = next(span.source.tokens(expansion.end, span.end), Token(";"))
    texts = [";", *(token.text for token in expansion.tokens), following.text]
    return {
        name
        for before, name, after in zip(texts, texts[1:], texts[2:], strict=False)
        if after == "("
        and (before in ("return", "else") or not (is_name(before) or before in ("::", ".", "->")))
    }


def _siblings(file: FileFacts, paste: Paste, mask: int) -> list[str]:
    """What the varying part of a pasted name would have to be to give a function-like macro."""
    first, *middle, last = paste.operands
    prefix = first.text if first.offset == NOWHERE else ""
    suffix = last.text if last.offset == NOWHERE and (middle or not prefix) else ""
    if len(prefix + suffix) < _SHORTEST_FIXED_PART:
        return []
    used = {macro.name for macro in paste.chain}
    # A name that the project pastes may well be one of the SDK's functions, which are not read.
    paster = paste.chain[-1].place
    own = set(file.project_sources) if paster and paster.source in file.project_sources else None
    siblings = {
        name.removeprefix(prefix).removesuffix(suffix)
        for name, binding in file.unit.macros.items()
        if name.startswith(prefix) and name.endswith(suffix) and name[0] != "#" and name not in used
        for targets, macro in binding
        if targets & mask and macro.parameters is not None and macro.place
        if own is None or macro.place.source in own
    }
    return sorted(siblings)
