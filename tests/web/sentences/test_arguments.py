"""Which arguments the form offers, from a schema."""

from toolhub.web.sentences.arguments import MOST_ARGUMENTS, argument_choices


def offered(*schemas):
    return {each["label"]: each for each in (choice.for_the_page() for choice in argument_choices(schemas))}


def test_nested_listed_and_nullable_arguments_follow_their_parents():
    line = {"properties": {"price": {"type": "number"}, "parts": {"items": {"$ref": "#/$defs/Line"}}}}
    properties = {
        "lines": {"anyOf": [{"type": "array", "items": {"$ref": "#/$defs/Line"}}, {"type": "null"}]},
        "pay by": {"oneOf": [{"properties": {"iban": {"type": "string"}}}, {"properties": {"cash": {}}}]},
        "count": {"type": ["integer", "null"]},
    }
    found = offered({"properties": properties, "required": ["count"], "$defs": {"Line": line}})
    assert list(found)[:3] == ["lines", "any item of lines", "price of any item of lines"]
    assert list(found)[-4:] == ['"pay by"', '"pay by".iban', '"pay by".cash', "count"]
    assert found["lines"]["operators"] == ["is given", "is missing", "has no null items"]
    assert [found["count"][part] for part in ("kind", "optional")] == ["number", True]


def test_each_type_starts_with_the_comparison_that_suits_it():
    properties = {
        "amount": {"type": "number"},
        "file_path": {"type": "string"},
        "urgent": {"type": "boolean", "default": False},
        "size": {"enum": [1, 2]},
    }
    found = offered({"properties": properties})
    firsts = [each["operators"][0] for each in found.values()]
    assert firsts == ["is above", "is inside the folder", "is true", "is"]
    assert (found["size"]["values"], found["size"]["closed"]) == (["1", "2"], True)
    assert not found["urgent"]["optional"]


def test_a_name_that_two_tools_type_differently_takes_either():
    found = offered(*({"properties": {"id": {"type": each}}} for each in ("string", "integer")))
    assert found["id"]["kind"] == ""
    assert {"contains", "is above"} <= set(found["id"]["operators"])


def test_a_vast_schema_still_offers_its_own_arguments():
    levels = {
        f"L{n}": {"properties": {f"p{i}": {"$ref": f"#/$defs/L{n + 1}"} for i in range(99)}} for n in range(9)
    }
    found = offered({"$ref": "#/$defs/L0", "$defs": levels})
    assert (len(found), "p98" in found) == (MOST_ARGUMENTS, True)
