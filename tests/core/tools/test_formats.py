import re
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from toolhub import InvalidInputError, Tool
from toolhub.core.tools.formats import definitions, portable_name

TEXT, DRAFT7 = {"type": "string"}, "http://json-schema.org/draft-07/schema#"
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}, "required": ["next"]}


def listed(parameters):
    tool = Tool("t", parameters=deepcopy(parameters), execute=print)
    schema = definitions([tool], "openai")[0]["function"]["parameters"]
    Draft202012Validator.check_schema(schema)
    assert tool.parameters == parameters
    return schema


def test_each_format_has_its_shape():
    schema = {"type": "object", "properties": {"city": TEXT}, "required": ["city"]}
    tools = [Tool("weather", "The sky.", schema, print)]

    function = {"name": "weather", "description": "The sky.", "parameters": schema}
    assert definitions(tools, "openai") == [{"type": "function", "function": function}]
    assert definitions(tools, "anthropic") == [
        {"name": "weather", "description": "The sky.", "input_schema": schema}
    ]
    with pytest.raises(InvalidInputError, match="openai or anthropic"):
        definitions(tools, "gemini")


@given(
    st.sets(
        st.builds("{}{}".format, st.sampled_from(["a", "_", "x" * 62]), st.text("._-a", max_size=4)),
        max_size=6,
    )
)
def test_any_names_get_distinct_accepted_names_that_lead_back(names):
    names = sorted(names | {portable_name(name) for name in names})
    offered = definitions([Tool(name, execute=print) for name in names], "anthropic")

    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each["name"]) for each in offered)
    assert [offered.resolve(each["name"], {})[0] for each in offered] == names


def test_arguments_that_anthropic_refuses_are_renamed_and_resolved():
    names = ["$filter", "filter[id]", "$defs", "", "plain"]
    tool = Tool("t", parameters={"properties": dict.fromkeys(names, TEXT), "required": names}, execute=print)
    offered = definitions([tool], "anthropic")
    aliases = offered[0]["input_schema"]["required"]

    assert list(offered[0]["input_schema"]["properties"]) == aliases
    assert all(re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", alias) for alias in aliases)
    assert offered.resolve("t", dict.fromkeys(aliases, "x")) == ("t", dict.fromkeys(names, "x"))


@pytest.mark.parametrize(
    ("parameters", "properties", "required"),
    [
        ({}, {}, None),
        (
            {"properties": {"any": True, "list": {"type": ["array", "null"]}}},
            {"any": {}, "list": {"type": ["array", "null"], "items": {}}},
            None,
        ),
        ({"$defs": {"node": NODE}, "$ref": "#/$defs/node"}, NODE["properties"], ["next"]),
        ({"allOf": [{"properties": {"a": TEXT}, "required": ["a"]}, {"$ref": "#"}]}, {"a": TEXT}, ["a"]),
        (
            {
                "oneOf": [
                    {"properties": {"kind": {"const": 1}, "a": TEXT}, "required": ["kind", "a"]},
                    {"properties": {"kind": {"const": 2}}, "required": ["kind"]},
                ]
            },
            {"kind": {"anyOf": [{"const": 1}, {"const": 2}]}, "a": TEXT},
            ["kind"],
        ),
        (
            {
                "$schema": DRAFT7,
                "properties": {"pair": {"type": "array", "items": [TEXT, {"type": "array"}]}},
            },
            {"pair": {"type": "array", "prefixItems": [TEXT, {"type": "array", "items": {}}], "items": {}}},
            None,
        ),
    ],
    ids=["empty", "loose", "reference", "cycle", "branches", "tuple"],
)
def test_the_top_of_any_schema_becomes_one_object(parameters, properties, required):
    schema = listed(parameters)
    assert (schema["type"], schema["properties"], schema.get("required")) == ("object", properties, required)
    assert not schema.keys() & {"$schema", "$ref", "allOf", "oneOf"}


def test_an_older_drafts_definitions_are_adapted_too():
    schema = listed({"$schema": DRAFT7, "definitions": {"pair": {"items": [TEXT]}}})
    assert schema["definitions"]["pair"]["prefixItems"] == [TEXT]


def test_every_reference_still_names_what_it_named():
    amount, node = {"type": "number"}, {"properties": {"next": {"$ref": "#/anyOf/1/properties/node"}}}
    references = {
        "a": "#/anyOf/0/properties/x",
        "b": "#/properties/pair/items/0",
        "c": "#cents",
        "d": "#/definitions/d",
    }
    parameters = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "definitions": {"d": amount},
        "properties": {"pair": {"items": [amount]}} | {name: {"$ref": to} for name, to in references.items()},
        "anyOf": [{"properties": {"x": amount}}, {"properties": {"x": {"type": "null"}, "node": node}}],
        "allOf": [{"definitions": {"cents": amount | {"$id": "#cents"}}}],
    }
    schema = listed(parameters)
    Draft202012Validator.check_schema(schema)
    fits = Draft202012Validator(schema).is_valid
    assert [(fits({name: 1}), fits({name: None})) for name in references] == [(True, False)] * 4
    assert fits({"node": {"next": {"next": {}}}})
    assert schema["properties"]["d"] == {"$ref": "#/definitions/d"}


def test_references_among_openapis_components_are_kept():
    components = {"order": {"properties": {"n": {"$ref": "#/components/n"}}}, "n": {"type": "integer"}}
    fits = Draft202012Validator(listed({"$ref": "#/components/order", "components": components})).is_valid
    assert (fits({"n": 1}), fits({"n": "a"})) == (True, False)
