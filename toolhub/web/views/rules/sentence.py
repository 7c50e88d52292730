"""What the sentence form asks as it is filled in: its CEL, the rows for some CEL, and what to offer."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.sentences.writing import as_cel
from toolhub.runtime.hub import Hub
from toolhub.web.doors import action
from toolhub.web.sentences import offers
from toolhub.web.sentences.rows import as_rows, is_a_sentence, posted_sentence


@action(Permission.READ, scoped=True)
def translate(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """Nothing changes."""
    form = request.POST
    answer: dict[str, Any] = {}
    if form.get("offer"):  # the rule's tool or namespace has changed
        tool, namespace = (form.get(name, "").strip() for name in ("tool", "namespace"))
        answer["offer"] = offers.for_a_rule(hub.catalog, actor, tool, namespace)
    if not is_a_sentence(form):
        return JsonResponse(answer | {"sentence": as_rows(form.get("cel", "").strip())})
    try:
        return JsonResponse(answer | {"cel": as_cel(posted_sentence(form))})
    except (InvalidInputError, TooLargeError):  # the preview says what is wrong
        return JsonResponse(answer)
