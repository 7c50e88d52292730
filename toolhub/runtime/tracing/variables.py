"""What the standard OTEL_ variables ask for, read without importing OpenTelemetry."""

import os

from toolhub.core.errors import SetupFailedError

_EXPORTERS = {"otlp", "console"}
_PROTOCOL = "http/protobuf"


def forbid_tracing() -> bool:
    return _value("OTEL_SDK_DISABLED").lower() == "true" or "none" in _named_exporters()


def exporters() -> set[str]:
    """An endpoint alone means OTLP."""
    return _named_exporters() or ({"otlp"} if _otlp_variable("ENDPOINT") else set())


def check_exporters() -> None:
    if unknown := exporters() - _EXPORTERS:
        raise SetupFailedError(f"OTEL_TRACES_EXPORTER has {min(unknown)!r}. Use otlp, console or none.")


def otlp_endpoint() -> str:
    """There is no default: whatever listens on the SDK's own, localhost:4318, may be anybody's."""
    if (name := _otlp_variable("PROTOCOL")) and _value(name).lower() != _PROTOCOL:
        raise SetupFailedError(
            f"{name} is {_value(name)!r}, but Toolhub sends only {_PROTOCOL}. "
            "Set it to that, with the collector's HTTP port, which is usually 4318."
        )
    if not (name := _otlp_variable("ENDPOINT")):
        raise SetupFailedError("OTEL_TRACES_EXPORTER asks for otlp, so set OTEL_EXPORTER_OTLP_ENDPOINT too.")
    if not (address := _value(name)).lower().startswith(("http://", "https://")):
        raise SetupFailedError(f"{name} must start with http:// or https://.")
    return address if "_TRACES_" in name else f"{address.removesuffix('/')}/v1/traces"


def _named_exporters() -> set[str]:
    return {name.strip() for name in _value("OTEL_TRACES_EXPORTER").lower().split(",")} - {""}


def _otlp_variable(setting: str) -> str | None:
    """The name of the one that counts: that for traces, or else that for all signals."""
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{setting}", f"OTEL_EXPORTER_OTLP_{setting}")
    return next(filter(_value, names), None)


def _value(name: str) -> str:
    return os.environ.get(name, "").strip()
