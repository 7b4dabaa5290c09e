"""Decide which of clang's errors in one unit are proved faults of the project.

clang stands in for the vendor's compiler, and goes on after an error with its best guess. So an error counts
only if it lies in the project's code or is instantiated from there, rests on no guessed declaration, and does
not follow from an earlier fault. A name that nothing declares may be one that the real compiler supplies; it
counts only where the code shows otherwise.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from archpp.compiler.unit import GENERATED, Compiled, CompileError, Location
from archpp.diagnostics.finding import SkipReason
from archpp.diagnostics.problem import Problem, Remark, Replacement
from archpp.engine.lexer import is_name
from archpp.engine.source import Place, Source
from archpp.facts.compiled import LackingName, TargetUnit, Units
from archpp.facts.project import Project
from archpp.syntax.cpp.words import declared_words
from archpp.wording import clipped

_MOST_ERRORS = 20
"""In one unit, as in clang."""
_MOST_STEPS = 6
_MOST_OTHER_NOTES = 3
_LONGEST_NOTE = 300

_PARSING = "Parse Issue"
_UNDECLARED = re.compile(
    r"(?:use of undeclared (?:identifier|label)|unknown (?:type|template) name"
    r"|no (?:member|type|template|namespace|struct|class|enum) named|member initializer|field designator)"
    r" '(?P<name>[^']+)'(?: in (?:namespace )?(?P<owner>'[^']+'|the global namespace))?"
    r"|out-of-line \w+ of '(?P<defined>[^']+)' does not match any declaration"
    r"|expected (?:namespace|class) name"
)
_COMPILERS_SCOPES = ("the global namespace", "'std'")
_NOT_A_VALUE = re.compile(r"unknown|no (?:type|template|namespace)|expected")
_AFTER_AN_OBJECT = re.compile(r"\s*(?:\.(?!\.)|->|(?:[-+*/%&|^]|<<|>>)?=(?!=))")
_AFTER_A_CALLEE = re.compile(r"\s*\(")
_AFTER_A_SCOPE = re.compile(r"\s*::")
_NO_OVERLOAD = re.compile(r"no matching (?:member )?function for call to '([^']+)'")
_NO_BODY = re.compile(r"inline function '([^'<]+)")
_STEP = re.compile(
    r"(?:in instantiation|while (?:substituting|checking|calculating)|in implicit|in evaluation)"
)
_FOUND_BY_WALK = re.compile(
    r"too \w+ arguments provided to function-like macro|unterminated function-like macro|pasting formed"
    r"|unexpected character|character .* not allowed|source file is not valid UTF-8"
)
_BROKEN_CANDIDATE = re.compile(r"candidate template ignored: substitution failure(?!: |.*\]: )")
"""clang gives no reason if the function had an error of its own."""
_CLASH = re.compile(r"previous (?:\w+ )*(?:definition|declaration|specialization) is here")
_KEYWORD = re.compile(r"\b__\w+__\b")
"""The platform's own. The prelude makes most of them empty macros."""
_ASSEMBLY = re.compile(r"\basm\b|inline assembly")
_POSITION = re.compile(r"\(((?:lambda|unnamed|anonymous)[ a-z]*) at .*?:\d+:\d+\)")
"""In the name of a type. Its line is not the source's."""

_Line = tuple[Source, int]


class Fault(Enum):
    UNDECLARED = auto()
    SYNTAX = auto()
    MISSING_RETURN = auto()
    OTHER = auto()


class Counted(NamedTuple):
    fault: Fault
    problem: Problem
    key: str
    """The first key that leads to it, if it is in a template."""


class Gap(NamedTuple):
    """Why a part of a unit was not judged."""

    reason: SkipReason
    message: str


@dataclass
class Verdict:
    errors: list[Counted] = field(default_factory=list)
    unknown_names: dict[str, Place] = field(default_factory=dict)
    """Those that may be the compiler's, each with its first use."""
    is_broken: bool = False
    """Whether the unit has a hard error of the project's, counted here or named by another rule."""
    gap: Gap | None = None

    @property
    def is_whole(self) -> bool:
        return not (self.unknown_names or self.gap)


class Judge:
    def __init__(self, project: Project, units: Units, source: TargetUnit, compiled: Compiled) -> None:
        self._project = project
        self._units = units
        self._source = source
        self._compiled = compiled
        self._verdict = Verdict()
        self._spoilt_lines: set[_Line] = set()
        """Those with a fault. Any other error on one may follow from it."""
        self._spoilt_names: set[str] = set()
        self._lacks_type = False
        """Whether an unknown name may be a type. clang goes on with `int`, so any error may follow."""
        self._placed = [(error, self._anchor(error)) for error in compiled.errors if not _is_assembly(error)]

    def verdict(self) -> Verdict:
        verdict = self._verdict
        self._find_unknown_names()
        for index, (error, anchor) in enumerate(self._placed):
            if error.category == "User-Defined Issue" and not error.flag:  # `#error` has its own rule.
                verdict.is_broken = True
                verdict.gap = Gap(SkipReason.LIMIT, f"clang stops at the #error{self._at(error)}")
                break
            if anchor is None:
                verdict.gap = verdict.gap or self._gap_outside_project(error)
            elif error.flag:
                self._judge_warning(error, anchor)
            else:
                self._judge_error(error, anchor)
                if self._derails_parser(error) or len(verdict.errors) >= _MOST_ERRORS:
                    later = (at for _, at in self._placed[index + 1 :] if at)
                    if any(_line(at) not in self._spoilt_lines for at in later):
                        verdict.gap = self._gap_after(error)
                    break
        return verdict

    @property
    def errors_seen(self) -> tuple[tuple[Place | None, str], ...]:
        """Units that agree on these get the same verdict."""
        return tuple((anchor, error.message) for error, anchor in self._placed)

    @property
    def has_undeclared_names(self) -> bool:
        found = (self._undeclared(error) for error, anchor in self._placed if anchor)
        return any(each and each[0] not in self._project.known_names for each in found)

    def lacking_names(self) -> Iterator[LackingName]:
        for error, anchor in self._placed:
            named = _NO_OVERLOAD.match(error.message) or _NO_BODY.match(error.message)
            name, owner = self._undeclared(error) or (named[1] if named else "", "")
            if anchor and name:
                scope = owner.strip("'") + "::" if owner.startswith("'") else ""
                yield LackingName(scope + name, self._problem(error, anchor))

    # What is not judged

    def _gap_after(self, error: CompileError) -> Gap:
        if not self._verdict.errors:
            return Gap(SkipReason.UNKNOWN_NAME, f"clang cannot read on after the name{self._at(error)}")
        if len(self._verdict.errors) >= _MOST_ERRORS:
            return Gap(SkipReason.LIMIT, f"only the first {_MOST_ERRORS} errors of a build are shown")
        return Gap(SkipReason.LIMIT, f"later errors may follow from the one{self._at(error)}; fix it first")

    def _gap_outside_project(self, error: CompileError) -> Gap | None:
        """A header of the SDK is judged for its own lines, so the errors of the others leave it no gap."""
        unit, message = self._source.unit, self._worded(error.message)
        if error.flag or unit.main.startswith(GENERATED) or self._is_our_fault(error):
            return None
        if not (error.location and error.location.path.startswith(GENERATED)):
            return Gap(SkipReason.COMPILER, f"clang rejects a header{self._at(error)}: {message}")
        if error.entry is None:
            return Gap(SkipReason.DEFINITION, f"the code that the build generates fails: {message}")
        return Gap(SkipReason.ENTRY, f"clang finds no function {unit.entries[error.entry]} to start from")

    def _at(self, error: CompileError) -> str:
        place = self._place(error.location)
        return f" at {os.path.basename(place.source.path)}:{place.line}" if place else ""

    # Which errors count

    def _find_unknown_names(self) -> None:
        """Before all else, since clang may report a name after the errors that it causes."""
        for error, anchor in self._placed:
            if anchor and (undeclared := self._undeclared(error)):
                name = undeclared[0]
                if _line(anchor) in self._spoilt_lines:
                    self._spoilt_names.add(name)  # An unknown macro may declare its arguments.
                elif name in self._spoilt_names or not self._is_proved_undeclared(error, *undeclared):
                    if name not in self._spoilt_names and name not in self._project.known_names:
                        self._verdict.unknown_names[name] = anchor
                    self._spoilt_names.add(name)
                    self._spoilt_lines.add(_line(anchor))
                    self._lacks_type |= not _AFTER_A_CALLEE.match(anchor.source.code, anchor.end)

    def _is_proved_undeclared(self, error: CompileError, name: str, owner: str) -> bool:
        project = self._project
        if name in project.known_names or project.is_build_macro(name) or self._mentions_guess(owner):
            return False
        if owner and owner not in _COMPILERS_SCOPES:
            return True
        if name.startswith(
            "__"
        ):  # C++ reserves it to the compiler, and the SDK may wrap it in a similar name.
            return project.declares(name)
        if error.message.startswith(("member", "field", "out-of-line", "use of undeclared label")):
            return True
        place = self._place(error.location)
        if not (place and self._project.owns(place)):
            return self._units.declares(name)  # The SDK uses the compiler's names in every way.
        if _written(place) == name and _AFTER_AN_OBJECT.match(place.source.code, place.end):
            return True
        return self._suggests_their_name(error) or self._project.declares(name) or self._units.declares(name)

    def _suggests_their_name(self, error: CompileError) -> bool:
        """One of the project's or the SDK's, and not of the prelude or the standard library."""
        declared = (
            self._place(note.location) for note in error.notes if note.message.endswith("declared here")
        )
        is_theirs = any(place and not self._project.is_standard(place) for place in declared)
        return is_theirs and "did you mean" in error.message

    def _judge_error(self, error: CompileError, anchor: Place) -> None:
        verdict, undeclared = self._verdict, self._undeclared(error)
        lines = [_line(at) for at in (anchor, *(self._place(note.location) for note in error.notes)) if at]
        if undeclared and undeclared[0] in self._spoilt_names:
            self._spoilt_lines.add(_line(anchor))
            return
        if not self._spoilt_lines.isdisjoint(lines[:1] if undeclared else lines):
            return
        if not undeclared and self._is_our_fault(error):
            return
        if self._lacks_type:
            verdict.gap = Gap(SkipReason.UNKNOWN_NAME, "errors may follow from a name in known-names")
            return
        if _is_syntax(error) and (verdict.errors or verdict.unknown_names):
            verdict.gap = self._gap_after(error)
            return
        verdict.is_broken = True
        self._spoilt_lines.add(_line(anchor))
        self._spoilt_names |= declared_words(f"{_declaration_around(anchor)};")
        if undeclared:
            self._spoilt_names.add(undeclared[0])
            self._count(Fault.UNDECLARED, error, self._problem(error, anchor))
        elif not (_FOUND_BY_WALK.match(error.message) and self._project.is_checked_apart(anchor)):
            fault = Fault.SYNTAX if error.category == _PARSING else Fault.OTHER
            place = self._before_conditional(anchor) if fault is Fault.SYNTAX else anchor
            self._count(fault, error, replace(self._problem(error, anchor), place=place))

    def _judge_warning(self, error: CompileError, anchor: Place) -> None:
        if error.flag == "-Wundefined-inline":
            self._count(Fault.UNDECLARED, error, self._problem(error, anchor))
        elif error.function and (place := self._place(error.function.location)) and self._project.owns(place):
            message = f"{error.function.message} must return a value, but has no return statement"
            self._count(Fault.MISSING_RETURN, error, Problem(place, message, self._source.mask))

    def _count(self, fault: Fault, error: CompileError, problem: Problem) -> None:
        keys = self._source.keys
        self._verdict.errors.append(
            Counted(fault, problem, keys[error.entry] if keys and error.entry is not None else "")
        )

    def _derails_parser(self, error: CompileError) -> bool:
        """Whether clang may misread what follows: it skips text after these, or loses a declaration."""
        if self._undeclared(error):
            place = self._place(error.location)
            is_scope = place and _AFTER_A_SCOPE.match(place.source.code, place.end)
            return bool(is_scope or _NOT_A_VALUE.match(error.message))
        return _is_syntax(error)

    def _is_our_fault(self, error: CompileError) -> bool:
        is_follow_on = any(_BROKEN_CANDIDATE.match(note.message) for note in error.notes)
        return is_follow_on or self._rests_on_guess(error) or self._differs_in_keywords(error)

    def _rests_on_guess(self, error: CompileError) -> bool:
        return any(
            self._mentions_guess(message) or (location and location.path in self._units.derived)
            for location, message in ((error.location, error.message), *error.notes)
        )

    def _differs_in_keywords(self, error: CompileError) -> bool:
        """Two declarations that clash here may be overloads for the real compiler, as on an address space."""
        if "is ambiguous" in error.message:
            rivals = [note.location for note in error.notes if note.message.startswith("candidate function")]
        else:
            rivals = [error.location, *(note.location for note in error.notes if _CLASH.match(note.message))]
        places = filter(None, map(self._place, rivals))
        return len({tuple(_KEYWORD.findall(_declaration_around(place))) for place in places}) > 1

    def _mentions_guess(self, text: str) -> bool:
        return bool(self._units.guessed_types and re.search(self._units.guessed_types, text))

    def _undeclared(self, error: CompileError) -> tuple[str, str] | None:
        """The name, and the class or namespace that lacks it."""
        if not (match := _UNDECLARED.match(error.message)):
            return None
        if match["defined"] and not all(note.message.endswith(" here") for note in error.notes):
            return None  # The class has the name, with another signature.
        place = self._place(error.location)
        name = match["name"] or match["defined"] or (_written(place) if place else "")
        return (name, match["owner"] or "") if is_name(name) else None

    # Where they are, and how they read

    def _anchor(self, error: CompileError) -> Place | None:
        """The project's line: the error's own, the innermost that instantiates it, or one that it cites."""
        steps = [note.location for note in error.notes if _STEP.match(note.message)]
        uses = [note.location for note in error.notes] if error.flag == "-Wundefined-inline" else []
        cited = [note.location for note in error.notes if not error.flag and error.entry is None]
        places = map(self._place, (*uses, error.location, *steps, *cited))
        return next((place for place in places if place and self._project.owns(place)), None)

    def _before_conditional(self, place: Place) -> Place:
        """Where a conditional parts a comma from a closing bracket, the comma is the fault."""
        source, end = place.source, place.start
        for directive in reversed(source.directives if _written(place) in (")", "]", ">") else ()):
            if directive.end <= end:
                is_taken = source.branch_at(directive.end + 1) not in self._source.unit.left_out
                if is_taken and source.code[directive.end : end].strip():
                    break
                end = directive.start
        end = len(source.code[:end].rstrip()) if end < place.start else 0
        return Place(source, end - 1, end) if source.code[end - 1 : end] == "," else place

    def _problem(self, error: CompileError, anchor: Place) -> Problem:
        problem = Problem(anchor, self._worded(error.message), self._source.mask, yields=True)
        return replace(problem, notes=self._notes(error, anchor), choices=self._choices(error, anchor))

    def _notes(self, error: CompileError, anchor: Place) -> list[Remark]:
        """Where it arises, what clang adds, and the way from the entry through the project's code."""
        own = self._place(error.location)
        arises = "it is declared here" if error.flag else "it arises here"
        others: list[Remark] = []
        steps: list[Remark] = []
        for note in error.notes:
            place = self._place(note.location)
            if place and place != anchor and "(the implicit" not in note.message:
                remark = place, clipped(self._worded(note.message), _LONGEST_NOTE)
                if not _STEP.match(note.message):
                    others.append(remark)
                elif self._project.owns(place):
                    steps.append(remark)
        half = _MOST_STEPS // 2
        way = steps if len(steps) <= _MOST_STEPS else steps[:half] + steps[-half:]
        return [*([(own, arises)] if own and own != anchor else []), *others[:_MOST_OTHER_NOTES], *way]

    def _choices(self, error: CompileError, anchor: Place) -> list[Replacement]:
        """Several edits of clang's only work together, and a choice is a single one."""
        if len(error.suggestions) != 1:
            return []
        (suggestion,) = error.suggestions
        start, end = self._place(suggestion.start), self._place(suggestion.end)
        if not (start and end and start.source is end.source is anchor.source):
            return []
        return [Replacement(Place(start.source, start.start, end.start), self._spelt(suggestion.text))]

    def _worded(self, message: str) -> str:
        message = re.sub(r"'[^']*'", lambda code: self._spelt(code[0]), message)
        message = re.sub(r"('[^']*') \(aka \1\)", r"\1", message)
        return _POSITION.sub(r"(\1)", message)

    def _spelt(self, code: str) -> str:
        for pattern, word in self._units.spellings:
            code = re.sub(pattern, word, code)
        return code

    def _place(self, location: Location | None) -> Place | None:
        return self._compiled.place(location) if location else None


def _is_syntax(error: CompileError) -> bool:
    return error.category in (_PARSING, "Lexical or Preprocessor Issue")


def _is_assembly(error: CompileError) -> bool:
    """It is for another processor than the one that clang compiles for."""
    return error.category == "Inline Assembly Issue" or bool(_ASSEMBLY.search(error.message))


def _declaration_around(place: Place) -> str:
    """Up to its body."""
    code = place.source.code
    end = re.compile(r"[{;]|\Z").search(code, place.start)
    return code[max(code.rfind(mark, 0, place.start) for mark in ";{}") + 1 : end and end.start()]


def _line(place: Place) -> _Line:
    return place.source, place.line


def _written(place: Place) -> str:
    return place.source.text[place.start : place.end]
