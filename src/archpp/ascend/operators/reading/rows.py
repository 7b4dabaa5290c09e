"""From the lists of types and formats that a definition gives, to rows."""

import math
from collections.abc import Iterator
from itertools import product

from archpp.ascend.operators.operator import Misalignment, Operand, Row
from archpp.ascend.operators.reading.opdef import AiCoreConfig, Choices
from archpp.ascend.operators.reading.program import HostProgram
from archpp.ascend.operators.reading.values import NotUnderstoodError
from archpp.wording import counted

MOST_ROWS = 2_000
_NOUNS = {"DataType": "data type", "Format": "format"}
_DEFAULT_FORMAT = "FORMAT_ND"

_Column = tuple[bool, str, str]
"""Whether the operand is an output, its name, and `DataType` or `Format`."""


class Table:
    """The lists of one SoC. Operands that follow another share its list."""

    def __init__(self, config: AiCoreConfig) -> None:
        self._config = config
        self._lists = {
            (*key, aspect): choices
            for key, parameter in config.parameters.items()
            for aspect, choices in parameter.choices.items()
            if isinstance(choices, Choices) and choices.names
        }
        self._aligned = {column: each for column, each in self._lists.items() if not each.crossed}

    def misalignments(self, program: HostProgram) -> Iterator[Misalignment]:
        """The length that most lists have is taken for the one that was meant."""
        lengths = [len(each.names) for each in self._aligned.values()]
        usual = max(dict.fromkeys(lengths), key=lengths.count, default=0)
        model = next((column for column, each in self._aligned.items() if len(each.names) == usual), None)
        for column, each in self._aligned.items():
            if model and len(each.names) != usual:
                yield Misalignment(
                    program.place(each.node),
                    f"{self._described(column)}, but {self._described(model)}",
                    (program.place(self._aligned[model].node), self._described(model)),
                )

    def rows(self) -> tuple[Row, ...]:
        """The lists must line up."""
        for parameter in self._config.parameters.values():
            for choices in parameter.choices.values():
                if isinstance(choices, NotUnderstoodError):
                    raise choices
        crossed = {column: each.names for column, each in self._lists.items() if each.crossed}
        aligned = list(zip(*(each.names for each in self._aligned.values()), strict=True)) or [()]
        if len(aligned) * math.prod(map(len, crossed.values())) > MOST_ROWS:
            raise NotUnderstoodError(f"its lists give more than {MOST_ROWS:,} rows")
        positions = {column: index for index, column in enumerate((*self._aligned, *crossed))}

        def position(is_output: bool, name: str, aspect: str) -> int:
            """Each row ends with the default format."""
            return positions.get(self._source(is_output, name, aspect), -1)

        operands = [
            (self._macro_name(out, name), out, position(out, name, "DataType"), position(out, name, "Format"))
            for out, name in sorted(self._config.parameters, key=lambda key: key[0])
        ]
        cells = dict.fromkeys(
            (*some, *others, _DEFAULT_FORMAT) for some in aligned for others in product(*crossed.values())
        )
        return tuple(
            Row(tuple(Operand(name, out, row[typed], row[laid]) for name, out, typed, laid in operands))
            for row in cells
        )

    def _source(self, is_output: bool, name: str, aspect: str) -> _Column:
        """The list that decides an operand's type or format, at the end of any chain of `Follow`."""
        parameters = self._config.parameters
        for _ in parameters:
            followed = parameters[is_output, name].choices.get(aspect)
            if isinstance(followed, str) and (False, followed) in parameters:
                is_output, name = False, followed
        if aspect == "DataType" and (is_output, name, aspect) not in self._lists:
            raise NotUnderstoodError(f"the operand {name} has no data type")
        return is_output, name, aspect

    def _macro_name(self, is_output: bool, name: str) -> str:
        inputs = (other.upper() for out, other in self._config.parameters if not out)
        return name.upper() + "_REF" * (is_output and name.upper() in inputs)

    def _described(self, column: _Column) -> str:
        return f"{column[1]} has {counted(len(self._lists[column].names), _NOUNS[column[2]])}"
