"""What `archpp keys` prints."""

import os
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from click import style

from archpp.ascend.operators.keys import KernelKeys
from archpp.ascend.tiling.extraction.keys import Key, KeyLookup
from archpp.ascend.tiling.listing import KeySet, missing_includes_remark, remarks_on
from archpp.engine.source import Place
from archpp.output.columns import format_columns
from archpp.output.terminal import printable
from archpp.targets.matrix import Matrix
from archpp.targets.target import MacroFlags

_HEADINGS = ("Key", "Kernel type", "Struct", "Group", "Fields", "Source")
_NONE = "-"


def kernel_json(kernel: KernelKeys, decoded: int | None) -> Iterator[dict[str, Any]]:
    for each in kernel.sets:
        yield {
            "path": kernel.path,
            "arch": each.arch,
            "variant": list(each.variant) or None,
            "defines": dict(each.defines) or None,
            "keys": [_key_json(key) for key in each.keys],
            "stops": each.stop and each.stop.message,
            "needs": each.needs,
            "undefined": each.undefined,
            "missing_includes": kernel.missing_includes,
            "decoded": each.lookup and _lookup_json(each, each.lookup, decoded),
        }


def _lookup_json(keys: KeySet, lookup: KeyLookup, key: int | None) -> dict[str, Any]:
    return {
        "key": str(key),
        "fields": lookup.fields,
        "names": _value_names(keys, lookup),
        "built": not lookup.obstacle,
        "reason": lookup.obstacle or None,
    }


def _value_names(keys: KeySet, lookup: KeyLookup) -> dict[str, str]:
    """For each field, the macro that the source writes its value with."""
    template, fields = keys.template, lookup.fields or {}
    named = ((field, template and template.value_name(field, value)) for field, value in fields.items())
    return {field: name for field, name in named if name}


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
    """One section for each set of architectures and rows that agree."""
    by_row: dict[tuple[str, MacroFlags], list[KeySet]] = {}
    for each in kernel.sets:
        by_row.setdefault((each.arch, each.defines), []).append(each)
    bodies: dict[str, dict[str, list[MacroFlags]]] = {}
    written: dict[Hashable, str] = {}
    for (arch, defines), sets in by_row.items():
        # Those that share an extraction share its list of keys, which may be long.
        identity = tuple((id(each.keys), *each.needs, *each.undefined) for each in sets)
        if identity not in written:
            body = _listing(sets, kernel.path) if decoded is None else _decodings(sets, decoded, kernel.path)
            written[identity] = "\n".join((*body, *_remarks(sets))) or "no key is built"
        bodies.setdefault(written[identity], {}).setdefault(arch, []).append(defines)
    sections: dict[tuple[str, str], list[str]] = {}
    for text, rows in bodies.items():
        for arch, some in rows.items():
            sections.setdefault((_rows_label(kernel.matrix, arch, some), text), []).append(arch)
    return "\n\n".join(_section(kernel.path, arches, *section) for section, arches in sections.items())


def _rows_label(matrix: Matrix, arch: str, rows: Sequence[MacroFlags]) -> str:
    telling = matrix.builds(matrix.where(lambda target: target.arch == arch and target.defines in rows))
    spelt = [" ".join(f"{name}={body}" for name, body in defines) for defines in telling]
    if len(spelt) > 1:
        return ", with any of" + "".join(f"\n    {printable(each)}" for each in spelt)
    return "".join(f", with {printable(each)}" for each in spelt)


def _section(path: str, arches: Sequence[str], rows: str, body: str) -> str:
    heading = style(f"{printable(path)} on {', '.join(arches)}{rows}", bold=True)
    return "\n  ".join((heading, *body.split("\n")))


def include_hints(kernel: KernelKeys) -> Iterator[str]:
    if missing := kernel.missing_includes:
        yield f"{kernel.path} {missing_includes_remark(missing)}"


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
        if lookup := each.lookup:
            lead = f"with {_label(each.variant)}, " if len(sets) > 1 else ""
            names = {field: f" ({name})" for field, name in _value_names(each, lookup).items()}
            fields = " ".join(
                each.spell([item]) + names.get(item[0], "") for item in (lookup.fields or {}).items()
            )
            yield printable(f"{lead}key {number}" + (f" is {fields}" if fields else ""))
            where = f" ({_where(lookup.place, path)})" if lookup.place else ""
            if key := lookup.key:
                traits = {"kernel type": key.kernel_type, "struct": key.struct, "group": key.group}
                having = "".join(f", {name} {value}" for name, value in traits.items() if value is not None)
                yield style("  built", fg="green") + printable(having + where)
            else:
                yield style("  not built", fg="red") + printable(f": {lookup.obstacle}{where}")


def _remarks(sets: Sequence[KeySet]) -> Iterator[str]:
    remarks: dict[str, list[KeySet]] = {}
    for each in sets:
        for remark in remarks_on(each):
            remarks.setdefault(remark, []).append(each)
    for remark, holders in remarks.items():
        variants = "; ".join(_label(each.variant) for each in holders)
        yield printable(remark if len(holders) == len(sets) else f"with {variants}: {remark}")


def _label(variant: tuple[str, ...]) -> str:
    return "+".join(variant) or "undefined"


def _where(place: Place, path: str) -> str:
    """A header beside the kernel, or below it, is named from there."""
    if place.source.path == path:
        return f"line {place.line}"
    folder = os.path.join(os.path.dirname(path), "")
    return f"{place.source.path.removeprefix(folder)}:{place.line}"
