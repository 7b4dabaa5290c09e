"""What `asc_apis.h` says of the SDK, and the probes that hold it to that."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from archpp.ascend.apis.index import Index
from archpp.ascend.apis.support import apis_matching
from archpp.ascend.architectures import ArchTable
from archpp.ascend.generate.probe import Probe, expands
from archpp.ascend.generate.promises import Trial
from archpp.ascend.generate.render import API_HEADER, ApiSets
from archpp.ascend.targets import build_matrix
from archpp.targets.target import DEVICE, HOST, Target

_NAMESPACE = "AscendC::"
_INCLUDE = Probe(f'#include "{API_HEADER}"')
_MISSPELT = "NoSuchFunction"


def api_sets(index: Index) -> ApiSets:
    """Where a global function and one of the SDK's namespace are spelt alike, the second has the name."""
    listed = (api for api in apis_matching(index, []) if api.is_public or api.name.count("::") == 1)
    apis = sorted(listed, key=lambda api: api.name.startswith(_NAMESPACE))
    having = {
        api.name.removeprefix(_NAMESPACE).replace("::", "_"): tuple(
            arch for arch, availability in api.by_arch.items() if availability.is_usable
        )
        for api in apis
    }
    sets: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in sorted(having):
        if re.fullmatch(r"\w+", name, re.ASCII):
            sets[having[name]].append(name)
    return dict(sorted(sets.items(), key=lambda item: (-len(item[0]), item[0])))


def api_trials(table: ArchTable, served: Sequence[str], sets: ApiSets) -> Iterator[Trial]:
    """pcpp would take a minute over every name, so it tries one of each set."""
    matrix = build_matrix(table, (*served, HOST), [DEVICE])
    yield Trial(
        API_HEADER, matrix, partial(_requirements, {arches: names[0] for arches, names in sets.items()})
    )
    yield Trial(API_HEADER, matrix, partial(_tests, sets), is_long=True)


def _requirements(samples: Mapping[tuple[str, ...], str], target: Target) -> list[Probe]:
    probes = [_INCLUDE, Probe(f"ASC_REQUIRE_API({_MISSPELT})", refusal=[_MISSPELT])]
    probes.append(Probe(f"ASC_HAS_API({_MISSPELT})", [_is_a_call]))
    for arches, name in samples.items():
        requirement = f"ASC_REQUIRE_API({name})"
        is_met = target.arch in (*arches, HOST)
        probes.append(Probe(requirement, refusal=None if is_met else [name, target.arch, *arches]))
        probes.append(_test(name, arches, target))
    return probes


def _tests(sets: ApiSets, target: Target) -> list[Probe]:
    return [_INCLUDE, *(_test(name, arches, target) for arches, names in sets.items() for name in names)]


def _test(name: str, arches: Sequence[str], target: Target) -> Probe:
    return expands(f"ASC_HAS_API({name})", str(int(target.arch in arches)))


def _is_a_call(output: str) -> str:
    is_call = re.fullmatch(r"\s*[A-Za-z_]\w*\s*\(\s*\)\s*", output)
    return "" if is_call else f"must give what #if rejects, but gives `{output.strip()}`"
