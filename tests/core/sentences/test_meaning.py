"""The CEL of a sentence, run by the real evaluator, against a plain reading of the sentence's words.

The reading shares no code with the writer. It answers True, False, or None for "cannot tell".
"""

import re
from collections import Counter
from random import Random

from tests.support import sentences
from toolhub.core import expressions
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.subjects import Items
from toolhub.core.sentences.writing import as_cel
from toolhub.core.text.paths import within

SEED = 16


def lower(text):
    return re.sub("[A-Z]", lambda letter: letter[0].lower(), text)


def inside(path, folder):
    try:
        return within(path, folder)
    except ValueError:
        return None


def no(answer):
    return None if answer is None else not answer


def same(one, other):
    return kind(one) == kind(other) and one == other


# By their words: the kind of value that each needs, and what it says of one. `v` is the clause's values.
SAYS = {
    "is above": ("number", lambda x, v: x > v[0]),
    "is at least": ("number", lambda x, v: x >= v[0]),
    "is below": ("number", lambda x, v: x < v[0]),
    "is at most": ("number", lambda x, v: x <= v[0]),
    "is between": ("number", lambda x, v: v[0] <= x <= v[1]),
    "is": ("alike", lambda x, v: same(x, v[0])),
    "is not": ("alike", lambda x, v: not same(x, v[0])),
    "is one of": ("alike", lambda x, v: any(same(x, each) for each in v)),
    "is none of": ("alike", lambda x, v: not any(same(x, each) for each in v)),
    "contains": ("str", lambda x, v: v[0] in x),
    "contains, in any case,": ("str", lambda x, v: lower(v[0]) in lower(x)),
    "does not contain": ("str", lambda x, v: v[0] not in x),
    "starts with": ("str", lambda x, v: x.startswith(v[0])),
    "does not start with": ("str", lambda x, v: not x.startswith(v[0])),
    "ends with": ("str", lambda x, v: x.endswith(v[0])),
    "does not end with": ("str", lambda x, v: not x.endswith(v[0])),
    "is inside the folder": ("str", lambda x, v: inside(x, v[0])),
    "is outside the folder": ("str", lambda x, v: no(inside(x, v[0]))),
    "is true": ("bool", lambda x, v: x),
    "is false": ("bool", lambda x, v: not x),
    "has no other fields than": ("dict", lambda x, v: set(x) <= set(v)),
    "has the fields": ("dict", lambda x, v: set(x) >= set(v)),
    "has no null in": ("dict", lambda x, v: all(x.get(name, 0) is not None for name in v)),
    "has no empty list in": ("dict", lambda x, v: all(x.get(name) != [] for name in v)),
    "has no null items": ("list", lambda x, v: None not in x),
    "is given": ("any", lambda x, v: True),
    "is missing": ("any", lambda x, v: False),
    "include": ("list", lambda x, v: v[0] in x),
    "do not include": ("list", lambda x, v: v[0] not in x),
    "include one of": ("list", lambda x, v: bool(set(x) & set(v))),
    "include none of": ("list", lambda x, v: not set(x) & set(v)),
    "the caller used a tool tagged": ("list", lambda x, v: any(v[0] in each["tags"] for each in x)),
    "the caller used no tool tagged": ("list", lambda x, v: all(v[0] not in each["tags"] for each in x)),
    "the caller used one of": ("list", lambda x, v: any(each["tool"] in v for each in x)),
    "the caller used none of": ("list", lambda x, v: all(each["tool"] not in v for each in x)),
    "the caller used a tool whose access is": ("list", lambda x, v: v[0] in [e["access"] for e in x]),
    "the caller used no tool whose access is": ("list", lambda x, v: v[0] not in [e["access"] for e in x]),
}


def kind(value):
    return "number" if type(value) in (int, float) else type(value).__name__


def joined(join, answers):
    """One answer that settles it is enough, though others cannot be told."""
    answers, settles = list(answers), join == "any"
    return settles if settles in answers else None if None in answers else not settles


def of_a_value(clause, value):
    needs, says = SAYS[clause.operator.words]
    kinds = {"alike": map(kind, clause.values), "any": [kind(value)]}.get(needs, [needs])
    return says(value, clause.values) if kind(value) in kinds else None


def of_an_argument(clause, value, path):
    if value is None:
        is_past_every_list = not any(isinstance(step, Items) for step in path)
        return clause.or_missing or (clause.operator.words == "is missing" and is_past_every_list)
    if not path:
        return of_a_value(clause, value)
    if isinstance(path[0], str):
        return of_an_argument(clause, value.get(path[0]), path[1:]) if isinstance(value, dict) else None
    if not isinstance(value, list):
        return None
    answers = [of_an_argument(clause, item, path[1:]) for item in value]
    return joined("any" if path[0] is Items.ANY else "all", answers) if value else clause.or_missing


def of_an_attribute(clause, value):
    words = clause.operator.words
    if value is None:
        return clause.or_missing or words == "is missing"
    if isinstance(value, list):
        has = clause.values and clause.values[0] in value
        return {"contains": has, "does not contain": not has, "is given": True, "is missing": False}.get(
            words
        )
    text = value if isinstance(value, str) else str(value).lower()
    return of_a_value(clause, int(text) if SAYS[words][0] == "number" and text.isdecimal() else text)


def texts_in(value):
    if isinstance(value, dict):
        yield from (name for name in value if re.search(r"[^\w-]", name))
        value = list(value.values())
    if isinstance(value, list):
        yield from (text for item in value for text in texts_in(item))
    elif isinstance(value, str):
        yield value


def of_a_clause(clause, facts):
    root, path = clause.subject.root, clause.subject.path
    if root == "args":
        return of_an_argument(clause, facts["args"], path)
    if root == "custom":
        return of_an_attribute(clause, facts["custom"].get(path[0]))
    if root == "texts":
        return any(of_a_value(clause, text) for text in texts_in(facts["args"]))
    if clause.operator.words in ("is given", "is missing"):
        return bool(facts[root]) == (clause.operator.words == "is given")
    return of_a_value(clause, facts[root])


def test_the_cel_means_what_its_sentence_says_and_reads_back_as_it():
    random, seen = Random(SEED), Counter()
    for _ in range(1_500):
        said = sentences.sentence(random)
        test = as_cel(said)
        assert sentence_of(test) == said, test
        for _ in range(8):
            facts = sentences.facts(random, said)
            answers = [of_a_clause(clause, facts) for clause in said.clauses]
            meant, seen_by_cel = joined(said.join, answers), expressions.to_cel(facts)
            outcome = expressions.evaluate(test, "rule", seen_by_cel)
            assert (outcome if isinstance(outcome, bool) else None) is meant, (test, facts, outcome)
            if meant is None:
                matches = [
                    Rule(each, test=test).matches(seen_by_cel.copy) for each in (Effect.DENY, Effect.ALLOW)
                ]
                assert matches == [True, False]
            seen.update(zip((clause.operator for clause in said.clauses), answers, strict=True))
    assert [(each, answer) for each in Operator for answer in (True, False) if not seen[each, answer]] == []
    assert sum(count for (_, answer), count in seen.items() if answer is None) > 1_000
