"""On seeded histories, a suggested `allow` passes nothing but what its caller was always allowed."""

import json
import random
from copy import deepcopy

import pytest

from toolhub.core import expressions
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Sentence
from toolhub.core.sentences.writing import as_cel
from toolhub.core.suggestions.bounds import bounds_of
from toolhub.runtime.calls.request import CallRequest

ABSENT = object()
STRANGE = [ABSENT, None, [], {}, True, False, 0, -1, 1e9, 2.5, "", "5", "stranger", ["stranger"], {"new": 1}]


def maker(chance, depth=0):
    """A function that makes values of one random shape."""
    kind = (
        chance.choice(["number", "text", "flag", "mixed", *["object", "list"] * (depth < 3)])
        if depth
        else "object"
    )
    if kind == "object":
        names = chance.sample(["a", "b", "in", "x y", 'q"'], chance.randint(1, 2 if depth else 3))
        fields = {
            name: (maker(chance, depth + 1), chance.choice([[], [], [ABSENT], [None]])) for name in names
        }

        def make():
            made = {name: chance.choice([value(), value(), *gaps]) for name, (value, gaps) in fields.items()}
            return {name: value for name, value in made.items() if value is not ABSENT}

        return make
    if kind == "list":
        item, least = maker(chance, depth + 1), chance.randint(0, 1)
        return lambda: [item() for _ in range(chance.randint(least, 2))]
    pools = {
        "number": [3, 4.5, 20, 70],
        "text": ["ann", "b\\ob", "é\n"],
        "flag": [True],
        "mixed": [1, True, "1"],
    }
    return lambda: chance.choice(pools[kind])


def places(value, path=()):
    yield path
    steps = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in steps:
        yield from places(item, (*path, step))


def altered(chance, arguments):
    holder = changed = deepcopy(arguments)
    *above, last = chance.choice([*places(arguments), ("new",)][1:])
    for step in above:
        holder = holder[step]
    holder[last] = chance.choice(STRANGE)
    if holder[last] is ABSENT:
        del holder[last]
    return changed


def is_within(value, seen):
    """Written without the sentences, as a second opinion."""
    if isinstance(value, dict):
        objects = [each for each in seen if isinstance(each, dict)]
        names = set(value).union(*objects)
        return bool(objects) and all(
            is_within(value.get(name, ABSENT), [each.get(name, ABSENT) for each in objects]) for name in names
        )
    if isinstance(value, list):
        lists = [each for each in seen if isinstance(each, list)]
        items = [item for each in lists for item in each]
        return all(is_within(item, items) for item in value) if value else [] in lists
    if type(value) in (int, float):
        numbers = [each for each in seen if type(each) in (int, float)]
        return bool(numbers) and min(numbers) <= value <= max(numbers)
    return any(type(each) is type(value) and each == value for each in seen)


def test_the_bounds_pass_every_call_seen_and_no_value_beyond_them():
    tried = 0
    for seed in range(120):
        chance = random.Random(seed)
        make = maker(chance)
        seen = [make() for _ in range(20)]
        bounds = bounds_of(seen)
        if not bounds or len(test := as_cel(sentence := Sentence(tuple(bounds.clauses)))) > 4000:
            continue
        tried += 1
        assert sentence_of(test) == sentence
        for arguments in [*seen[:5], *(altered(chance, each) for each in seen * 2)]:
            passes = expressions.evaluate(test, "rule", {"args": arguments}) is True
            was_seen = json.dumps(arguments) in map(json.dumps, seen)
            assert was_seen <= passes <= is_within(arguments, seen), (seed, arguments, test)
    assert tried > 90


@pytest.mark.parametrize("seed", range(3))
def test_no_suggested_allow_passes_a_call_that_was_denied(
    register, key, decide, suggested, rest, call_all, seed
):
    chance = random.Random(seed)
    make, callers = maker(chance), [key("spotless"), key("once-denied"), key("often-denied")]
    register(requires_approval=True)
    history = {
        caller.id: [make() for _ in range(count)] for caller, count in zip(callers, (22, 22, 3), strict=True)
    }
    # What one caller is denied, another is allowed, and the same caller was allowed before.
    denied = [(callers[1], chance.choice(history[callers[1].id]))]
    denied += [(callers[2], each) for each in chance.sample(history[callers[0].id], 3)]
    steps = [(caller, history[caller.id], "approve") for caller in callers]
    steps += [(caller, [arguments], "deny") for caller, arguments in denied]
    for number, (caller, calls, verdict) in enumerate(chance.sample(steps, len(steps))):
        for each in enumerate(calls):
            decide(caller, [each[1]], verdict, idempotency_key=f"{number}-{each[0]}")

    (found,) = suggested("allow")
    assert rest.post("/api/v1/rules", json=found["rule"]).status_code == 201

    seen = history[callers[0].id]
    tries = [*denied, *((callers[1], each) for each in seen[:5]), *((callers[0], each) for each in seen[:5])]
    tries += [(callers[0], altered(chance, each)) for each in seen]
    made = call_all(
        [CallRequest("work", sent, by, idempotency_key=str(n)) for n, (by, sent) in enumerate(tries)]
    )
    ran = [each for each, row in zip(tries, made, strict=True) if row.started_at]
    assert len(ran) >= 5
    assert all(caller is callers[0] and is_within(arguments, seen) for caller, arguments in ran)
