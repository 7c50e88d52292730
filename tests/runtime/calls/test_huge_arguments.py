"""Cheap gates come before the costly reading of huge arguments."""

import gc
import json
from datetime import date

import pytest
from pydantic import ValidationError

from tests.support.waiting import wait_until
from toolhub.api.calls import NewCall
from toolhub.core import limits
from toolhub.core.errors import InvalidArgumentsError
from toolhub.core.schemas.schema import schema_for
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.controls import groups


class Watched(dict):
    reads = 0

    def items(self):
        self.reads += 1
        return super().items()


@pytest.fixture
def huge():
    return {"rows": [0] * limits.REFUSED_VALUES, "last": Watched(a=1)}


def test_a_call_that_a_cheap_gate_refuses_is_not_read(hub, operator, register, key, call, huge):
    register("closed", enabled=False)
    register()
    codes = [call(huge, "closed").error_code, call(huge, "wrk").error_code]
    codes.append(call(huge, by=key(namespaces=["other"])).error_code)
    groups.pause(hub.database, operator, "")
    paused = call(huge)
    assert [*codes, paused.error_code] == ["disabled", "unknown_tool", "forbidden", "disabled"]
    assert (huge["last"].reads, paused.arguments) == (0, None)


def test_nor_is_its_huge_context(register, call, huge):
    register(enabled=False)
    assert call(context=SelectionContext(custom=huge)).error_code == "disabled"
    assert huge["last"].reads == 0


def test_one_that_they_let_by_runs_whole(register, call, runs, huge):
    register()
    assert call(huge).status == "succeeded"
    assert runs == [huge]
    assert huge["last"].reads


def test_its_retry_is_still_answered_when_the_tool_is_off(hub, register, call, huge):
    register()
    register("guarded", requires_approval=True)
    done, waiting = call(huge, idempotency_key="once"), call(huge, "guarded")
    hub.tools.disable("work")
    hub.tools.disable("guarded")
    assert call(huge, idempotency_key="once").id == done.id
    assert call(huge | {"more": 1}, idempotency_key="once").error_code == "idempotency_conflict"
    assert call(huge, "guarded").id == waiting.id
    assert call(huge | {"more": 1}, "guarded").error_code == "disabled"


class Counted(list):
    looks = 0

    def __getitem__(self, index):
        self.looks += 1
        return super().__getitem__(index)

    def __iter__(self):
        return (self[index] for index in range(len(self)))


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
def test_a_union_stops_at_the_first_wrong_items(union):
    texts = {"type": "array", "items": {"type": "string"}}
    names = Counted([7] * 1000)
    with pytest.raises(InvalidArgumentsError, match="Argument 'names"):
        schema_for({"properties": {"names": {union: [texts, {"type": "null"}]}}}).validate({"names": names})
    assert 0 < names.looks < 20


def test_a_functions_own_types_stop_at_the_first_wrong_item_too(hub, call):
    def book(days: list[date] | None = None):
        """Book them."""

    hub.tools.register(book)
    refused = call({"days": ["2026-12-31", *["soon"] * 1000]}, "book")
    assert "'days[1]'" in refused.error_message
    assert "'days[2]'" not in refused.error_message


def test_a_body_of_stray_fields_stops_at_the_first():
    with pytest.raises(ValidationError) as raised:
        NewCall.model_validate({f"field_{n}": 1 for n in range(1000)} | {"tool": "work"})
    assert {each["type"] for each in raised.value.errors()} == {"extra_forbidden"}
    assert raised.value.error_count() <= 100


@pytest.mark.parametrize("mistake", [{"tool": "closed"}, {"tool": "tag"}, {"tool": "tag", "stray": 1}])
def test_a_refused_request_is_freed_without_a_search_for_cycles(hub, api, register, request, mistake):
    def tag(names: list[str] | None = None):
        """Tag them."""

    def is_freed():
        return not any(type(each) is list and len(each) == 30_001 for each in gc.get_objects())

    hub.tools.register(tag)
    register("closed", enabled=False)
    agent = api("agent")
    gc.disable()
    request.addfinalizer(gc.enable)
    body = json.dumps(mistake | {"arguments": {"names": [7] * 30_001}})
    assert agent.post("/api/v1/calls", content=body).is_client_error
    assert wait_until(is_freed, 10)
