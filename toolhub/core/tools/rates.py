"""Rate limits, written as `10/minute`."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

_PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
_RATE = re.compile(rf"\s*([1-9][0-9]{{0,8}})\s*/\s*({'|'.join(_PERIODS)})s?\s*", re.IGNORECASE)


class Rate(NamedTuple):
    calls: int
    period: str

    @classmethod
    def parse(cls, text: str) -> "Rate":
        match = _RATE.fullmatch(text)
        if not match:
            raise ValueError("must look like '10/minute', with second, minute, hour or day")
        return cls(int(match[1]), match[2].lower())

    @property
    def seconds(self) -> int:
        return _PERIODS[self.period]

    def __str__(self) -> str:
        return f"{self.calls}/{self.period}"


RateText = Annotated[str, AfterValidator(lambda text: str(Rate.parse(text)))]
