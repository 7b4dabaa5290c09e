"""How a kernel is really built: for the chips that its operator declares, each row, and each key.

Rows and keys are more targets of one build. Only those that some condition can tell apart are kept, so a
kernel that tests neither gets just its chips. The vendor build compiles a kernel once for each key, with that
key as `TILING_KEY_VAR`. Where an `#if` reads that macro, keys that take the same branches share one target.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice

from archpp.ascend.macros import KEY_MACRO, OPERAND_PREFIXES, after_type_numbers, type_numbers
from archpp.ascend.operators.catalog import entries_near, entries_of
from archpp.ascend.operators.folders import TEST_FOLDER, operator_folder
from archpp.ascend.operators.operator import Row, SocConfig
from archpp.ascend.targets import operator_modes
from archpp.ascend.tiling import vocabulary
from archpp.ascend.tiling.extraction import Key
from archpp.ascend.tiling.files import EVERY_BRANCH, KernelFiles, has_entry, reachable_files
from archpp.ascend.tiling.kernel import Configuration, Kernel, find_keys, keyless
from archpp.ascend.tiling.template_fields import FieldKind, named_values
from archpp.ascend.tiling.vocabulary import evaluate_key, plain_decimal
from archpp.diagnostics.finding import Skip, SkipReason
from archpp.engine.facts import Reach, TextPolicy
from archpp.engine.masks import lowest, split
from archpp.project.session import Session
from archpp.project.settings import Settings
from archpp.targets.build import DEVICE, HOST, Build, MacroFlags, Matrix, Target, is_unit

_MODES_WITH_A_KEY = (DEVICE, "no-ubuf")
_MOST_COMPILATIONS = 20_000
"""Keys, summed over the chips and rows of one kernel."""


def build_of(plain: Build, session: Session) -> Build | None:
    """The build of a file, or None if the chosen architectures leave out all that compile it.

    `plain` is its build as the settings alone give it. A header gets the targets on which its operator's
    entry files include it.
    """
    path = session.workspace.real_path(plain.path)
    if path in entries_near(path, session):
        build = _declared(replace(plain, path=path), session)
        return replace(build, path=plain.path) if build.matrix.targets else None
    if configs := _configs_under_test(plain, session):
        return _harness_build(plain, configs, session)
    if not _possible_includers(plain, session):
        return _lone_build(plain, session)
    if inclusions := list(_inclusions(plain, session)):
        return restricted(plain, inclusions, ConditionNames(reachable_files(path, session.of(plain))))
    return None if plain.matrix.wanted else plain


def including_builds(plain: Build, session: Session, also: Set[str] = frozenset()) -> list[Build]:
    """The builds of the entry files that are this file, or that include it and lie in its operator.

    They define the macros in `also` although no condition tests them.
    """
    path = session.workspace.real_path(plain.path)
    if path in entries_near(path, session):
        spellings = {path: plain.path}
    else:
        spellings = {each.path: session.workspace.shown(each.path) for each, _ in _inclusions(plain, session)}
    builds = (_declared(replace(plain, path=entry), session, frozenset(also)) for entry in spellings)
    return [replace(build, path=spellings[build.path]) for build in builds if build.matrix.targets]


def _configs_under_test(plain: Build, session: Session) -> list[SocConfig]:
    """For a harness, which is a test that includes entry files of its operator: the SoCs of those."""
    is_candidate = session.settings.operators and is_unit(plain.path)
    folder = operator_folder(plain.path, session.workspace, TEST_FOLDER) if is_candidate else None
    entries = entries_of(folder, session) if folder else {}
    included = session.kept(_includable, plain) if entries else ()
    return [config for entry, configs in entries.items() if entry in included for config in configs]


def _harness_build(plain: Build, configs: list[SocConfig], session: Session) -> Build | None:
    """Its own CMake files choose among the kernel's chips and pass the types, so it gets no rows."""
    arches = {HOST, *(config.arch for config in configs)}
    targets = plain.matrix.where(lambda target: target.arch in arches)
    return replace(plain, matrix=Matrix.marking(marked(plain.matrix, targets))) if targets else None


def _declared(entry: Build, session: Session, also: frozenset[str] = frozenset()) -> Build:
    return session.kept(_entry_build, entry, also)


def _entry_build(session: Session, plain: Build, also: frozenset[str]) -> Build:
    return entry_build(plain, entries_near(plain.path, session)[plain.path], session, also)


def entry_build(
    plain: Build, configs: Sequence[SocConfig], session: Session, also: Iterable[str] = ()
) -> Build:
    """That of an entry file for some SoCs, with the rows and keys that its conditions tell apart."""
    tested = ConditionNames(reachable_files(plain.path, session.of(plain)), also)
    return with_keys(declared_build(plain, configs, tested, session.settings), tested, session)


def _lone_build(plain: Build, session: Session) -> Build:
    """A kernel in no operator still has keys."""
    if not (is_unit(plain.path) and has_entry(plain.path, session.of(plain))):
        return plain
    files = reachable_files(plain.path, session.of(plain))
    if not any(summary.may_branch_on_key for summary in files.summaries):
        return plain
    return with_keys(plain, ConditionNames(files), session)


def _includable(session: Session, entry: Build) -> set[str]:
    files = reachable_files(entry.path, session.of(entry))
    return {summary.source.real_path for summary in files.summaries}


def _included(session: Session, build: Build) -> dict[str | None, int]:
    """The targets on which an entry file includes each header."""
    masks: dict[str | None, int] = {}
    for include in session.of(build).run(build.path, TextPolicy(Reach.NONE)).includes:
        masks[include.real_path] = masks.get(include.real_path, 0) | include.mask
    return masks


def _possible_includers(plain: Build, session: Session) -> list[Build]:
    """The plain builds of the entry files that include a file in any branch."""
    path = session.workspace.real_path(plain.path)
    entries = (replace(plain, path=entry) for entry in entries_near(path, session))
    return [entry for entry in entries if path in session.kept(_includable, entry)]


def _inclusions(plain: Build, session: Session) -> Iterator[tuple[Build, int]]:
    path = session.workspace.real_path(plain.path)
    for entry in _possible_includers(plain, session):
        build = _declared(entry, session)
        if build.matrix.targets and (mask := session.kept(_included, build).get(path)):
            yield build, mask


def declared_build(
    plain: Build, configs: Sequence[SocConfig], passed: Container[str], settings: Settings
) -> Build:
    """The plain targets on the declared chips. Each row defines those of its macros that are in `passed`."""
    rows: dict[str | None, dict[MacroFlags, None]] = {}
    for config in configs:
        chip = rows.setdefault(config.arch, {})
        chip.update((defines, None) for defines, _ in row_defines(config, plain, passed))
    modes = operator_modes(settings.modes)
    matrix = Matrix.marking(
        (replace(target, defines=target.defines + defines), target.mode in modes)
        for target in plain.matrix.targets
        for defines in rows.get(target.arch, ())
    )
    return _with_matrix(plain, matrix)


def row_defines(config: SocConfig, plain: Build, passed: Container[str]) -> Iterator[tuple[MacroFlags, Row]]:
    """A `-D` of an operand's macro picks the rows that agree with it, and overrides them if none does."""
    given = dict(plain.flags.macros)
    taken = {*given, *(name for target in plain.matrix.targets for name, _ in target.varied)}
    agreeing = [
        each
        for each in config.binaries
        if all(each.row.macros.get(name, body) == body for name, body in given.items())
    ]
    seen = {name for name in config.macro_names if name in passed and name not in taken}
    for binary in agreeing or config.binaries:
        yield binary.defines(seen), binary.row


def restricted(plain: Build, inclusions: Iterable[tuple[Build, int]], passed: Container[str]) -> Build:
    """A header's build: some targets of other builds, without the macros that it cannot see."""
    own = {define for target in plain.matrix.targets for define in target.defines}
    order = {target.name: index for index, target in enumerate(plain.matrix.targets)}

    def seen(target: Target) -> Target:
        return replace(
            target, defines=tuple(each for each in target.defines if each[0] in passed or each in own)
        )

    targets = [
        (seen(target), wanted) for build, mask in inclusions for target, wanted in marked(build.matrix, mask)
    ]
    return _with_matrix(plain, Matrix.marking(sorted(targets, key=lambda each: order[each[0].name])))


def marked(matrix: Matrix, mask: int) -> list[tuple[Target, bool]]:
    """Some targets, each with whether it is wanted."""
    return [
        (each, bool(matrix.wanted >> bit & 1)) for bit, each in enumerate(matrix.targets) if mask >> bit & 1
    ]


def _with_matrix(plain: Build, matrix: Matrix) -> Build:
    """A row names its types, so their numbers are given too: a header may leave them to its includer."""
    if type_numbers().keys().isdisjoint(body for target in matrix.targets for _, body in target.defines):
        return replace(plain, matrix=matrix)
    return replace(
        plain, flags=replace(plain.flags, macros=after_type_numbers(plain.flags.macros)), matrix=matrix
    )


class ConditionNames:
    """The names that a kernel's conditions can read. Rows that agree on them compile the same lines."""

    def __init__(self, files: KernelFiles, also: Iterable[str] = ()) -> None:
        """`also` has names to count among them, for whoever wants to see their values."""
        self.names = set(also)
        found = set().union(*(summary.condition_words for summary in files.summaries))
        while found:
            self.names |= found
            bodies = (body.words for name in found for body in files.definitions.get(name, ()))
            found = set().union(*bodies) - self.names
        self._pasted = tuple(self.names.intersection(OPERAND_PREFIXES))

    def __contains__(self, name: object) -> bool:
        if name in vocabulary.KEY_NAMES:
            return not self.names.isdisjoint(vocabulary.KEY_NAMES | vocabulary.TESTS)
        return name in self.names or str(name).startswith(self._pasted)


def with_keys(build: Build, tested: ConditionNames, session: Session) -> Build:
    """The build with targets for its keys, if its conditions read the key and the user has not fixed one."""
    matrix = build.matrix
    is_fixed = any(_fixed_key(target, build) for target in matrix.targets)
    if KEY_MACRO not in tested or is_fixed or not matrix.where(_takes_key):
        return build
    kernel = find_keys(build, session)
    most = _most_keys(kernel.configurations)
    numbers: dict[Configuration | None, list[int]] = {
        each: list(islice(_numbers(each), most)) for each in kernel.configurations
    }
    keyed = Matrix.marking(
        (each, wanted)
        for target, wanted in marked(matrix, matrix.all)
        for each in _per_key(target, numbers.get(kernel.configuration_of(target), []))
    )
    if all(map(set(map(plain_decimal, tested.names)).issuperset, numbers.values())):
        return replace(build, matrix=keyed)  # As usual, each key has a branch of its own.
    firsts = sum(map(lowest, _taking_same_branches(replace(build, matrix=keyed), session)))
    # A key that matters in one row stays in all, or a finding there would seem to rest on the key alone.
    needed = set(map(_own_key, keyed.members(firsts)))
    kept = keyed.where(lambda target: _own_key(target) in needed)
    return replace(build, matrix=Matrix.marking(marked(keyed, kept)))


def untried_keys(path: str, matrix: Matrix, kernel: Callable[[], Kernel]) -> Iterator[Skip]:
    """The skip for a build from `with_keys` whose keys pass the limit."""
    if not any(map(_own_key, matrix.targets)):
        return
    most = _most_keys(kernel().configurations)
    too_many = {each for each in kernel().configurations if each.count > most}
    if mask := matrix.where(lambda each: _own_key(each) and kernel().configuration_of(each) in too_many):
        message = (
            f"the tiling keys of all chips and rows pass the limit of {_MOST_COMPILATIONS:,}, so only the "
            f"first {most:,} of each were checked; choose fewer with --arch, or one with -D{KEY_MACRO}=KEY"
        )
        yield Skip(SkipReason.LIMIT, path, matrix.names(mask), message)


def keys_of_targets(build: Build, session: Session) -> list[list[Key]]:
    """For each target of a build, the keys that it stands for.

    That is all the keys of its chip and row or, if it defines the key, that key and those that `with_keys`
    left out for taking the same branches. There are none on the host, or where the vendor build stops.
    """
    kernel = find_keys(build, session)
    built = {each: {key.number: key for key in each.keys} for each in kernel.configurations if not each.stop}

    def keys_of(target: Target) -> list[Key]:
        configuration, fixed = kernel.configuration_of(target), _fixed_key(target, build)
        keys = built.get(configuration, {}) if configuration else {}
        if not fixed:
            return list(keys.values())
        number = evaluate_key(fixed, {})
        return [keys[number]] if number in keys else []

    found = {target: keys_of(target) for target in build.matrix.targets}
    most = _most_keys(kernel.configurations)
    left_out = {
        target: None
        for plain in dict.fromkeys(map(_without_key, filter(_own_key, found)))
        for target in _per_key(plain, [key.number for key in keys_of(plain)[:most]])
        if _own_key(target) and target not in found
    }
    whole = Matrix((*found, *left_out))
    for alike in _taking_same_branches(replace(build, matrix=whole), session) if left_out else ():
        first, *others = whole.members(alike)
        if first in found:
            found[first] += [key for other in others if other in left_out for key in keys_of(other)]
    return list(found.values())


def fits_row(key: Key, row: Row) -> bool:
    """Whether a row is built for a key. A field that is tied to an operand must have the operand's value."""
    return not any(clashes_with_row(key, row))


def clashes_with_row(key: Key, row: Row) -> Iterator[tuple[str, str]]:
    """The fields of a key that differ from the operands that they are tied to, with the operands' values."""
    for field, value in key.values or ():
        if field.operand and (operand := row.operand(*field.operand)):
            name = operand.data_type if field.kind is FieldKind.DATATYPE else operand.format
            if named_values().get(name) != value:
                yield field.name, name


def _numbers(configuration: Configuration) -> Iterator[int]:
    """The keys that a kernel names. The key 0 of a kernel that names none needs no target of its own."""
    if configuration.template and not configuration.keys:
        return iter(configuration.template)  # They are too many to list.
    return (key.number for key in configuration.keys if key.place)


def _most_keys(configurations: Sequence[Configuration]) -> int:
    """How many keys of each configuration get a target: all, or an equal share of the limit."""
    total = sum(each.count for each in configurations)
    return total if total <= _MOST_COMPILATIONS else max(_MOST_COMPILATIONS // len(configurations), 1)


def _takes_key(target: Target) -> bool:
    return target.arch != HOST and target.mode in _MODES_WITH_A_KEY


def _own_key(target: Target) -> str | None:
    return dict(target.defines).get(KEY_MACRO) if target.defines else None


def _fixed_key(target: Target, build: Build) -> str | None:
    """A target's key, whether that comes from `--vary`, from `-D` or from `with_keys`."""
    given = (*target.defines, *build.flags.macros, *target.varied)
    return next((body for name, body in reversed(given) if name == KEY_MACRO), None)


def _without_key(target: Target) -> Target:
    return replace(target, defines=keyless(target.defines))


def _per_key(target: Target, keys: list[int]) -> list[Target]:
    if not keys or not _takes_key(target):
        return [target]
    return [replace(target, defines=(*target.defines, (KEY_MACRO, f"{key}UL"))) for key in keys]


def _taking_same_branches(build: Build, session: Session) -> list[int]:
    """The sets of targets that differ only in their key, and take the same branches."""
    compilations: dict[Target, int] = {}
    for bit, plain in enumerate(map(_without_key, build.matrix.targets)):
        compilations[plain] = compilations.get(plain, 0) | 1 << bit
    taken = session.of(build).run(build.path, EVERY_BRANCH).taken.values()
    alike = split(build.matrix.all, taken)
    return [both for mask in compilations.values() for each in alike if (both := mask & each)]
