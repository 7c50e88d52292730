import json

import pytest
from django.http import Http404
from django.test import RequestFactory
from ninja import errors as ninja_errors

from toolhub.api import routes
from toolhub.api.problems import MEDIA_TYPE, problem_for
from toolhub.core import errors
from toolhub.core.http_statuses import HTTP_STATUSES, http_status
from toolhub.mcp.entry import refusal
from toolhub.web.failures import failure

KINDS = {
    kind.code: kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, errors.ToolhubError)
}


def test_every_error_code_has_a_status():
    assert HTTP_STATUSES.keys() == KINDS.keys()


def test_a_plugins_own_code_has_a_status():
    class OutOfStockError(errors.ToolhubError):
        code = "out_of_stock"

    assert http_status(OutOfStockError("None is left.")) == 422


def test_rest_answers_as_the_table_says():
    assert {code: problem_for(kind("No.")).status_code for code, kind in KINDS.items()} == HTTP_STATUSES


def test_the_dashboard_answers_400_for_all_but_a_few_codes():
    request = RequestFactory().post("/", headers={"HX-Request": "true"})
    statuses = {code: failure(request, kind("No.")).status_code for code, kind in KINDS.items()}
    assert statuses == dict.fromkeys(KINDS, 400) | {
        "forbidden": 403,
        "not_found": 404,
        "unknown_tool": 404,
        "already_decided": 409,
        "in_use": 409,
        "too_large": 413,
        "unavailable": 503,
    }


def test_mcp_turns_a_request_away_with_these_statuses():
    statuses = {
        "invalid_input": 400,
        "unauthorized": 401,
        "forbidden": 403,
        "not_found": 404,
        "too_large": 413,
        "unavailable": 503,
    }
    assert {code: refusal(KINDS[code]("No.")).status_code for code in statuses} == statuses


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (RuntimeError("it broke"), "error"),
        (Http404(), "not_found"),
        (ninja_errors.HttpError(400, "No."), "invalid_input"),
        (ninja_errors.AuthenticationError(), "invalid_input"),
        (ninja_errors.AuthorizationError(), "invalid_input"),
        (ninja_errors.ValidationError([]), "invalid_input"),
    ],
)
def test_none_of_ninjas_default_handlers_answers(error, code):
    response = routes.api.on_exception(RequestFactory().get("/"), error)
    assert (response["Content-Type"], json.loads(response.content)["code"]) == (MEDIA_TYPE, code)
