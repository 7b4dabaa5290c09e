"""A kernel's keys on each chip, as `keys`, `report` and `diff` show them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from archpp.ascend.tiling.extraction.keys import MOST_KEYS, Key, KeyLookup
from archpp.ascend.tiling.flaws import Flaw
from archpp.ascend.tiling.kernel import Kernel
from archpp.ascend.tiling.precompile import kernel_of_build
from archpp.ascend.tiling.template.selections import Template
from archpp.project.session import Session
from archpp.targets.build import Build
from archpp.targets.target import MacroFlags
from archpp.wording import counted, first_few

_MOST_NAMED = 3


@dataclass(frozen=True)
class KeySet:
    """A kernel's keys on one architecture, for one row and at one point of the `--vary` axes."""

    arch: str
    variant: tuple[str, ...]
    defines: MacroFlags
    count: int
    keys: list[Key]
    """Empty if there are too many. When a key is decoded, just that one."""
    template: Template | None
    stop: Flaw | None
    stop_is_in_doubt: bool
    needs: list[str]
    undefined: list[str]
    lookup: KeyLookup | None

    @property
    def deterministic_only(self) -> int:
        """How many more keys only a deterministic build has."""
        template = self.template
        return sum(each.count for each in template.selections) - template.count if template else 0

    @property
    def shown_keys(self) -> list[Key]:
        """A kernel that is not meant for this chip has no keys worth showing."""
        return [] if self.stop and self.stop.unsupported else self.keys

    def spell(self, fields: Iterable[tuple[str, int | None]]) -> str:
        """The fields of a template key, as `NAME=value NAME=value`."""
        return " ".join(self.template.spell(*field) for field in fields) if self.template else ""

    def cells(self, key: Key) -> tuple[str, ...]:
        """Key, kernel type, struct, group and fields, for a table. What is absent is empty."""
        cells = (key.number, key.kernel_type, key.struct, key.group, self.spell(key.fields or ()))
        return tuple("" if cell is None else str(cell) for cell in cells)


def keys_of_build(build: Build, session: Session) -> list[KeySet]:
    return list(key_sets(kernel_of_build(build, session)))


def key_sets(kernel: Kernel, decoded: int | None = None) -> Iterator[KeySet]:
    """Nothing if a limit cut the walk short."""
    if kernel.unit.aborted:
        return
    for each in kernel.configurations:
        extraction = each.extraction
        lookup = None if decoded is None else extraction.decode(decoded)
        yield KeySet(
            each.arch,
            each.variant,
            each.defines,
            extraction.count,
            list(filter(None, [lookup.key])) if lookup else extraction.keys,
            extraction.template,
            extraction.stop,
            kernel.stop_is_in_doubt(each),
            kernel.needs(each),
            kernel.undefined(each),
            lookup,
        )


def remarks_on(keys: KeySet) -> Iterator[str]:
    if keys.undefined:
        names = first_few(keys.undefined, _MOST_NAMED)
        yield f"some keys cannot be told without a definition of {names}; add -I or -D"
    if keys.lookup is None:
        if keys.stop and not keys.undefined:
            doubt = "unless a macro or a file that was not seen mends it, " * keys.stop_is_in_doubt
            yield f"{doubt}{keys.stop.message} ({keys.stop.place.source.path}:{keys.stop.place.line})"
        elif keys.template and keys.count > MOST_KEYS:
            yield f"{keys.count:,} keys: too many to list"
        if keys.deterministic_only:
            yield f"a deterministic build has {counted(keys.deterministic_only, 'other key')} instead"
    if keys.needs:
        yield (
            f"the keys depend on {', '.join(keys.needs)}, which the operator build sets; "
            f"give {'it' if len(keys.needs) == 1 else 'them'} with -D or --vary"
        )


def missing_includes_remark(missing: Sequence[str]) -> str:
    return (
        f"may have more keys, in {counted(len(missing), 'include')} not found "
        f"({first_few(missing, _MOST_NAMED)}); add -I or include-aliases"
    )
