"""Calls that a schema's author meant to allow are allowed, and no others."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, ClassVar, Generic, NotRequired, TypedDict, TypeVar

import pytest
from jsonschema import Draft202012Validator
from pydantic import Field

from toolhub import ForbiddenError, InvalidArgumentsError
from toolhub.runtime.controls import rules

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}
INTEGERS = {"type": "array", "items": INTEGER}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}


def having(**properties):
    return {"type": "object", "properties": properties}


def pattern(text):
    return {"type": "string", "pattern": text}


# A schema for the argument, values that fit it, and values that do not.
VALUES = [
    ({"multipleOf": 0.01}, [19.99, 0.07, 1e21, -4.35, 3, "text"], [19.999, 1e-9]),
    ({"type": "string", "default": None}, [None, "a"], [1]),
    ({"enum": ["a"], "default": None}, [None], ["b"]),
    ({"type": "string", "default": "a"}, ["b"], [None]),
    ({"type": "array", "items": {"type": "integer", "nullable": True}}, [[None, 1]], [["a"], None]),
    ({"minimum": 0, "exclusiveMinimum": True, "maximum": 9, "exclusiveMaximum": False}, [1, 9], [0, 10]),
    (having(id=INTEGER | {"required": True}, note=TEXT | {"required": False}), [{"id": 1}], [{"note": ""}]),
    (having(required={"type": "boolean"}) | {"required": None}, [{"required": True}], [{"required": 1}]),
    ({"items": [INTEGER, TEXT], "additionalItems": False}, [[1, "a"]], [["a"], [1, "a", 1]]),
    ({"multipleOf": 2}, [HTTPStatus.OK], [HTTPStatus.CREATED]),
    ({"items": {"enum": ["a"], "nullable": True}}, [[None, "a"]], [["b"]]),
    ({"oneOf": [having(x=TEXT | {"default": None}), having(x={"type": "null"})]}, [{"x": None}], [{"x": 1}]),
    (pattern(r"^[[:alpha:]\d_]+$"), ["ab1"], ["a-b"]),
    (pattern(r"(?u)^\w+$"), ["José"], ["José\n"]),
    (pattern(r"^\d+$"), ["12"], ["\u0661\u0662", "12\n"]),
    (pattern(r"^[\w-.]+\b$"), ["a_1-b.c"], ["é", "a/b", "a^"]),
    (pattern(r"^[.-\w]\W\D[^\W]$"), ["-é\u0661a", "a \n_"], ["/é\u0661a", "aaaa", "a 1a", "a aé"]),
    (pattern(r"^a[^]b[]?[a]$"), ["a\nba"], ["aba"]),
    (pattern(r"^[^]]+\\d$"), [r"a\d"], [r"]\d", "a1"]),
    (pattern(r"^(?<a>\p{L})\k<a>\u{1F600}$"), ["éé😀"], ["éa😀"]),
]
# A schema for the argument, what a client sends, and what the tool gets; `...` for a refusal.
REPAIRS = [
    (INTEGER, "5", 5),
    (INTEGER, "5.5", ...),
    (INTEGER, "007", ...),
    ({"type": "number"}, " -1.5", -1.5),
    ({"type": "number"}, "1e999", ...),
    ({"type": "boolean"}, "false", False),
    ({"type": "boolean"}, "1", ...),
    ({"enum": [1, 2]}, "2", 2),
    (INTEGERS, "[1, 2]", [1, 2]),
    (INTEGERS, '["1", 2]', [1, 2]),
    (INTEGERS, "5", ...),
    (INTEGERS, "[" * 5000, ...),
    ({"anyOf": [{"$ref": "#/$defs/line"}, {"type": "null"}]}, {"n": "5", "id": "7"}, {"n": 5, "id": "7"}),
    ({"anyOf": [INTEGER, {"type": "null"}]}, "null", None),
    ({"allOf": [{"$ref": "#/$defs/line"}]}, '{"n": 5}', {"n": 5}),
    ({"prefixItems": [TEXT], "items": INTEGER}, ["1", "2"], ["1", 2]),
    (
        {"patternProperties": {"^s": TEXT}, "additionalProperties": INTEGER},
        {"s": "1", "n": "1"},
        {"s": "1", "n": 1},
    ),
    (
        {"oneOf": [having(k={"const": k}, n=n) for k, n in [("a", INTEGER), ("b", TEXT)]]},
        {"k": "a", "n": "5"},
        {"k": "a", "n": 5},
    ),
    ({"allOf": [having(n={"description": "How many."}), having(n=INTEGER)]}, {"n": "5"}, {"n": 5}),
    ({"type": ["string", "integer"]}, "5", "5"),
    ({"anyOf": [pattern("^a"), INTEGER]}, "5", ...),
    ({"anyOf": [having(n=INTEGER), having(m=INTEGER)]}, {"n": "5"}, {"n": "5"}),
    ({}, "[1]", "[1]"),
]


async def outcome(hub, name, value):
    try:
        return (await hub.tools.execute(name, {"value": value}))["value"]
    except InvalidArgumentsError:
        return ...


async def test_each_schema_allows_what_it_was_meant_to(hub, register):
    for number, (schema, fitting, unfit) in enumerate(VALUES):
        register(name := f"tool{number}", having(value=schema))
        assert [await outcome(hub, name, each) for each in fitting + unfit] == fitting + [...] * len(unfit), (
            schema
        )
        Draft202012Validator.check_schema(hub.tools.get(name).parameters, format_checker=None)


async def test_old_and_new_spellings_may_be_mixed_under_an_old_draft(hub, register):
    register("work", DRAFT_4 | having(value={"exclusiveMinimum": 0, "maximum": 9, "exclusiveMaximum": True}))
    assert [await outcome(hub, "work", each) for each in (0, 1, 9)] == [..., 1, ...]


async def test_old_spellings_are_read_behind_a_reference_to_openapis_components(hub, register):
    line = having(n={"minimum": 0, "exclusiveMinimum": True, "required": True})
    register("work", having(value={"$ref": "#/components/line"}) | {"components": {"line": line}})
    assert [await outcome(hub, "work", each) for each in ({"n": 0.5}, {"n": 0}, {})] == [{"n": 0.5}, ..., ...]


async def test_a_python_tool_gets_no_default_from_inside_a_union(hub, register):
    body = having(private={"default": False})
    register("work", having(plain=body, optional={"anyOf": [body, {"type": "null"}]}))
    given = await hub.tools.execute("work", {"plain": {}, "optional": {}})
    assert given == {"plain": {"private": False}, "optional": {}}


async def test_json_sent_as_text_is_repaired_only_where_no_string_is_allowed(hub, register):
    for number, (schema, sent, meant) in enumerate(REPAIRS):
        register(f"tool{number}", having(value=schema) | {"$defs": {"line": having(n=INTEGER, id=TEXT)}})
        assert repr(await outcome(hub, f"tool{number}", sent)) == repr(meant), (schema, sent)


async def test_rules_the_card_a_retry_and_the_tool_all_see_the_repaired_value(
    hub, register, operator, held, runs
):
    register("work", having(n=INTEGER, ids=INTEGERS))
    rules.add_rule(hub.database, operator, {"effect": "deny", "test": "args.n == 666"})
    rules.add_rule(hub.database, operator, {"effect": "ask", "test": "2 in args.ids"})
    with pytest.raises(ForbiddenError):
        await hub.tools.execute("work", {"n": "666", "ids": "[]"})

    task, card = await held("work", {"n": "5", "ids": "[1, 2]"}, idempotency_key="once")
    assert card.arguments == {"n": 5, "ids": [1, 2]}
    hub.approvals.approve(operator, card.id)
    assert await task == await hub.tools.execute("work", card.arguments, idempotency_key="once")
    assert runs == [card.arguments]


class Line(TypedDict, total=False):
    price: Annotated[float, Field(multiple_of=0.01)]
    parts: "list[Line]"


T = TypeVar("T")


class Address(TypedDict, Generic[T]):
    city: T
    floor: NotRequired[int]


@dataclass
class Parcel:
    to: Address[str]


@dataclass
class Label:
    printer: ClassVar["OnlyImportedForTypeCheckers"]  # noqa: F821


async def test_a_signature_may_hold_typed_dicts_and_a_default_of_none(hub):
    def order(lines: list[Line], parcel: Parcel, label: Label = None, note: str = None):  # noqa: RUF013 - as people write it
        return [lines, parcel.to, note]

    hub.tools.register(order)
    lines = [{"price": 19.99, "parts": [{}]}]
    sent = {"lines": lines, "parcel": {"to": {"city": "Oslo"}}, "note": None}
    assert await hub.tools.execute("order", sent) == [lines, {"city": "Oslo"}, None]
    for address in ({"floor": 1}, {"city": 1}):
        with pytest.raises(InvalidArgumentsError, match="city"):
            await hub.tools.execute("order", sent | {"parcel": {"to": address}})
