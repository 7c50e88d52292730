"""Values as people type them."""

import pytest

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences import typed


@pytest.mark.parametrize(
    ("text", "number"),
    {
        "1,000": 1000,
        " 1 000 000": 10**6,
        "1'000.5": 1000.5,
        "-.5": -0.5,
        "0.125": 0.125,
        "1.1250": 1.125,
    }.items(),
)
def test_a_number_may_have_its_thousands_marked(text, number):
    assert typed.number(text) == number


@pytest.mark.parametrize("text", ["1,5", "1.000", "1.000,50", "0,125", "10,00"])
def test_one_that_two_countries_read_differently_is_refused(text):
    with pytest.raises(InvalidInputError, match="two ways"):
        typed.number(text)


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "€5", "1_000", "9" * 5000, "1 || true"])
def test_anything_else_is_no_number(text):
    with pytest.raises(InvalidInputError, match="not a number"):
        typed.number(text)


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("1,000, 2,500.5, 3", "number", [1000, 2500.5, 3]),
        ("1,2,3", "number", [1, 2, 3]),
        ('EUR,USD , "a, b", "", 5,', "text", ["EUR", "USD", "a, b", "", "5"]),
        ("“Smith, Ann”, „DE“, “a“b", "text", ["Smith, Ann", "DE", "“a“b"]),
        ("100,200", "text", ["100", "200"]),
        ('5, "5", true, 007, +4930', None, [5, "5", True, "007", "+4930"]),
    ],
)
def test_a_list_is_split_at_its_commas(text, kind, values):
    assert repr(typed.values(text, kind)) == repr(values)


@pytest.mark.parametrize("text", ["100,200", "100 200", "1,5, 2,5", "1.000,50, 3"])
def test_what_may_be_one_number_or_several_is_refused(text):
    with pytest.raises(InvalidInputError, match="one number or several"):
        typed.values(text, "number")


@pytest.mark.parametrize("text", ["“DE”", "“a", "b”", 'say "a"'])
def test_a_text_with_quotes_of_its_own_reopens(text):
    assert typed.value(typed.as_typed(text, "text"), "text") == text
    assert typed.values(typed.all_as_typed([text, "c”"], "text"), "text") == [text, "c”"]
