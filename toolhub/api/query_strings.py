"""Holding a query string to the OpenAPI document. Ninja would ignore a misspelt `dry_run`."""

from django.urls import URLPattern

from toolhub.api.doors import Request
from toolhub.api.routes import PREFIX, document
from toolhub.core.errors import InvalidInputError, suggestion

_BRACES = str.maketrans("<>", "{}")


def check_query(request: Request, route: URLPattern) -> None:
    methods = document()["paths"].get(PREFIX + str(route.pattern).translate(_BRACES), {})
    if operation := methods.get(str(request.method).lower()):
        known = {each["name"] for each in operation["parameters"] if each["in"] == "query"}
        for name in request.GET.keys() - known:
            raise InvalidInputError(
                f"This route has no query parameter {name[:100]!r}.{suggestion(name, known)}"
            )
    if request.method == "GET":  # a form sends an empty value for "no filter"
        request.GET = query = request.GET.copy()  # type: ignore[assignment]
        for name in [name for name in query if not query[name]]:
            del query[name]
