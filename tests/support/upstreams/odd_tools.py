"""Schemas and names that real servers send. Each schema comes with arguments that fit it."""

from functools import reduce

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def _object(**properties):
    return {"type": "object", "properties": properties}


def _recursive(keyword):
    node = {"$ref": f"#/{keyword}/node"}
    return _object(root=node) | {keyword: {"node": _object(children={"type": "array", "items": node})}}


_TREE = {"root": {"children": [{"children": []}]}}
ODD_SCHEMAS = {
    "defs": (_recursive("$defs"), _TREE),
    "definitions": (_recursive("definitions") | {"$schema": DRAFT_7}, _TREE),
    "tuple": (
        _object(at={"type": "array", "items": [{"type": "number"}, {"type": "string"}]})
        | {"$schema": DRAFT_7},
        {"at": [1, "a"]},
    ),
    "any_of": ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": 1}),
    "true": (_object(anything=True), {"anything": [None]}),
    "no_items": (_object(list={"type": "array"}), {"list": [1, "a"]}),
    "no_properties": ({"type": "object"}, {"a": 1}),
    "deep": (
        reduce(lambda inner, _: _object(a=inner), range(12), {"type": "integer"}),
        reduce(lambda inner, _: {"a": inner}, range(12), 1),
    ),
    "patterns": (_object(a={"pattern": r"^\p{L}+$"}, b={"pattern": r"^a\:b$"}), {"a": "Ünï", "b": "a:b"}),
    "odd_properties": (
        _object(**{name: {"type": "string"} for name in ("$filter", "filter[id]", "$defs")}),
        {"$filter": "a", "filter[id]": "b", "$defs": "c"},
    ),
}
ODD_NAMES = [
    "files.read",
    "files_read",
    "files/read",
    "_private",
    "x" * 70 + "a",
    "x" * 70 + "b",
    "搜索",
    "a b",
]
