import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhub.core.text.spreadsheet import cell, csv_text


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", "\n=1", "  =1", "\uff1d1"])
def test_text_that_could_run_as_a_formula_gets_an_apostrophe(text):
    assert cell(text) == f"'{text}"


def test_other_values_are_left_as_they_read():
    values = ["a=b", -3, 1.5, True, None, {"é": [1]}, "a\0b"]
    assert list(map(cell, values)) == ["a=b", "-3", "1.5", "true", "", '{"é": [1]}', "a\ufffdb"]


@given(st.lists(st.text(), min_size=2, max_size=4))
def test_no_text_leaves_its_cell(row):
    (read,) = csv.reader(io.StringIO(csv_text([row]), newline=""))
    assert read == list(map(cell, row))
    assert not any(each.lstrip().startswith(tuple("=+-@")) for each in read)
