"""What `archpp keys` prints."""

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from click import style

from archpp.ascend.tiling.build import MOST_KEYS, Key, Verdict
from archpp.ascend.tiling.listing import KernelKeys, KeySet
from archpp.engine.source import Place
from archpp.output.columns import format_columns
from archpp.output.terminal import printable
from archpp.wording import counted, first_few

_HEADINGS = ("Key", "Kernel type", "Struct", "Group", "Fields", "Source")
_NONE = "-"
_MOST_NAMED = 3


def kernel_json(kernel: KernelKeys, decoded: int | None) -> Iterator[dict[str, Any]]:
    for each in kernel.sets:
        yield {
            "path": kernel.path,
            "arch": each.arch,
            "variant": list(each.variant) or None,
            "keys": [_key_json(key) for key in each.keys],
            "stops": each.stop and each.stop.message,
            "needs": each.needs,
            "undefined": each.undefined,
            "missing_includes": kernel.missing_includes,
            "decoded": each.verdict and _verdict_json(each.verdict, decoded),
        }


def _verdict_json(verdict: Verdict, key: int | None) -> dict[str, Any]:
    return {
        "key": str(key),
        "fields": verdict.fields,
        "built": not verdict.obstacle,
        "reason": verdict.obstacle or None,
    }


def _key_json(key: Key) -> dict[str, Any]:
    return {
        "key": str(key.number),
        "kernel_type": key.kernel_type,
        "struct": key.struct,
        "group": None if key.group is None else str(key.group),
        "fields": None if key.fields is None else dict(key.fields),
        "path": key.place and key.place.source.path,
        "line": key.place and key.place.line,
    }


def format_kernel(kernel: KernelKeys, decoded: int | None) -> str:
    """One section for each set of architectures that agree."""
    by_arch: dict[str, list[KeySet]] = {}
    for each in kernel.sets:
        by_arch.setdefault(each.arch, []).append(each)
    sections: dict[str, list[str]] = {}
    written: dict[Hashable, str] = {}
    for arch, sets in by_arch.items():
        # Architectures that share a build share its list of keys, which may be long.
        identity = tuple((id(each.keys), *each.needs, *each.undefined) for each in sets)
        if identity not in written:
            body = _listing(sets, kernel.path) if decoded is None else _decodings(sets, decoded, kernel.path)
            written[identity] = "\n".join((*body, *_remarks(sets)))
        sections.setdefault(written[identity], []).append(arch)
    return "\n\n".join(_section(kernel.path, arches, body) for body, arches in sections.items())


def _section(path: str, arches: Sequence[str], body: str) -> str:
    heading = style(f"{printable(path)} on {', '.join(arches)}", bold=True)
    return "\n  ".join((heading, *body.split("\n")))


def include_hints(kernel: KernelKeys) -> Iterator[str]:
    if missing := kernel.missing_includes:
        yield (
            f"{kernel.path} may have more keys, in {counted(len(missing), 'include')} not found "
            f"({first_few(missing, _MOST_NAMED)}); add -I or include-aliases"
        )


def _listing(sets: Sequence[KeySet], path: str) -> Iterator[str]:
    """With `--vary`, each variant is a column that says whether it has the key."""
    rows: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    pairs = [(key, each) for each in sets for key in each.shown_keys]
    for key, each in sorted(pairs, key=lambda pair: pair[0].number):
        rows.setdefault(_row(key, each, path), set()).add(each.variant)
    if not rows:
        return
    variants = [each.variant for each in sets] if len(sets) > 1 else []
    columns = [index for index in range(len(_HEADINGS)) if any(row[index] != _NONE for row in rows)]
    headings = [*(_HEADINGS[index] for index in columns), *map(_label, variants)]
    table = [
        [row[index] for index in columns] + ["yes" if each in having else _NONE for each in variants]
        for row, having in rows.items()
    ]
    yield format_columns(headings, table)


def _row(key: Key, keys: KeySet, path: str) -> tuple[str, ...]:
    source = _where(key.place, path) if key.place else "no key is found, so this one is built"
    return (*(cell or _NONE for cell in keys.cells(key)), source)


def _decodings(sets: Sequence[KeySet], number: int, path: str) -> Iterator[str]:
    for each in sets:
        if verdict := each.verdict:
            lead = f"with {_label(each.variant)}, " if len(sets) > 1 else ""
            fields = each.spell((verdict.fields or {}).items())
            yield printable(f"{lead}key {number}" + (f" is {fields}" if fields else ""))
            where = f" ({_where(verdict.place, path)})" if verdict.place else ""
            if key := verdict.key:
                traits = {"kernel type": key.kernel_type, "struct": key.struct, "group": key.group}
                having = "".join(f", {name} {value}" for name, value in traits.items() if value is not None)
                yield style("  built", fg="green") + printable(having + where)
            else:
                yield style("  not built", fg="red") + printable(f": {verdict.obstacle}{where}")


def _remarks(sets: Sequence[KeySet]) -> Iterator[str]:
    remarks: dict[str, list[KeySet]] = {}
    for each in sets:
        for remark in _remarks_on(each):
            remarks.setdefault(remark, []).append(each)
    for remark, holders in remarks.items():
        variants = "; ".join(_label(each.variant) for each in holders)
        yield printable(remark if len(holders) == len(sets) else f"with {variants}: {remark}")


def _remarks_on(keys: KeySet) -> Iterator[str]:
    if keys.undefined:
        names = first_few(keys.undefined, _MOST_NAMED)
        yield f"some keys cannot be told without a definition of {names}; add -I or -D"
    if keys.verdict is None:
        if keys.stop and not keys.undefined:
            yield f"{keys.stop.message} ({keys.stop.place.source.path}:{keys.stop.place.line})"
        elif keys.template and keys.count > MOST_KEYS:
            yield f"{keys.count:,} keys: too many to list"
        if keys.deterministic_only:
            yield f"a deterministic build has {counted(keys.deterministic_only, 'other key')} instead"
    if keys.needs:
        yield (
            f"the keys depend on {', '.join(keys.needs)}, which the operator build sets; "
            f"give {'it' if len(keys.needs) == 1 else 'them'} with -D or --vary"
        )


def _label(variant: tuple[str, ...]) -> str:
    return "+".join(variant) or "undefined"


def _where(place: Place, path: str) -> str:
    """A header beside the kernel, or below it, is named from there."""
    if place.source.path == path:
        return f"line {place.line}"
    folder = os.path.join(os.path.dirname(path), "")
    return f"{place.source.path.removeprefix(folder)}:{place.line}"
