"""A key that has an owner never has more rights than that person."""

from dataclasses import replace

from toolhub.core.policy.callers import Caller, Permission, Role


def owned(key: Caller, owner: Caller | None, *, suspended: bool = False) -> Caller:
    """The key with only the rights that both have. `owner` is None once they are gone."""
    name = owner.name if owner else key.owner
    if owner is None or owner.role is None:
        state = "has been removed" if owner is None else "is suspended" if suspended else "has no role"
        note = f"The key {key.name!r} does not work, because its owner {name!r} {state}."
        return replace(key, owner=name, role=None, namespaces=frozenset(), stopped=True, owner_note=note)
    role = _shared_role(key, owner)
    namespaces = shared_namespaces(key.namespaces, owner.namespaces)
    notes = []
    if role is None:
        notes.append(
            f"The key {key.name!r} may do nothing: it has the role {key.role}, and its owner {name!r} "
            f"has the role {owner.role}, which may not {_purpose(key)}."
        )
    elif role != key.role:
        notes.append(
            f"The key {key.name!r} acts as {role}, not {key.role}, "
            f"because its owner {name!r} has the role {owner.role}."
        )
    if role and namespaces is not None and namespaces != key.namespaces:
        # Not their names, since Why? gives this note to readers in other namespaces.
        reach = "only its owner's namespaces" if namespaces else "no namespace"
        notes.append(
            f"The key {key.name!r} reaches {reach}, because its owner {name!r} is limited to some namespaces."
        )
    return replace(key, owner=name, role=role, namespaces=namespaces, owner_note=" ".join(notes))


def loses_rights(before: Caller, after: Caller) -> bool:
    kept = _shared_role(before, after), shared_namespaces(before.namespaces, after.namespaces)
    return before.role is not None and kept != (before.role, before.namespaces)


def _shared_role(key: Caller, owner: Caller) -> Role | None:
    both = {each for each in Permission if key.may(each) and owner.may(each)}
    return next((role for role in Role if set(filter(role.may, Permission)) == both), None)


def shared_namespaces(first: frozenset[str] | None, second: frozenset[str] | None) -> frozenset[str] | None:
    """None is every namespace."""
    if first is None or second is None:
        return second if first is None else first
    return first & second


def _purpose(key: Caller) -> Permission:
    return next(filter(key.may, Permission))
