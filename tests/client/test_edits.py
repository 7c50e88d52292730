"""An approver edits JSON, and the function gets its own kinds of object."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, SecretStr

from tests.client.apps import started
from toolhub_client import ToolhubError

if TYPE_CHECKING:
    from sqlite3 import Connection


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass(frozen=True)
class Line:
    sku: str
    price: Decimal
    origin: object = field(default=None, repr=False)


class Payee(BaseModel):
    iban: str = Field(alias="IBAN")
    pin: SecretStr
    since: date


class Batch(BaseModel):
    first: Payee
    rest: list[Payee]


class Window(TypedDict):
    start: date


class Handle:
    pass


def approved_with(app, client, function, edit, /, *args, **kwargs):
    """The card's arguments, and the call that ran with the edit laid over them."""
    waiting = started(client.governed(function, requires_approval=True), *args, **kwargs)
    card = app.card()
    edited = {name: value for name, value in (card["arguments"] | edit).items() if value is not ...}
    app.decide("approve", card, arguments=edited)
    return card["arguments"], waiting


NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)
ORIGIN = object()
PAYEE = Payee(IBAN="DE1", pin="1234", since=date(2020, 1, 1))
TWIN = Payee(IBAN="DE1", pin="5678", since=date(2020, 1, 1))  # it is shown just as PAYEE is
OTHER = Payee(IBAN="DE2", pin="9", since=date(2020, 1, 1))
STARS = "**********"


def payee(iban, pin=STARS):
    return {"iban": iban, "pin": pin, "since": "2020-01-01"}


# The hint, the caller's value, as the card shows it, the edit, and what must run.
CASES = {
    "decimal": (Decimal, Decimal("19.99"), 19.99, 5.1, Decimal("5.1")),
    "long_decimal": (Decimal, Decimal("0.12345678901234567891"), "0.12345678901234567891", "1", Decimal(1)),
    "unhinted": (None, NOON, "2030-01-02T12:00:00+00:00", "2031-01-02T12:00:00Z", NOON.replace(year=2031)),
    "was_none": (date | None, None, None, "2030-05-06", date(2030, 5, 6)),
    "now_none": (date | None, date(2030, 5, 6), "2030-05-06", None, None),
    "duration": (timedelta, timedelta(minutes=1), 60, 90, timedelta(seconds=90)),
    "number": (float, 1.5, 1.5, 2, 2.0),
    "flag": (int | bool, 1, 1, True, True),
    "speed": (Speed, Speed.FAST, "fast", "slow", Speed.SLOW),
    "path": (Path, Path("/a"), "/a", "/b", Path("/b")),
    "uuid": (UUID, UUID(int=1), str(UUID(int=1)), str(UUID(int=2)), UUID(int=2)),
    "raw": (bytes, b"a", "a", "b", b"b"),
    "pair": (tuple[int, Decimal], (1, Decimal(2)), [1, 2], [1, 3], (1, Decimal(3))),
    "members": (frozenset[Speed], frozenset(), [], ["fast"], frozenset([Speed.FAST])),
    "by_day": (dict[date, Decimal], {}, {}, {"2030-05-06": 1}, {date(2030, 5, 6): Decimal(1)}),
    "window": (Window | None, None, None, {"start": "2030-05-06"}, {"start": date(2030, 5, 6)}),
    "lines": (
        Sequence[Line],
        [Line("a", Decimal(1), ORIGIN)],
        [{"sku": "a", "price": 1}],
        [{"sku": "a", "price": 2}],
        [Line("a", Decimal(2), ORIGIN)],
    ),
    "more_lines": (
        None,
        [Line("a", Decimal(1), ORIGIN)],
        [{"sku": "a", "price": 1}],
        [{"sku": "b", "price": 2}, {"sku": "a", "price": 1}],
        [Line("b", Decimal(2)), Line("a", Decimal(1), ORIGIN)],
    ),
    "reshaped": (dict, {"to": ["a", "b"]}, {"to": ["a", "b"]}, {"to": "a"}, {"to": "a"}),
    "payee": (
        Payee,
        PAYEE,
        {"iban": "DE1", "pin": "**********", "since": "2020-01-01"},
        {"iban": "DE2", "pin": "**********", "since": "2021-01-01"},
        Payee(IBAN="DE2", pin="1234", since=date(2021, 1, 1)),
    ),
    "twins": (
        list[Payee],
        [PAYEE, TWIN],
        [payee("DE1")] * 2,
        [payee("DE2", "9"), payee("DE1"), payee("DE1")],
        [OTHER, PAYEE, TWIN],
    ),
    "batch": (
        Batch,
        Batch(first=OTHER, rest=[OTHER, TWIN]),
        {"first": payee("DE2"), "rest": [payee("DE2"), payee("DE1")]},
        {"first": payee("DE3"), "rest": [payee("DE1")]},
        Batch(first=OTHER.model_copy(update={"iban": "DE3"}), rest=[TWIN]),
    ),
}


def test_each_kind_of_value_is_shown_as_json_and_edited_in_its_own_type(app, client):
    hints, own, shown, edit, expected = ({name: case[at] for name, case in CASES.items()} for at in range(5))
    ran = {}

    def take(**values):
        ran.update(values)

    take.__annotations__ = {name: hint for name, hint in hints.items() if hint}
    card, waiting = approved_with(app, client, take, edit, **own)
    waiting.result(30)
    assert card == shown
    assert ran == expected
    assert {name: repr(value) for name, value in ran.items()} == {
        name: repr(value) for name, value in expected.items()
    }


def test_what_was_not_edited_is_the_callers_own_object(app, client):
    ran, handle, log = [], Handle(), []

    def send(db: "Connection", log, /, *amounts: Decimal, password, speed=Speed.SLOW, **more):
        ran.extend([db, log, amounts, password, speed, more])

    edit = {"amounts": [1, 2.5], "speed": ..., "gone": ..., "new": 1}
    arguments = {"password": "hunter2-hunter2", "speed": Speed.FAST, "gone": 1}
    card, waiting = approved_with(app, client, send, edit, handle, log, Decimal(1), **arguments)
    waiting.result(30)
    assert card["db"] == "<Handle>"
    assert ran == [handle, log, (Decimal(1), Decimal("2.5")), "hunter2-hunter2", Speed.SLOW, {"new": 1}]
    assert ran[1] is log


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"amount": "plenty"}, "'amount': no int can be made of this str"),
        ({"how": "wire"}, "must be one of ['cash', 'card']"),
        ({"handle": "<Other>"}, "no Handle can be made"),
        ({"amount": ...}, "'amount' is missing"),
        ({"extra": 1}, "takes no 'extra'"),
    ],
)
def test_an_edit_that_does_not_fit_runs_nothing(app, client, edit, cause):
    ran = []

    def pay(amount: int, handle, how: Literal["cash", "card"] = "cash"):
        ran.append(amount)

    error = approved_with(app, client, pay, edit, 5, Handle())[1].exception(30)
    assert isinstance(error, ToolhubError)
    assert (error.code, ran) == ("invalid_arguments", [])
    assert cause in str(error)
    assert cause in app.calls("failed")[0]["error"]["message"]


@pytest.mark.parametrize(
    ("own", "edit"),
    [
        ([PAYEE, OTHER], [payee("DE3")]),
        ([PAYEE, OTHER], [payee("DE2"), payee("DE3")]),
        ([PAYEE, TWIN], [payee("DE1")]),
        ([{"to": "a", "pin": PAYEE.pin}, {"to": "b", "pin": TWIN.pin}], [{"to": "c", "pin": STARS}]),
        ({"pin": PAYEE.pin}, {"code": STARS}),
    ],
    ids=["shorter", "moved", "one of two alike", "dicts", "renamed"],
)
def test_stars_whose_secret_cannot_be_told_run_nothing(app, client, own, edit):
    def pay(payees):
        pytest.fail(f"It ran with {payees}.")

    error = approved_with(app, client, pay, {"payees": edit}, own)[1].exception(30)
    assert isinstance(error, ToolhubError)
    assert (error.code, "no telling which" in str(error)) == ("invalid_arguments", True)
