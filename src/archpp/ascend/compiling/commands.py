"""A compilation database with which a plain clang, clangd or clang-tidy reads kernels, with no toolkit.

Each entry is one of the units that a check compiles, with the texts that a check keeps in memory written to
files. Where an include resolves only in the vendor's layout, an overlay for clang's file system leads there.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256

from archpp.ascend.compiling.prelude import NOT_CPP, PRELUDE, TILING_HEADER, NoPreludeError, prelude_of
from archpp.ascend.compiling.query import KernelUnit
from archpp.ascend.compiling.units import first_build, gather_units
from archpp.ascend.generate.render import SIGNATURE
from archpp.ascend.generate.writing import DATABASE, KERNELS_FOLDER
from archpp.ascend.macros import KEY_MACRO
from archpp.compiler.clang import OPTIONS, language_options
from archpp.compiler.text import rewritten_in_place
from archpp.compiler.unit import CompileUnit
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.source import Source
from archpp.errors import ArchppError
from archpp.facts.compiled import Units
from archpp.facts.gathering import Gathering, walk_file
from archpp.project.builds import build_of
from archpp.project.plan import Job
from archpp.project.session import Session
from archpp.targets.build import is_unit
from archpp.wording import first_few
from archpp.workspace.workspace import decode, encode

_INCLUDE_FOLDER = "clang/include"
_MOST_LISTED = 3
_GUARDED_DEFINITION = re.compile(r"#\s*ifndef\s+(\w+)\s+#\s*define\s+\1\b.*")
_BANNER = f"{SIGNATURE}. Do not edit: run `archpp generate --compile-commands` again."


class CompileCommands:
    """The files to write into one folder."""

    def __init__(self, jobs: Sequence[Job], folder: str, chips: Sequence[str]) -> None:
        """`folder` is absolute. `chips` are those that the user chose, in the order of preference."""
        self.files: dict[str, str] = {}
        self.hints: list[str] = []
        """Which kernels have no entry, which a plain clang cannot read in full, and what to do next."""
        self._with_marks: list[str] = []
        self._folder, self._chips = folder, chips
        sessions: dict[int, Session] = {}
        entries: dict[str, dict[str, object]] = {}
        for job in (each for each in jobs if is_unit(each.path)):
            if id(job.settings) not in sessions:
                sessions[id(job.settings)] = self._open(Session(job.settings))
            if job.path not in entries and (entry := self._entry(job, sessions[id(job.settings)])):
                entries[job.path] = entry
        self.files[DATABASE] = json.dumps(list(entries.values()), indent=1) + "\n"
        if self._with_marks:
            kernels = first_few(self._with_marks, _MOST_LISTED)
            self.hints.append(f"a plain clang will report [aicore] or <<<...>>> as errors in {kernels}")
        self.hints.append(f"start clangd with --compile-commands-dir={folder}")

    def _open(self, session: Session) -> Session:
        if not session.has_sdk:
            purpose = "archpp generate --compile-commands"
            raise ArchppError(f"{purpose} needs the SDK's headers: give --sdk DIR, or set ASCEND_HOME_PATH")
        try:
            for chip in self._chips:
                self._add_prelude(chip, session)
        except NoPreludeError as error:
            raise ArchppError(f"cannot write a prelude: {error}") from None
        return session

    def _entry(self, job: Job, session: Session) -> dict[str, object] | None:
        if not (build := job.build or build_of(job.path, session)):
            return None
        session = session.of(build)
        file = walk_file(job.path, session, TextPolicy(Reach.NONE))
        gathering = Gathering(file, session, {Units: partial(gather_units, choose=first_build)})
        units = gathering.get(Units)
        self.hints += (f"{job.path}: {skip.message}" for skip in gathering.skips_of([Units]))
        built = [each for each in units.units if isinstance(each, KernelUnit)]
        if not built:
            return None
        order = [*self._chips, *build.matrix.arches(build.matrix.all)]
        first = min(built, key=lambda each: order.index(build.matrix.arches(each.mask)[0]))
        if any(_has_marks(source) for source in file.project_sources):
            self._with_marks.append(job.path)
        arguments = self._arguments(first, build.matrix.arches(first.mask)[0], session)
        return {"directory": self._folder, "file": first.unit.main, "arguments": arguments}

    def _arguments(self, kernel: KernelUnit, chip: str, session: Session) -> list[str]:
        unit, prefix, prelude = kernel.unit, kernel.unit.prefix, prelude_of(session, chip)
        assert prefix
        stem = os.path.splitext(os.path.basename(unit.main))[0]
        name = f"{KERNELS_FOLDER}/{stem}-{sha256(encode(unit.main)).hexdigest()[:8]}"
        texts = dict(unit.texts)
        beyond = dict(prefix.texts)[PRELUDE].removeprefix(prelude.text(prelude.umbrella.declarations))
        own = self._add(f"{name}.h", beyond + "".join(texts.values()))
        forced = (self._add_prelude(chip, session), own, *(path for path in unit.forced if path not in texts))
        folders = (*unit.folders, *prelude.sdk_folders, os.path.join(self._folder, _INCLUDE_FOLDER))
        macros = dict((*prefix.macros, *unit.macros))
        for _, key in kernel.cases[:1]:
            macros.setdefault(KEY_MACRO, f"{key.number}UL")
        arguments = ["clang++", "-fsyntax-only", *language_options(unit.dialect), *OPTIONS]
        arguments += (f"-U{name}" if body is None else f"-D{name}={body}" for name, body in macros.items())
        arguments += (f"-I{folder}" for folder in folders)
        arguments += (f"-isystem{folder}" for folder in session.compiler.standard_folders)
        arguments += (word for path in forced for word in ("-include", path))
        # A blanked copy keeps its old name, by which its own includes are found.
        roots = [
            {"type": "file", "name": path, "external-contents": to, "use-external-name": is_real}
            for is_real, pairs in (
                (True, self._laid_out(unit, folders, session)),
                (False, self._blanked(unit, session)),
            )
            for path, to in dict(pairs).items()
        ]
        if roots:
            overlay = json.dumps({"version": 0, "roots": roots}, indent=1)
            arguments += "-ivfsoverlay", self._add(f"{name}.yaml", f"{overlay}\n", comment="#")
        return [*arguments, unit.main]

    def _laid_out(
        self, unit: CompileUnit, folders: Sequence[str], session: Session
    ) -> Iterator[tuple[str, str]]:
        """For each include that clang would resolve otherwise: where it looks first, and the right file."""
        workspace = session.workspace
        for include in unit.includes:
            if include.real_path and include.place.end:
                beside = [os.path.dirname(include.place.source.real_path)] * include.spelling.startswith('"')
                candidates = [os.path.join(folder, include.spelling[1:-1]) for folder in (*beside, *folders)]
                found = next(filter(workspace.is_file, candidates), None)
                if not found or workspace.real_path(found) != include.real_path:
                    yield os.path.normpath(candidates[0]), include.real_path

    def _blanked(self, unit: CompileUnit, session: Session) -> Iterator[tuple[str, str]]:
        """Copies of the SDK's headers that hold what is no C++. The project's files stay as they are."""
        for path in (*unit.to_rewrite, *(unit.prefix or unit).to_rewrite):
            source = session.sources.load(path, unit.dialect)
            if _has_marks(source) and (text := rewritten_in_place(source, [(NOT_CPP, "")])):
                name = f"clang/sdk/{sha256(encode(path)).hexdigest()[:8]}/{os.path.basename(path)}"
                yield path, self._add(name, f"#line 1\n{decode(text)}")

    def _add_prelude(self, chip: str, session: Session) -> str:
        prelude = prelude_of(session, chip)
        self._add(f"{_INCLUDE_FOLDER}/{TILING_HEADER}", prelude.tiling_header)
        return self._add(f"{chip}/asc_prelude.h", prelude.text(prelude.umbrella.declarations))

    def _add(self, name: str, text: str, comment: str = "//") -> str:
        """Gives the file's absolute path."""
        self.files[name] = f"{comment} {_BANNER}\n{text}"
        return os.path.join(self._folder, name)


def _has_marks(source: Source) -> bool:
    """A definition under its own `#ifndef` does not count, since the prelude's comes first."""
    return bool(re.search(NOT_CPP, _GUARDED_DEFINITION.sub("", source.code)))
