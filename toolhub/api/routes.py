"""The REST API's routes, and its OpenAPI document."""

import json
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

from django.http import Http404, HttpRequest, JsonResponse
from django.urls import URLPattern
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser

from toolhub.api import problems
from toolhub.api.doors import any_key, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.values.jsonvalues import parse

PREFIX = "/api/v1/"
_MODULES = (
    "calls",
    "runs",
    "apps",
    "hooks",
    "selection",
    "why",
    "tools",
    "namespaces",
    "breakers",
    "rules",
    "suggestions",
    "limits",
    "states",
    "plugins",
    "upstreams",
    "keys",
    "oauth",
    "people",
    "sign_on",
    "notifications",
    "audit",
)


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parse(request.body, "The body")


api = NinjaAPI(
    title="Toolhub",
    version=version("toolhub"),
    description="Call tools, decide approvals and operate the hub.",
    auth=needs(Permission.ADMINISTER),  # a route that names no permission fails closed
    parser=_Parser(),
    openapi_url=None,
    docs_url=None,
    urls_namespace="api",
)
for _kind in (Exception, Http404, HttpError, ValidationError):  # each has a default handler in Ninja
    api.add_exception_handler(_kind, lambda request, error: problems.problem_for(error))  # type: ignore[arg-type]
for _module in _MODULES:
    api.add_router("", import_module(f"toolhub.api.{_module}").router)


@api.get("/openapi.json", auth=any_key, include_in_schema=False)
def openapi(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())


@cache
def document() -> dict[str, Any]:
    described: dict[str, Any] = json.loads(json.dumps(api.get_openapi_schema(path_prefix=PREFIX)))
    described["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for methods in described["paths"].values():
        for operation in methods.values():
            operation["responses"]["default"] = {"description": "A refusal or an error", "content": content}
    return described


PATTERNS = [each for each in api.urls[0] if isinstance(each, URLPattern) and each.name != "api-root"]
