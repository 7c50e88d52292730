"""Warnings about sign-offs that too few people could meet. Each is empty where there are enough."""

from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Rule
from toolhub.core.policy.sign_offs import Eligibility, SignOff
from toolhub.core.text.lists import listed


def shortfall(catalog: Catalog, sign_off: SignOff, eligibility: Eligibility) -> str:
    if not sign_off:
        return ""
    names = eligibility.among(catalog.people.values(), sign_off)
    if len(names) >= sign_off.approvals:
        return ""
    able = f"only {listed(names, 5)}" if names else "nobody"
    return f"This needs {sign_off}, but {able} can approve it. An admin can add people on the People page."


def tool_shortfall(catalog: Catalog, name: str) -> str:
    settings = catalog.tools[name].settings
    return shortfall(catalog, settings.sign_off, Eligibility([settings.namespace]))


def rule_shortfall(catalog: Catalog, rule: Rule) -> str:
    entry = catalog.tools.get(rule.tool)
    namespace = rule.namespace or (entry and entry.settings.namespace)
    return shortfall(catalog, rule.sign_off, Eligibility([namespace] if namespace else []))
