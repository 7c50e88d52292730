"""What the demo's hub is given on its first day: the shop, people, agents' keys and policy."""

import json
from importlib.resources import files
from typing import Any

from toolhub.builtin.workspace import home_folder
from toolhub.cli.demo.folder import PLUGIN_FILE
from toolhub.core.policy.callers import Caller
from toolhub.runtime.controls import budgets, groups, keys, people, rules, states
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins import controls as plugins

_NAMESPACES = {
    "catalogue": "Products, prices and stock.",
    "orders": "Placing and refunding orders. Money moves here.",
    "shipping": "The courier, which has bad days.",
    "supplier": "Buying from the wholesaler.",
}
# Roles stand in for names. Nobody has a password or is an admin, so the set-up link makes the first one.
_PEOPLE = {
    "on-call": ("operator", []),
    "shop-manager": ("operator", []),
    "support-lead": ("approver", []),
    "developer": ("approver", []),
    "finance": ("approver", ["finance"]),
    "finance-lead": ("approver", ["finance"]),
}
_KEYS: dict[str, dict[str, Any]] = {
    "sales-agent": {},
    "support-agent": {},
    "stock-agent": {"namespaces": ["catalogue", "supplier"], "budget": "stock-run"},
    "coding-agent": {"app": "coding", "namespaces": ["coding"]},
}


def _above(name: str, number: int) -> str:
    """As the form writes it, so that the rule opens as a sentence."""
    return f"has(args.{name}) && args.{name} != null && args.{name} > {number}"


_RULES: list[dict[str, Any]] = [
    {"effect": "ask", "tool": "order_refund", "test": _above("amount", 100), "reason": "Refunds over 100"},
    {
        "effect": "ask",
        "tool": "order_refund",
        "test": _above("amount", 1000),
        "reason": "Refunds over 1,000 take two people from finance",
        "approvers": ["finance"],
        "approvals": 2,
    },
    {
        "effect": "deny",
        "tool": "order_place",
        "test": _above("quantity", 20),
        "reason": "Orders of more than 20 go through a person.",
    },
    {"effect": "redact", "namespace": "orders", "hide": ["card"], "reason": "Models never see card numbers"},
]


def furnish(hub: Hub, actor: Caller) -> None:
    database = hub.database
    plugins.load_path(hub, actor, str(home_folder() / PLUGIN_FILE))
    for name, description in _NAMESPACES.items():
        groups.change_namespace(database, actor, name, description=description, create=True)
    for name, (role, member_of) in _PEOPLE.items():
        people.invite_person(database, actor, name, role, groups=member_of)
    budgets.set_budget(database, actor, "stock-run", {"period": "run", "max_calls": 8})
    for name, settings in _KEYS.items():
        keys.create_key(database, actor, {"name": name, "role": "agent", **settings})
    for rule in _RULES:
        rules.add_rule(database, actor, rule)
    policy = json.loads(files("toolhub.cli").joinpath("starter-policy.json").read_bytes())
    states.import_state(database, actor, policy, source="the coding agents' starter policy")
