"""A rule's test or a condition, as people read it. Use these after `{% load sentences %}`."""

import json

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from toolhub.core.policy.rules import Rule
from toolhub.core.redaction.kinds import hidden_in_words
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.words import phrases
from toolhub.runtime import opening
from toolhub.web.sentences.offers import for_a_condition
from toolhub.web.templatetags.values import visible

register = template.Library()

_LONGEST_CEL = 300
_MARKUP = {"subject": "<strong>{}</strong>", "value": "<strong>{}</strong>", "plain": "{}"}


@register.filter
def sentence(test: str) -> SafeString:
    """Its words, with the CEL one hover away. CEL that no sentence wrote is shown as it is."""
    found = sentence_of(test)
    if found is None:
        return format_html('<code class="test">{}</code>', visible(Truncator(test).chars(_LONGEST_CEL)))
    words = "".join(format_html(_MARKUP[role], visible(text)) for role, text in phrases(found))
    return format_html('<span class="words" title="{}">{}</span>', test, SafeString(words))


@register.simple_tag(takes_context=True)
def condition_offer(context: template.Context) -> str:
    """What `sentences/_form.html` starts from, in a condition's dialog."""
    return json.dumps({"offer": for_a_condition(opening.open().catalog, context["actor"]), "first": "mode"})


@register.filter
def has_words(test: str) -> bool:
    return bool(test and sentence_of(test))


@register.filter
def hidden(rule: Rule) -> str:
    """What a `redact` rule hides."""
    return hidden_in_words(rule.hide, rule.fields)
