"""The units for the headers of the SDK in use, for those who work on the SDK itself.

Such a header rarely compiles alone. It is judged where a public header includes it, and all the headers below
one public header share that compile.
"""

from dataclasses import replace

from archpp.ascend.compiling.prelude import OF_EVERY_BUILD, NoPreludeError, declaration_lines, prelude_of
from archpp.ascend.sdk import UMBRELLA, is_in_sdk, version_macros
from archpp.diagnostics.finding import SkipReason
from archpp.engine.facts import ONLY_DIRECTIVES, Reach
from archpp.engine.masks import union
from archpp.facts.compiled import TargetUnit
from archpp.facts.gathering import Gathering
from archpp.project.session import Session
from archpp.targets.build import MacroFlags, Target

_PUBLIC_HEADERS = (UMBRELLA, "c_api/asc_simd.h", "simt_api/asc_simt.h", "tensor_api/tensor.h")


def units_of_sdk_header(gathering: Gathering) -> tuple[tuple[TargetUnit, ...], int]:
    """The units, and the targets on which they must be clean. There are none for a header of the project.

    `kernel_operator.h` serves every chip. Another public header is only sure to serve the newest split core.
    """
    file, session = gathering.file, gathering.session
    path, units, wanted = file.source.real_path, [], 0
    if not (session.has_sdk and is_in_sdk(path, session.sdk.search_path, session.workspace)):
        return (), 0
    chosen = (file.matrix.wanted or file.matrix.all) & file.matrix.devices
    for bit, target in enumerate(file.matrix.targets):
        given = (*session.platform.given_macros(session.settings.flags.macros), *target.varied)
        if not (chosen >> bit & 1 and (public := session.kept(_public_headers, target, given).get(path))):
            continue
        try:
            prelude = prelude_of(session, target.arch)
            header = None if prelude.covers(public) else prelude.beyond_umbrella(public)
        except NoPreludeError as error:
            gathering.skip(SkipReason.COMPILER, f"not compiled: {error}", 1 << bit)
            continue
        if not header:
            wanted |= 1 << bit
            units.append(TargetUnit(prelude.after_umbrella(target, "", (), given), 1 << bit))
        elif header.missing:
            gathering.skip(SkipReason.INCLUDE, f"not compiled: it lacks {header.missing[0][1:-1]}", 1 << bit)
        else:
            text = f'{declaration_lines(header.declarations)}#include "{public}"\n'
            units.append(TargetUnit(prelude.after_umbrella(target, text, header.to_rewrite, given), 1 << bit))
    mask = union(unit.mask for unit in units)
    split_cores = mask & file.matrix.where(lambda target: target.side is not None)
    newest = file.matrix.whole_chips(1 << (split_cores or mask).bit_length() >> 1)
    return tuple(units), wanted or mask & (file.matrix.wanted or newest)


def _public_headers(session: Session, target: Target, given: MacroFlags) -> dict[str, str]:
    """For each file of the SDK that a target comes to, the first public header that leads there."""

    def find() -> dict[str, str]:
        supplied = (*version_macros(session.sdk.search_path, session.workspace), *OF_EVERY_BUILD)
        preprocessor = session.preprocessor().for_targets([(*target.macros, *supplied, *given)])
        policy = replace(ONLY_DIRECTIVES, reach=Reach.ALL)
        walk = preprocessor.run_text("".join(f"#include <{name}>\n" for name in _PUBLIC_HEADERS), policy)
        leading: dict[str, str] = {}
        public = ""
        for include in walk.includes:
            if include.real_path:
                public = include.real_path if include.place.source is walk.source else public
                leading.setdefault(include.real_path, public)
        return leading

    key = f"public headers {session.preprocessor().finder.layout} {target.macros} {given}"
    found: dict[str, str] = session.cache.remember(key, find)
    return found
