"""The destinations of notifications. They are the admins', since an address is a secret and a way out."""

import secrets
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from django.utils import timezone
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from toolhub.core.errors import InvalidInputError, UnavailableError, suggestion
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.sign_offs import Eligibility, SignOff
from toolhub.core.text.notices import TOPICS, Message, Topic
from toolhub.core.values.fields import Flag, Label, Name, describe
from toolhub.runtime.database import Database
from toolhub.runtime.notifications import messengers, sending, webhooks
from toolhub.runtime.origin import origin
from toolhub.store.models import Destination
from toolhub.store.queries.notifications import destination_named
from toolhub.store.writes import deliveries, destinations

_Spec = TypeVar("_Spec", bound=BaseModel)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
_Topics = Annotated[
    list[Topic], Field(min_length=1), AfterValidator(lambda given: [each for each in TOPICS if each in given])
]


class DestinationSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    url: _Text = Field(description="An Apprise address, or a webhook's")
    kind: Literal["apprise", "webhook"] | None = Field(None, description="By default, told from the address")
    secret: _Text | None = Field(None, description="Signs a webhook. By default, a new one is made")
    topics: _Topics | None = Field(None, description="By default all, or with a group only `approval`")
    group: Label | None = Field(None, description="It takes only the calls that wait for this group")


class DestinationChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: _Text | None = None
    topics: _Topics | None = None
    group: Label | None = Field(None, description="Null takes the group away")
    enabled: Flag | None = None


def list_destinations(database: Database, actor: Caller) -> list[Destination]:
    actor.require_over(Permission.ADMINISTER)
    return database.read(lambda: list(Destination.objects.order_by("name")))


def add_destination(
    database: Database, actor: Caller, values: Mapping[str, Any]
) -> tuple[Destination, str | None]:
    """Gives the row and, for a webhook, its signing secret, which is never shown again."""
    actor.require_over(Permission.ADMINISTER)
    spec = _checked(DestinationSpec, values)
    kind = spec.kind or _kind_of(spec.url)
    if spec.secret and kind != "webhook":
        raise InvalidInputError("Only a webhook is signed, so this address takes no secret.")
    secret = webhooks.checked_secret(spec.secret) if kind == "webhook" else None
    fields = {
        "name": spec.name,
        "kind": kind,
        "topics": spec.topics or (["approval"] if spec.group else list(TOPICS)),
        "group": spec.group,
        **_address(database, kind, spec.url, secret),
    }
    return database.commit(actor, lambda tx: destinations.add(tx, fields)), secret


def change_destination(
    database: Database, actor: Caller, name: str, values: Mapping[str, Any]
) -> Destination:
    """A webhook keeps its signing secret when its address changes."""
    actor.require_over(Permission.ADMINISTER)
    change = _checked(DestinationChange, values)
    fields = change.model_dump(exclude_none=True)
    if "group" in change.model_fields_set:
        fields["group"] = change.group
    if change.group:
        fields.setdefault("topics", ["approval"])
    if url := fields.pop("url", None):
        row = database.read(lambda: destination_named(name))
        secret = database.vault.unseal(row.sealed)["secret"] if row.kind == "webhook" else None
        if database.vault.unseal_or_empty(row.sealed).get("url") != url:
            fields |= _address(database, row.kind, url, secret)
    return database.commit(actor, lambda tx: destinations.change(tx, name, fields))


def remove_destination(database: Database, actor: Caller, name: str) -> None:
    actor.require_over(Permission.ADMINISTER)
    database.commit(actor, lambda tx: destinations.remove(tx, name))


def send_test(database: Database, actor: Caller, name: str) -> None:
    """Send a message now, from this process, and raise the reason if it does not arrive."""
    actor.require_over(Permission.ADMINISTER)
    row = database.read(lambda: destination_named(name))
    message = Message(f"msg_{secrets.token_hex(20)}", timezone.now(), origin(), {})
    error = sending.send(database.vault, row, message)
    database.commit(actor, lambda tx: deliveries.note_test(tx, row, error))
    if error:
        raise UnavailableError(f"The test did not reach {name!r}. {error}")


def group_warning(catalog: Catalog, group: str | None) -> str | None:
    """Such a destination is saved all the same, since its people may be still to come."""
    people = catalog.people.values()
    if not group or Eligibility().among(people, SignOff((group,))):
        return None
    others = {name for person in people for name in person.groups} - {group}
    return f"Nobody who may approve is in the group {group!r}.{suggestion(group, sorted(others))}"


def _checked(model: type[_Spec], values: Mapping[str, Any]) -> _Spec:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(f"The destination: {describe(error, values=False)}.") from None


def _kind_of(url: str) -> str:
    """Apprise also knows the https addresses that Slack, Teams and Discord hand out."""
    is_web = url.lower().startswith(("http://", "https://"))
    return "webhook" if is_web and messengers.service_at(url) is None else "apprise"


def _address(database: Database, kind: str, url: str, secret: str | None) -> dict[str, str]:
    if kind == "webhook":
        hint = webhooks.hint(url)
    elif service := messengers.service_at(url):
        hint = str(service.service_name)
    else:
        raise InvalidInputError(
            "Apprise cannot use this address. It must look like slack://TOKEN/CHANNEL, ntfys://HOST/TOPIC or "
            "mailtos://USER:PASSWORD@HOST; a webhook's starts with https://."
        )
    return {"hint": hint, "sealed": database.vault.seal({"url": url, "secret": secret})}
