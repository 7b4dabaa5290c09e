import pytest

from archpp.syntax.cpp.words import declared_words


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("int a = b;", {"a"}),
        ("Tensor<T> a; T& b = c;", {"a", "b"}),
        ("void f(uint8_t * a, float* b) {}", {"f", "a", "b"}),
        ("int a, b, c;", {"a", "b", "c"}),
        ("x = a * b;", set()),
        ("return a;", set()),
        ("f(a, b);", set()),
    ],
)
def test_a_word_seems_declared_where_a_type_may_precede_it(text, declared):
    assert declared_words(text) == declared
