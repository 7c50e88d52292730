"""The condition that a form describes: written as CEL, or built from a field, an operator and a value."""

import json
import math
from collections.abc import Mapping
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.tools.conditions import Condition

FIELDS = {
    "mode": "The mode",
    "current_task": "The current task",
    "input": "The input",
    "caller": "The caller's name",
    "custom": "A key's attribute",
}
OPERATORS = {
    "is": "{} == {}",
    "is not": "{} != {}",
    "is one of": "{} in {}",
    "contains": "{}.contains({})",
    "starts with": "{}.startsWith({})",
    "is above": "double({}) > {}",
    "is below": "double({}) < {}",
}


def posted_condition(form: Mapping[str, Any]) -> Condition:
    if form.get("style") != "simple":
        return Condition(form.get("type", ""), form.get("expression", "").strip())
    field, operator, attribute = form.get("field"), form.get("operator"), form.get("attribute", "").strip()
    if field not in FIELDS or operator not in OPERATORS:
        raise InvalidInputError("Choose a field and an operator from the lists.")
    value = _operand(operator, form.get("value", "").strip())
    if field != "custom":
        return Condition("mode" if field == "mode" else "context", OPERATORS[operator].format(field, value))
    if not attribute:
        raise InvalidInputError("Name the attribute, such as role.")
    # As text, so that 3 and true match however the key's attribute was typed.
    key = _literal(attribute)
    test = OPERATORS[operator].format(f"string(custom[{key}])", value)
    if operator == "contains":
        test = f"(type(custom[{key}]) == list ? custom[{key}].exists(each, string(each) == {value}) : {test})"
    return Condition("custom", f"{key} in custom && {test}")


def _operand(operator: str, text: str) -> str:
    if operator == "is one of":
        return _literal([each.strip() for each in text.split(",")])
    if operator not in ("is above", "is below"):
        return _literal(text)
    try:
        if math.isfinite(number := float(text)):
            return _literal(number)
    except ValueError:
        pass
    raise InvalidInputError(f"{operator.capitalize()} needs a number, not {text[:60]!r}.")


def _literal(value: Any) -> str:
    """JSON's strings, numbers and lists are CEL's too."""
    return json.dumps(value, ensure_ascii=False)
