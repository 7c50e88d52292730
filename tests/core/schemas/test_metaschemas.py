"""The quick check of a schema never passes one that the whole check would refuse."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator, Draft202012Validator, FormatChecker

from toolhub import tool
from toolhub.core.schemas import schema as schemas
from toolhub.core.schemas.metaschemas import is_surely_valid

FORMATS = FormatChecker(formats=())
KEYWORDS = st.sampled_from(
    "type default description title properties $defs definitions items additionalProperties not anyOf "  # noqa: SIM905
    "oneOf allOf required enum minimum $ref".split()
)
VALUES = st.recursive(
    st.sampled_from([True, None, 1, "string", "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=2),
    max_leaves=5,
)


@pytest.mark.parametrize("dialect", [Draft7Validator, Draft202012Validator])
@settings(max_examples=150)
@given(schema=st.dictionaries(KEYWORDS, VALUES, max_size=2))
def test_what_is_surely_valid_is_valid(dialect, schema):
    if is_surely_valid(schema, dialect, FORMATS):
        dialect.check_schema(schema)


def test_like_tools_share_the_checks_of_their_schemas(monkeypatch):
    def define(number):
        exec(
            f"def work(city{number}: str, days: int = {number}, tags: list[str] | None = None): ...",
            names := {},
        )
        return tool(names["work"], description=f"Number {number}")

    define(0)
    checked = []
    monkeypatch.setattr(Draft202012Validator, "check_schema", lambda schema, **_: checked.append(schema))
    assert all(define(number).parameters for number in range(1, 6))
    assert checked == []


def test_a_schema_without_references_is_resolved_once(monkeypatch):
    resolved, parts_of = [], schemas.parts_of
    monkeypatch.setattr(schemas, "parts_of", lambda root: resolved.append(root) or parts_of(root))
    schemas.Schema({"properties": {"city": {"type": "string"}}})
    assert len(resolved) == 1
