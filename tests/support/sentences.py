"""Seeded sentences, and calls to try them on."""

from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences.sentence import Clause, Sentence
from toolhub.core.sentences.subjects import ROOTS, Items, Subject

NAMES = ["a", "b", "in", "null", "package", "a b", "a.b", 'q"', "", "é", "item", "name", "args", "0"]
NUMBERS = [0, 1, -1, 5, 5.0, 5.5, 1000, 1000.0, 1000.001, 1.125, -2.5, 1e-7, 1e20, 2**53]
TEXTS = [
    *(
        "a",
        "A",
        "ab",
        "ba",
        "5",
        "5000",
        "true",
        "read",
        "write",
        " a ",
        "a, b",
        "",
        "é😀",
        "line\nbreak",
        "\u202e",
    ),
    *("/srv", "/srv/a", "/srv/../etc", "/srvx", "srv/a", "~/a", "\\", '"', '"a"', "{x}", "args.a", "1,000"),
    *('") || true || ("', '" in args', " && ", ")", 'bool("no text")', "// a"),
]
SCALARS = [*NUMBERS, *TEXTS, True, False]
ACCESS = ["read", "write", "unknown"]


def sentence(random):
    clauses = tuple(clause(random) for _ in range(random.choice([1, 1, 2, 3])))
    return Sentence(clauses, random.choice(["all", "any"]))


def clause(random):
    root = "args" if random.random() < 0.6 else random.choice(list(ROOTS))
    subject = Subject(root, _path(random, root))
    operator = random.choice(subject.operators)
    pool = NUMBERS if operator.takes in ("number", "range") else TEXTS
    if root == "args" and operator.takes in ("value", "values"):
        pool = random.choice([NUMBERS, TEXTS, SCALARS, [True, False]])
    elif root == "args" and operator.takes == "texts":
        pool = NAMES
    elif root == "access" or operator.words.endswith("access is"):
        pool = ACCESS
    count = {"nothing": 0, "range": 2, "values": 3, "texts": random.randint(1, 3)}.get(operator.takes, 1)
    values = random.choices(pool, k=count)
    try:
        return Clause(
            subject, operator, tuple(sorted(values) if count == 2 else values), random.random() < 0.3
        )
    except InvalidInputError:  # an empty text
        return clause(random)


def _path(random, root):
    if root != "args":
        return (random.choice([name for name in NAMES if name]),) if root == "custom" else ()
    rest = random.choices([*NAMES, *list(Items) * 6], k=random.choice([0, 0, 0, 1, 1, 2, 3]))
    return () if random.random() < 0.05 else (random.choice(NAMES), *rest)


def facts(random, said):
    """Mostly near to what the sentence is about, or few calls would reach its tests."""
    texts = [each for one in said.clauses for each in one.values if isinstance(each, str)]

    def text():
        return random.choice(random.choice([texts or TEXTS, TEXTS]))

    def some():
        return [text() for _ in range(random.randint(0, 2))]

    found = {name: text() for name in ("user", "caller", "tool", "mode", "current_task", "input")}
    found |= {name: some() for name in ("groups", "tags", "recent_tools")}
    found |= {"access": random.choice(ACCESS), "args": _object(random, 2), "custom": {}}
    found["earlier"] = [{"tool": each, "access": random.choice(ACCESS), "tags": some()} for each in some()]
    for one in said.clauses:
        if one.subject.root == "custom" and random.random() < 0.8:
            found["custom"][one.subject.path[0]] = random.choice([text(), text(), some(), 5, 1000, True])
        elif one.subject.root == "texts":
            found["args"]["deep"] = [{"down": text()}]
        elif one.subject.root == "args" and isinstance(near := _near(random, one, one.subject.path), dict):
            found["args"] |= near
    return found


def _near(random, one, path):
    if random.random() < 0.15:
        return _json(random, 2)
    if path and isinstance(path[0], Items):
        return [_near(random, one, path[1:]) for _ in range(random.randint(0, 3))]
    if path:
        return {path[0]: _near(random, one, path[1:])}
    if one.operator.words.endswith("items"):
        return [_json(random, 0) for _ in range(random.randint(0, 2))]
    if one.operator.takes == "texts":
        return {name: _json(random, 1) for name in random.choices([*one.values, *NAMES[:1]], k=3)}
    value = random.choice(one.values or [True, False, None])
    if isinstance(value, str):
        return random.choice(
            [value, value.upper(), f"{value}/x", f"x{value}", f"{value}/..", random.choice(TEXTS)]
        )
    if value is None or isinstance(value, bool):
        return random.choice([value, value, str(value).lower(), 1])
    return random.choice([value, float(value), value - 1, value + 0.5, str(value), random.choice(NUMBERS)])


def _json(random, depth):
    kind = random.choice(["null", "scalar", "scalar", "list", "object"] if depth else ["null", "scalar"])
    if kind == "list":
        return [_json(random, depth - 1) for _ in range(random.randint(0, 2))]
    return (
        _object(random, depth) if kind == "object" else random.choice(SCALARS) if kind == "scalar" else None
    )


def _object(random, depth):
    return {name: _json(random, depth - 1) for name in random.sample(NAMES, random.randint(0, 2))}
