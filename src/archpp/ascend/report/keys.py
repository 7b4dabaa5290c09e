"""A kernel's tiling keys as the report shows them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from archpp.ascend.tiling.files import FileSummary
from archpp.ascend.tiling.listing import KeySet, key_sets, missing_includes_remark, remarks_on
from archpp.ascend.tiling.precompile import kernel_of, missing_includes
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
    if file.is_header or not on_device or not FileSummary(file.source).has_entry:
        return ReportedKeys()
    kernel = file.derived(kernel_of)
    missing = list(dict.fromkeys(include.spelling for include in missing_includes(kernel.unit)))
    grouped: dict[tuple[str, tuple[str, ...]], list[KeySet]] = {}
    for keys in key_sets(kernel):
        grouped.setdefault((keys.arch, keys.variant), []).append(keys)
    listings: dict[KeyListing, tuple[str, ...]] = {}
    for group, sets in grouped.items():
        listing = _listing(sets)
        names = (each.name for each in shown.targets if (each.arch, each.variant) == group)
        listings[listing] = (*listings.get(listing, ()), *names)
    found = ReportedKeys(listings, (missing_includes_remark(missing),) if missing else ())
    is_plain = not (found.paths or missing or any(listing.remarks for listing in listings))
    return ReportedKeys() if is_plain else found


def merged_keys(builds: Sequence[ReportedKeys]) -> ReportedKeys:
    """A target has the keys of all its builds."""
    own: dict[str, list[KeyListing]] = {}
    for listing, targets in (item for build in builds for item in build.listings.items()):
        for target in targets:
            own.setdefault(target, []).append(listing)
    listings: dict[KeyListing, tuple[str, ...]] = {}
    for target, each in own.items():
        rows = _ascending(row for listing in each for row in listing.rows)
        whole = KeyListing(
            rows, tuple(dict.fromkeys(remark for listing in each for remark in listing.remarks))
        )
        listings[whole] = (*listings.get(whole, ()), target)
    return ReportedKeys(
        listings, tuple(dict.fromkeys(remark for build in builds for remark in build.remarks))
    )


def _ascending(rows: Iterable[KeyRow]) -> tuple[KeyRow, ...]:
    return tuple(sorted(dict.fromkeys(rows), key=lambda row: int(row.cells[0])))


def _listing(sets: Sequence[KeySet]) -> KeyListing:
    """An architecture has the keys of all its rows of operands."""
    rows = _ascending(row for keys in sets for row in _rows(keys))
    remarks = list(dict.fromkeys(remark for keys in sets for remark in remarks_on(keys)))
    count = len({key.number for keys in sets for key in keys.shown_keys})
    if max(count, len(rows)) > MOST_LISTED_KEYS:
        remarks.append(f"these are the first {MOST_LISTED_KEYS:,} of {count:,} keys; see archpp keys")
    return KeyListing(rows[:MOST_LISTED_KEYS], tuple(remarks))


def _rows(keys: KeySet) -> Iterator[KeyRow]:
    for key in keys.shown_keys[:MOST_LISTED_KEYS]:
        where = (key.place.source.path, key.place.line) if key.place else (None, None)
        yield KeyRow(keys.cells(key), *where)
