from django import template

from toolhub.core.policy.meters import exact, plain

register = template.Library()


@register.filter
def amount(value: float | None) -> str:
    """A count or a cost, with its thousands grouped and no trailing zeros."""
    return "" if value is None else plain(exact(value))
