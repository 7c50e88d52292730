from typing import Annotated

import pytest
from pydantic import AwareDatetime, Field, TypeAdapter

from toolhub.core.errors import InvalidInputError
from toolhub.core.values.fields import Count, Prose, Seconds, checking


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        (Annotated[list[str], Field(min_length=1)], [], "cannot be empty"),
        (Annotated[list[str], Field(max_length=1)], ["a", "b"], "can hold at most 1 (got ['a', 'b'])"),
        (Seconds, None, "should be a number, but is empty"),
        (float, "soon", "should be a number (got 'soon')"),
        (Count, 10**10, "should be at most 1,000,000,000 (got 10000000000)"),
        (Prose, "x" * 2001, "can hold at most 2000 characters"),
        (AwareDatetime, "2030-01-01T09:00", "should name its time zone"),
        (AwareDatetime, "tomorrow", "should be a date and time, such as"),
    ],
)
def test_a_fault_is_told_in_our_words(kind, value, words):
    with pytest.raises(InvalidInputError) as raised, checking("The thing"):
        TypeAdapter(kind).validate_python(value)
    assert raised.value.message.startswith(f"The thing: {words}")
