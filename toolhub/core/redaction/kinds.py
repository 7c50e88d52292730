"""What a `redact` rule can hide."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from toolhub.core.values.fields import Label

Kind = Literal["card", "iban", "email", "secret"]
KINDS: dict[Kind, str] = {
    "card": "card numbers",
    "iban": "IBANs",
    "email": "mail addresses",
    "secret": "keys and tokens",
}

Kinds = Annotated[list[Kind], AfterValidator(lambda kinds: [kind for kind in KINDS if kind in kinds])]
FieldNames = Annotated[list[Label], Field(max_length=100), AfterValidator(lambda names: sorted(set(names)))]


def hidden_in_words(kinds: Sequence[Kind], fields: Sequence[str]) -> str:
    named = [f"the field{'s' * (len(fields) > 1)} {', '.join(fields)}"] if fields else []
    return ", ".join([*(KINDS[kind] for kind in kinds), *named])
