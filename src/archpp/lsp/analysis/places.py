"""Places as plain data. Lines and columns count characters from 1, as in findings."""

from typing import NamedTuple

from archpp.engine.source import Place, Source


class Point(NamedTuple):
    line: int
    column: int

    @classmethod
    def at(cls, source: Source, offset: int) -> "Point":
        return cls(source.line_of(offset), source.column_of(offset))

    def offset_in(self, source: Source) -> int:
        return min(source.offset_of_line(self.line) + self.column - 1, len(source.text))


class Stretch(NamedTuple):
    start: Point
    end: Point
    """Just past the last character."""

    @classmethod
    def of(cls, place: Place) -> "Stretch":
        return cls(Point.at(place.source, place.start), Point.at(place.source, place.end))

    @classmethod
    def on_line(cls, line: int, column: int = 1, length: int = 0) -> "Stretch":
        return cls(Point(line, column), Point(line, column + length))


class Destination(NamedTuple):
    path: str
    stretch: Stretch
