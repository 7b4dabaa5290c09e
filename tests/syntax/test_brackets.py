import pytest

from archpp.syntax.brackets import Brackets, closing_offset


def test_partners_of_each_kind_and_none_for_a_stray():
    assert Brackets(["(", "[", "]", "{", ")", "}", ")", "("]).closing == {0: 6, 1: 2, 3: 5}


def test_split_skips_what_is_enclosed():
    assert Brackets(["a", ",", "f", "(", "b", ",", "c", ")", ","]).split({","}) == [
        range(1),
        range(2, 8),
        range(9, 9),
    ]


@pytest.mark.parametrize(("text", "bare"), [("( ( a ) )", range(2, 3)), ("( a ) + ( b )", range(7))])
def test_bare(text, bare):
    assert Brackets(text.split()).bare(0, len(text.split())) == bare


@pytest.mark.parametrize(
    ("text", "count"), [("P < a , Q < b , c >> , d", 2), ("a < b , c", 0), ("a > b , c", 0)]
)
def test_commas_between_angles(text, count):
    assert Brackets(text.split()).commas_between_angles() == count


def test_closing_offset():
    assert [closing_offset("f((a)[b]) {", offset) for offset in (1, 2, 5, 10)] == [9, 5, 8, -1]
