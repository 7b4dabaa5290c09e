"""A kernel's tiling keys as the report shows them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from archpp.ascend.tiling.listing import KeySet, key_sets, missing_includes_remark, remarks_on
from archpp.ascend.tiling.precompile import kernel_of, missing_includes
from archpp.ascend.tiling.survey import Outline
from archpp.check.facts import FileFacts
from archpp.targets.matrix import Matrix
from archpp.targets.target import HOST

MOST_LISTED_KEYS = 1000


@dataclass(frozen=True)
class KeyRow:
    cells: tuple[str, ...]
    """Key, kernel type, struct, group and fields."""
    path: str | None
    """None, like the line, for the key 0 on which the build falls back."""
    line: int | None


@dataclass(frozen=True)
class KeyListing:
    """A kernel's keys on some targets."""

    rows: tuple[KeyRow, ...]
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class ReportedKeys:
    listings: dict[KeyListing, tuple[str, ...]] = field(default_factory=dict)
    """Each with the targets that it holds for."""
    remarks: tuple[str, ...] = ()
    """Those that hold for every target."""

    @property
    def paths(self) -> set[str]:
        return {row.path for listing in self.listings for row in listing.rows if row.path}


def reported_keys(file: FileFacts, shown: Matrix) -> ReportedKeys:
    """Nothing for a kernel that is known to have only the key 0."""
    on_device = any(target.arch != HOST for target in shown.targets)
    if file.is_header or not on_device or not Outline(file.source).has_entry:
        return ReportedKeys()
    kernel = file.derived(kernel_of)
    missing = list(dict.fromkeys(include.spelling for include in missing_includes(kernel.unit)))
    listings: dict[KeyListing, tuple[str, ...]] = {}
    for keys in key_sets(kernel, None):
        listing = KeyListing(tuple(_rows(keys)), tuple(_remarks(keys)))
        names = (
            each.name for each in shown.targets if (each.arch, each.variant) == (keys.arch, keys.variant)
        )
        listings[listing] = (*listings.get(listing, ()), *names)
    found = ReportedKeys(listings, (missing_includes_remark(missing),) if missing else ())
    is_plain = not (found.paths or missing or any(listing.remarks for listing in listings))
    return ReportedKeys() if is_plain else found


def _rows(keys: KeySet) -> Iterator[KeyRow]:
    for key in keys.shown_keys[:MOST_LISTED_KEYS]:
        where = (key.place.source.path, key.place.line) if key.place else (None, None)
        yield KeyRow(keys.cells(key), *where)


def _remarks(keys: KeySet) -> Iterator[str]:
    yield from remarks_on(keys)
    if len(keys.shown_keys) > MOST_LISTED_KEYS:
        yield f"these are the first {MOST_LISTED_KEYS:,} of {keys.count:,} keys; archpp keys lists them all"
