"""The names of the tiling macros, in both of the SDK's spellings."""

from archpp.ascend.macros import KEY_MACRO, KEY_VARIABLE

ENTRY = "__global__"


def _both_spellings(*names: str) -> frozenset[str]:
    return frozenset((*names, *(f"ASCENDC_{name}_IMPL" for name in names)))


def _template(suffix: str, *kinds: str) -> frozenset[str]:
    return frozenset(f"ASCENDC_TPL_{kind}{suffix}" for kind in kinds)


_VALUED = ("DTYPE", "DATATYPE", "FORMAT", "UINT", "BOOL", "KERNEL_TYPE")

KEY_NAMES = _both_spellings(KEY_MACRO) | {KEY_VARIABLE}
TESTS = _both_spellings("TILING_KEY_IS")
LISTS = _both_spellings("TILING_KEY_LIST")
TYPES = _both_spellings("KERNEL_TASK_TYPE", "KERNEL_TASK_TYPE_DEFAULT")
STRUCTS = _both_spellings("REGISTER_TILING_DEFAULT", "REGISTER_TILING_FOR_TILINGKEY")
NO_STRUCT = _both_spellings("REGISTER_NONE_TILING")
DECLARATIONS = _template("_DECL", "ARGS")
SELECTION_LISTS = _template("", "SEL")
SELECTIONS = _template("_SEL", "ARGS")
FIELDS = _template("_DECL", *_VALUED) | _template(
    "_SEL", *_VALUED, "SHARED_KERNEL_TYPE", "TILING_STRUCT", "DETERMINISTIC"
)
WATCHED = TESTS | LISTS | TYPES | STRUCTS | NO_STRUCT | DECLARATIONS | SELECTION_LISTS | SELECTIONS | FIELDS
NAMES = WATCHED | KEY_NAMES
STEMS = ("TILING_KEY_", "KERNEL_TASK_TYPE", "REGISTER_TILING_", "_NONE_TILING", "ASCENDC_TPL_", KEY_VARIABLE)
"""Each of `NAMES` holds one of these, and a search for them is much quicker than cutting text into words."""
