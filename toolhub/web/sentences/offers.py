"""All that the form offers a rule or a condition. It names nothing outside the reader's namespaces."""

from collections.abc import Iterable
from typing import Any, get_args

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_keys, visible_tools
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.subjects import Subject, argument
from toolhub.core.tools.access import Access
from toolhub.web.sentences.arguments import argument_choices
from toolhub.web.sentences.choices import Choice

_MOST_SCHEMAS = 600
_MOST_NAMES = 1_000
_CALLERS_WORD = "It is the caller's own word."

# Which of an offer's `names` suit an operator's value, where that is not the subject's own `values`.
_NAMES = {
    Operator.USED_TAG: "tags",
    Operator.NOT_USED_TAG: "tags",
    Operator.USED_TOOL: "tools",
    Operator.NOT_USED_TOOL: "tools",
    Operator.USED_ACCESS: "access",
    Operator.NOT_USED_ACCESS: "access",
}
_OPERATORS = {each.words: {"takes": each.takes, "names": _NAMES.get(each)} for each in Operator}

_CONTEXT = [Choice(Subject(root), hint=_CALLERS_WORD) for root in ("mode", "current_task", "input")]
_ATTRIBUTE = Choice(Subject("custom", ("name",)), hint="An admin sets a key's attributes.").for_the_page() | {
    "label": "the key's attribute…",
    "named": "role",
}
_UNDECLARED = Choice(argument("name"), None).for_the_page() | {
    "field": "args",
    "label": "another argument…",
    "named": "customer.country",
}


def for_a_rule(catalog: Catalog, reader: Caller, tool: str, namespace: str) -> dict[str, Any]:
    tools = visible_tools(catalog, reader)
    reached = [
        entry.declaration.get("parameters", {})
        for name, entry in tools.items()
        if entry.declaration and tool in ("", name) and namespace in ("", entry.settings.namespace)
    ]
    tags = _some(tag for entry in tools.values() for tag in entry.settings.tags)
    groups = _some(group for person in catalog.people.values() for group in person.groups)
    access = get_args(Access)
    return {
        "operators": _OPERATORS,
        "names": {"tags": tags, "tools": _some(tools), "access": access},
        "groups": {
            "Arguments": [*_shown(*argument_choices(reached[:_MOST_SCHEMAS])), _UNDECLARED],
            "All the arguments": _shown(Choice(Subject("texts")), Choice(argument())),
            "The tool": _shown(
                Choice(Subject("access"), values=access, is_closed=True),
                Choice(Subject("tags"), values=tags),
                Choice(Subject("tool"), values=_some(tools)),
            ),
            "Who calls": [
                *_shown(
                    Choice(Subject("user"), hint="The person for whom the call is made."),
                    Choice(Subject("groups"), values=groups, hint="Only a verified user has groups."),
                    _caller(catalog, reader),
                ),
                _ATTRIBUTE,
            ],
            "The run": _shown(Choice(Subject("earlier")), *_CONTEXT),
        },
    }


def for_a_condition(catalog: Catalog, reader: Caller) -> dict[str, Any]:
    recent = Choice(Subject("recent_tools"), values=_some(visible_tools(catalog, reader)), hint=_CALLERS_WORD)
    return {
        "operators": _OPERATORS,
        "names": {},
        "groups": {
            "What the agent is doing": _shown(*_CONTEXT, recent),
            "Who calls": [*_shown(_caller(catalog, reader)), _ATTRIBUTE],
        },
    }


def _caller(catalog: Catalog, reader: Caller) -> Choice:
    return Choice(Subject("caller"), values=_some(key.name for key in visible_keys(catalog, reader)))


def _shown(*choices: Choice) -> list[dict[str, Any]]:
    return [choice.for_the_page() for choice in choices]


def _some(names: Iterable[str]) -> list[str]:
    return sorted(set(names))[:_MOST_NAMES]
