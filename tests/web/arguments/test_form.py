import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhub import InvalidArgumentsError
from toolhub.core.values.jsonvalues import canonical
from toolhub.web.arguments.form import inputs, parse
from toolhub.web.arguments.layout import lay_out

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ARGUMENTS = st.dictionaries(st.text(), VALUES, max_size=4)


def rows(arguments, schema=None):
    return lay_out(arguments, schema or {}, most_rows=50, length=10_000).rows


@given(ARGUMENTS)
def test_a_form_that_nobody_touched_gives_the_very_same_arguments(arguments):
    form = inputs({"properties": {"spare": {"type": "integer"}}}, arguments)
    posted = {each.field: each.text.replace("\n", "\r\n") for each in form}
    assert canonical(parse(form, posted)) == canonical(arguments)


@pytest.mark.parametrize(
    ("value", "typed", "wanted"),
    [
        ("5", "6", "6"),
        (5, "6", 6),
        (True, "false", False),
        (None, '"a"', "a"),
        ("a", "", ""),
        ([1], "[1, 2]", [1, 2]),
        ("a\nb", "a\r\nc", "a\nc"),
        ("a\r\nb", "a\nc", "a\r\nc"),
        (1, "12345678901234567890123", 12345678901234567890123),
    ],
)
def test_an_edited_value_keeps_its_type_and_its_line_ends(value, typed, wanted):
    assert canonical(parse(inputs({}, {"x": value}), {"argument-0": typed})) == canonical({"x": wanted})


def test_hidden_characters_are_spelled_out_for_editing():
    (box,) = inputs({}, {"path": "a\u202eb"})
    assert box.text == r'"a\u202eb"'
    assert parse([box], {box.field: '"ab"'}) == {"path": "ab"}


def test_an_optional_argument_can_be_added_or_left_out():
    schema = {"properties": {"a": {"type": "string"}, "b": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}
    posted = {"argument-0": "x", "argument-0-omit": "on", "argument-1": "7"}
    assert parse(inputs(schema, {"a": "x"}), posted) == {"b": "7"}


@pytest.mark.parametrize(
    ("part", "typed", "wanted"),
    [
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "call me", "call me"),
        ({"type": ["null", "string"]}, "42", "42"),
        ({"type": "string", "default": None}, "", None),
        ({"type": ["integer", "null"]}, "42", 42),
        ({"type": ["integer", "string", "null"]}, "many", "many"),
        ({"anyOf": [{"type": "array"}, {"type": "string"}, {"type": "null"}]}, "one", "one"),
        ({}, "call me", "call me"),
        ({}, "[1]", [1]),
    ],
)
def test_a_null_argument_takes_what_its_schema_allows(part, typed, wanted):
    form = inputs({"properties": {"x": part}}, {"x": None})
    assert canonical(parse(form, {"argument-0": typed})) == canonical({"x": wanted})


@pytest.mark.parametrize(("part", "typed"), [({"type": ["array", "null"]}, "one"), ({}, '{"a": 1')])
def test_a_slip_in_a_null_argument_does_not_pass_for_text(part, typed):
    with pytest.raises(InvalidArgumentsError, match="must be JSON"):
        parse(inputs({"properties": {"x": part}}, {"x": None}), {"argument-0": typed})


def test_text_is_never_shown_like_another_type():
    values = [5, "5", True, "true", None, "null", "", " a", [], "[]", "plain"]
    shown = [row.text for row in rows({str(index): value for index, value in enumerate(values)})]
    assert shown == ["5", '"5"', "true", '"true"', "null", '"null"', '""', '" a"', "[]", '"[]"', "plain"]


def test_descriptions_are_found_through_references_and_items():
    line = {"properties": {"sku": {"description": "The product."}}}
    schema = {"$defs": {"Line": line}, "properties": {"lines": {"items": {"$ref": "#/$defs/Line"}}}}
    assert [row[:2] for row in rows({"lines": [{"sku": "x"}]}, schema)] == [("lines[0].sku", "The product.")]


@pytest.mark.parametrize(
    "part",
    [
        True,
        {"$ref": "#"},
        {"$ref": "#/properties/x"},
        {"items": [{}]},
        {"anyOf": [True]},
        {"required": True},
        {"type": []},
    ],
)
def test_unusual_schemas_are_laid_out_and_edited(part):
    schema, arguments = {"properties": {"x": part, "y": part}}, {"x": [{"a": 1}, {"a": 2}]}
    assert [row.path for row in rows(arguments, schema)] == ["x[0].a", "x[1].a"]
    assert parse(inputs(schema, arguments), {}) == arguments


@pytest.mark.parametrize("given", [{}, {"n": 1}])
def test_an_integer_is_asked_for_as_a_whole_number(given):
    with pytest.raises(InvalidArgumentsError, match="a whole number"):
        parse(inputs({"properties": {"n": {"type": "integer"}}}, given), {"argument-0": "1,5"})
