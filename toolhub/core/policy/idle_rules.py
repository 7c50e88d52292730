"""Rules that no call can match as things stand, which a person may mistake for guards."""

import re
from collections.abc import Iterator
from datetime import datetime

from toolhub.core import expressions
from toolhub.core.errors import suggestion, unknown_tool
from toolhub.core.policy.callers import Caller, CallerKind, kind_of
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.policy.visible import sees_tool, visible_tools
from toolhub.core.sentences.operators import EQUALITY, FOLDERS, Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Sentence
from toolhub.core.text.paths import is_clear

_TAG_IN_CEL = re.compile(
    rf"""(?P<mark>["'])(?P<tag>[^"'\\]+)(?P=mark)\s+in\s+(?:(?!args\.|custom\.)\w+\.)?tags\b|{expressions.LITERAL}""",
    re.DOTALL,
)
_MORE_NAMES = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if")


def why_idle(rule: Rule, catalog: Catalog, reader: Caller, now: datetime) -> list[str]:
    """A sentence for each cause. None names what is outside the reader's namespaces."""
    causes = []
    if rule.has_expired(now):
        causes.append("It has expired, so it matches no call.")
    entry = catalog.tools.get(rule.tool)
    home = entry.settings.namespace if entry else ""
    if home and not reader.reaches(home):
        return [*causes, f"{rule.tool} is in none of your namespaces, so it matches no call there."]
    if home and rule.namespace not in ("", home):
        causes.append(f"{rule.tool} is in the namespace {home}, not {rule.namespace}, so it matches no call.")
    # A script chooses its own name, so the hub may never have heard of it.
    if rule.caller and not (":" in rule.caller and kind_of(rule.caller) == CallerKind.SCRIPT):
        causes += _about_the_caller(rule.caller, home or rule.namespace, catalog, reader, now)
        causes += _about_owned_keys(rule, catalog)
    causes += _about_tags(rule, catalog, reader)
    return [
        *causes,
        *_about_arguments(rule, entry),
        *_about_values(rule, catalog, reader),
        *_about_fields(rule),
    ]


def _about_tags(rule: Rule, catalog: Catalog, reader: Caller) -> Iterator[str]:
    for tag in _tags_named(rule.test):
        tools = visible_tools(catalog, reader).values()
        if not any(tag in entry.settings.tags for entry in tools):
            nearest = suggestion(tag, {each for entry in tools for each in entry.settings.tags})
            none = "No tool" if reader.reaches(None) else "None of your tools"
            yield f"{none} has the tag {tag!r}, which this rule looks for.{nearest}"


def _tags_named(test: str) -> list[str]:
    if sentence := sentence_of(test):
        about_tags = (
            clause
            for clause in sentence.clauses
            if clause.subject.root == "tags" or clause.operator in (Operator.USED_TAG, Operator.NOT_USED_TAG)
        )
        return list(dict.fromkeys(str(tag) for clause in about_tags for tag in clause.values))
    return list(dict.fromkeys(found["tag"] for found in _TAG_IN_CEL.finditer(test) if found["tag"]))


def _about_arguments(rule: Rule, entry: ToolEntry | None) -> Iterator[str]:
    """A sentence outlives a change of its tool, or of its tool's schema."""
    schema = (entry.declaration or {}).get("parameters", {}) if entry else {}
    declared, sentence = schema.get("properties"), sentence_of(rule.test)
    if not (declared and sentence) or any(schema.get(word) for word in _MORE_NAMES):
        return
    paths = (clause.subject.path for clause in sentence.clauses if clause.subject.root == "args")
    for name in dict.fromkeys(str(path[0]) for path in paths if path):
        if name not in declared:
            yield f"{rule.tool} declares no argument named {name!r}.{suggestion(name, declared)}"


def _about_values(rule: Rule, catalog: Catalog, reader: Caller) -> Iterator[str]:
    for clause in (sentence_of(rule.test) or Sentence()).clauses:
        if clause.operator in FOLDERS and not is_clear(folder := str(clause.values[0])):
            yield (
                f"Paths cannot be compared with the folder {folder!r}, so that clause always denies or asks, "
                "and never allows. Write the folder in full, like /srv/shared."
            )
        names_tools = clause.operator in (Operator.USED_TOOL, Operator.NOT_USED_TOOL)
        if names_tools or (clause.subject.root == "tool" and clause.operator in EQUALITY):
            for name in map(str, clause.values):
                if not sees_tool(catalog, reader, name):
                    yield unknown_tool(name, visible_tools(catalog, reader)).message


def _about_fields(rule: Rule) -> Iterator[str]:
    for name in rule.fields:
        if "." in name.strip("."):
            yield (
                f"Only a field whose own name is {name!r} is hidden. "
                f"For one inside another, give {name.strip('.').rpartition('.')[2]!r}."
            )


def _about_owned_keys(rule: Rule, catalog: Catalog) -> Iterator[str]:
    if rule.effect == Effect.ALLOW:
        return
    people = [
        each for each in catalog.callers_by_handle.get(rule.caller, ()) if each.kind == CallerKind.PERSON
    ]
    for person in people:
        if any(key.owner_id == person.id and rule.caller not in key.handles for key in catalog.keys.values()):
            yield (
                f"It does not cover the keys and connected clients of {person.name}. "
                f"To cover those too, leave the caller empty and test that the user is {person.name!r}."
            )


def _about_the_caller(
    handle: str, namespace: str, catalog: Catalog, reader: Caller, now: datetime
) -> list[str]:
    fitting = catalog.callers_by_handle.get(handle, ())
    active = [caller for caller in fitting if caller.role and not caller.has_expired(now)]
    if not active:
        names = [caller.name for caller in (*catalog.keys.values(), *catalog.people.values()) if caller.role]
        hint = suggestion(handle, set(names) - {handle}) if reader.reaches(None) else ""
        return [
            f"No active key or person is called {handle!r}, so only a script of that name can match.{hint}"
        ]
    if namespace and not any(caller.reaches(namespace) for caller in active):
        return [f"{active[0].name} cannot reach the namespace {namespace}, so it matches no call."]
    return []
