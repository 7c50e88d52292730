"""What changes in a catalog with no event to say so."""

from datetime import datetime

from toolhub.core.policy.catalog import Catalog


def timers_ended(catalog: Catalog, now: datetime) -> int:
    """Of switches, rules and breakers. While this count stands, the catalog reads the same."""
    switches = [entry.switch for entry in catalog.tools.values()]
    switches += (*catalog.namespaces.values(), *catalog.providers.values())
    return (
        sum(switch.until <= now for switch in switches if switch.until)
        + sum(rule.has_expired(now) for rule in catalog.rules)
        + sum(circuit.at(now.timestamp()) is not circuit for circuit in catalog.tripped.values())
    )
