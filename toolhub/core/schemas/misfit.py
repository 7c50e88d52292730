"""Whether hiding values has made a result break its tool's output schema, which MCP clients check."""

from collections.abc import Iterator
from typing import Any

from jsonschema import FormatChecker, ValidationError

from toolhub.core.schemas.schema import schema_for
from toolhub.core.secrets.masking import MASK, holds_mask
from toolhub.core.values.jsonvalues import place, shorten

# Some clients check these too, and none of them allows a hidden part.
_FORMATS = FormatChecker(formats=())
for _name in (
    *("email", "idn-email", "hostname", "ipv4", "ipv6", "uri", "uri-reference", "url", "uuid", "byte"),
    *("date", "time", "date-time", "duration"),
):
    _FORMATS.checks(_name)(lambda value: not (isinstance(value, str) and MASK in value))


def misfit(output_schema: dict[str, Any], value: Any) -> str | None:
    """Words for the model, or None if the hidden values break nothing."""
    errors: Iterator[ValidationError] = schema_for(output_schema).errors(value, _FORMATS, holds_mask)
    error = next((each for each in errors if holds_mask(each.instance)), None)
    if error is None:
        return None
    where = repr(shorten(place(error.absolute_path), 200)) if error.absolute_path else "the result"
    return (
        f"The call succeeded. A rule put {MASK} in {where}, where the tool's output schema does not allow "
        "it, so the result comes as text only. Calling again would not show more."
    )
