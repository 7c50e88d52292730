"""Marking a demo's pages. It is a tag, since some pages are drawn with no request and so no context."""

from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def is_demo() -> bool:
    return bool(settings.IS_DEMO)
