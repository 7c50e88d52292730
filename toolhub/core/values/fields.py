"""Checked field types, and the one way that a failed check is worded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.values.faults import wording
from toolhub.core.values.jsonvalues import place, storable

_TOOL_NAME = re.compile(rf"[A-Za-z0-9_][A-Za-z0-9_.-]{{0,{limits.LABEL_LENGTH - 1}}}")


def _tool_name(name: str) -> str:
    if not _TOOL_NAME.fullmatch(name):
        raise ValueError(f"must be 1 to {limits.LABEL_LENGTH} letters, digits, '_', '-' or '.'")
    return name


def _label(text: str) -> str:
    if not (0 < len(text) <= limits.LABEL_LENGTH and text.isprintable() and text == text.strip()):
        raise ValueError(f"must be 1 to {limits.LABEL_LENGTH} printable characters, with no outer spaces")
    return text


def _name(text: str) -> str:
    if "/" in text or text in (".", ".."):
        raise ValueError("must not hold '/' or be only dots, since it appears in addresses")
    return text


Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(strict=True, ge=1, le=1_000_000_000)]
Priority = Annotated[int, Field(strict=True, ge=-1_000_000_000, le=1_000_000_000)]
Seconds = Annotated[float, Field(strict=True, gt=0, le=limits.LONGEST_SECONDS)]
Amount = Annotated[float, Field(strict=True, ge=0, le=1e9)]
Prose = Annotated[str, Field(max_length=2000), AfterValidator(storable)]
Label = Annotated[str, AfterValidator(_label)]
Name = Annotated[Label, AfterValidator(_name)]
ToolName = Annotated[str, AfterValidator(_tool_name)]
Approvals = Annotated[int, Field(strict=True, ge=1, le=20)]
# Not `Name`: an identity provider may call a group `/finance/leads`.
Groups = Annotated[list[Label], Field(max_length=100), AfterValidator(lambda names: sorted(set(names)))]


def describe(error: ValidationError, *, values: bool = True) -> str:
    """The first few faults, each with its place."""
    faults = []
    for fault in error.errors()[:5]:
        text = wording(fault, with_value=values)
        faults.append(f"{place(fault['loc'])!r} {text}" if fault["loc"] else text)
    return "; ".join(faults)


@contextmanager
def checking(subject: str) -> Iterator[None]:
    """Turn a pydantic failure inside the block into an `InvalidInputError` about `subject`."""
    try:
        yield
    except ValidationError as error:
        raise InvalidInputError(storable(f"{subject}: {describe(error)}.")) from None
