"""Spelling targets, building the matrix, and naming sets of targets."""

from collections.abc import Sequence
from random import Random

import pytest

from archpp.ascend.architectures import builtin_table
from archpp.ascend.targets import MODES, build_matrix
from archpp.errors import ArchppError
from archpp.targets.matrix import Matrix


def matrix(
    arches: Sequence[str] = (), modes: Sequence[str] = ("device",), vary: Sequence[str] = ()
) -> Matrix:
    return build_matrix(builtin_table(), arches, modes, vary)


def names(*arguments: Sequence[str]) -> str:
    return " ".join(target.name for target in matrix(*arguments).targets)


def test_the_default_is_eleven_device_targets_and_the_host() -> None:
    assert names() == "1001 2002 2201-cube 2201-vec 3002 3003 3102 3113 3510-cube 3510-vec 5102 host"
    assert not matrix().wanted


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("2201", "2201-cube 2201-vec"),
        ("2201-VEC", "2201-vec"),
        ("dav-2201", "2201-cube 2201-vec"),
        ("dav-c220-vec", "2201-vec"),
        ("dav-m200-vec", "2002"),
        ("Ascend910", "1001"),
        ("Ascend910A", "1001"),
        ("ascend910b3", "2201-cube 2201-vec"),
        ("Ascend910B-cube", "2201-cube"),
        ("Ascend910_9391", "2201-cube 2201-vec"),
        ("Ascend950PR", "3510-cube 3510-vec"),
        ("Ascend610", "2002"),
        ("Ascend610Lite", "3102"),
        ("Host", "host"),
    ],
)
def test_spelling(spelling: str, expected: str) -> None:
    assert names([spelling]) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["3501"],), r"3510.*\[arch\.3501\]"),
        ((["3101"],), "retired number of 3510"),
        ((["Ascend9100"],), "unknown architecture"),
        ((["2002-vec"],), "unknown architecture"),
        (([], ["cpuu"]), "unknown mode cpuu.*cpu"),
        ((["2002"], ["no-ubuf"]), "only to the architectures with reserved UBUF: 2201, 3510"),
        (([], ["device"], ["1A"]), "write NAME or NAME=A,B"),
        (([], ["device"], ["__NPU_ARCH__=1,2"]), "with --arch"),
        (([], ["device"], [f"A{index}" for index in range(40)]), "past the limit of 1024"),
    ],
)
def test_usage_error(arguments: tuple, message: str) -> None:
    with pytest.raises(ArchppError, match=message):
        matrix(*arguments)


def test_a_target_has_the_macros_of_its_chip_side_and_mode() -> None:
    (target,) = matrix(["3510-vec"], ["cpu"]).targets
    flags = dict.fromkeys(("__DAV_C310__", "__DAV_VEC__", "__DAV_C310_VEC__", "ASCENDC_CPU_DEBUG"), "1")
    assert dict(target.macros) == {"__NPU_ARCH__": "3510", "__CCE_AICORE__": "310", **flags}
    assert matrix(["host"]).targets[0].macros == ()


def test_modes_apply_only_where_they_exist() -> None:
    assert names(["2002", "3510-vec"], ["cpu", "no-ubuf"]) == "2002+cpu 3510-vec+cpu 3510-vec+no-ubuf"


def test_axes_multiply() -> None:
    varied = matrix(["host"], vary=["NDEBUG", "LEVEL=1,2,1"])
    assert {target.name: target.varied for target in varied.targets} == {
        "host+LEVEL=1": (("NDEBUG", None), ("LEVEL", "1")),
        "host+LEVEL=2": (("NDEBUG", None), ("LEVEL", "2")),
        "host+NDEBUG+LEVEL=1": (("NDEBUG", "1"), ("LEVEL", "1")),
        "host+NDEBUG+LEVEL=2": (("NDEBUG", "1"), ("LEVEL", "2")),
    }


@pytest.mark.parametrize(
    ("modes", "wanted", "folded"),
    [
        (["device"], lambda target: True, "all"),
        (["device"], lambda target: False, "none"),
        (["device"], lambda target: target.arch == "2201", "2201"),
        (["device"], lambda target: target.arch != "host", "all but host"),
        (["device"], lambda target: target.side == "vec", "2201-vec, 3510-vec"),
        (["device"], lambda target: target.core in ("2002", "3510-cube"), "2002, 3510-cube"),
        (MODES, lambda target: target.mode == "cpu", "*+cpu"),
        (MODES, lambda target: target.name == "2002", "2002+device"),
    ],
)
def test_folding(modes: Sequence[str], wanted, folded: str) -> None:
    built = matrix(modes=modes)
    assert built.fold(built.where(wanted)) == folded


def test_folding_names_the_undefined_side_of_an_axis() -> None:
    built = matrix(vary=["NDEBUG"])
    assert built.fold(built.where(lambda target: not target.variant)) == "*+!NDEBUG"


def test_different_sets_never_fold_to_one_name() -> None:
    built = matrix(["2002", "2201", "host"], ["device", "cpu"], ["X"])
    masks = set(Random(0).sample(range(built.all + 1), 3000)) | {
        1 << bit for bit in range(len(built.targets))
    }
    assert len({built.fold(mask) for mask in masks}) == len(masks)
