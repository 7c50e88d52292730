"""Which CEL reopens as a sentence, and how it reads."""

import pytest

from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.secrets.erased import depends_on_erased
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Clause, Sentence
from toolhub.core.sentences.subjects import Items, argument
from toolhub.core.sentences.words import in_words
from toolhub.core.sentences.writing import as_cel

# Stored rules hold these very texts, so they must go on reading.
STORED = {
    "has(args.amount) && args.amount != null && args.amount > 1000": "amount is above 1,000",
    "!has(args.to) || args.to == null || "
    '(type(args.to) == string ? args.to in ["a", "b"] : bool("no text"))': (
        'to is one of "a", "b" (or is missing)'
    ),
    '("a b" in args) && args["a b"] != null && args["a b"] != [] && (type(args["a b"]) == list ? args["a b"]'
    ".all(item, item != null && has(item.n) && item.n != null && "
    'item.n >= 1 && item.n <= 2.5) : bool("no list"))': ('n of every item of "a b" is between 1 and 2.5'),
    'access != "read" && earlier.exists(e, "untrusted" in e.tags)': (
        'the tool\'s access is not "read" and earlier in this run the caller used a tool tagged "untrusted"'
    ),
    'user == "" || !("support" in groups)': (
        'the user is missing or the user\'s groups do not include "support"'
    ),
    'args.all(name, name in ["a"])': 'the call has no other arguments than "a"',
    # The older form of conditions wrote these.
    'mode in ["a", "b"]': 'the mode is one of "a", "b"',
    '"level" in custom && double(string(custom["level"])) > 3.0': "the key's attribute level is above 3",
    '"t" in custom && (type(custom["t"]) == list ? custom["t"].exists(each, string(each) == "hr") : '
    'string(custom["t"]).contains("hr"))': 'the key\'s attribute t contains "hr"',
}


@pytest.mark.parametrize(("test", "words"), STORED.items())
def test_what_a_form_wrote_reads_as_words(test, words):
    assert str(Rule(Effect.ASK, tool="pay", test=test)) == f"ask pay when {words}"


@pytest.mark.parametrize(
    "test",
    [
        "has(args.amount) && args.amount > 100",
        "has(args.a) && args.b != null && args.b > 1",
        "has(args.a) && args.a != null && args.a > 1 || true",
        'user == "a" && mode == "b" || mode == "c"',
        "user == 'a'",
        '(user == "a")',
        'user == "a" // or so',
        'user == "\\ud800"',
        "has(args.a) && args.a != null && args.a > 1e999",
        "true",
        '"' * 4001,
        "(" * 4000,
    ],
)
def test_any_other_cel_stays_as_it_is(test):
    assert (sentence_of(test), in_words(test)) == (None, test)


@pytest.mark.parametrize(
    ("clause", "is_unknown"),
    [
        (Clause(argument("login", "tries"), Operator.ABOVE, (1,)), False),
        (Clause(argument("login", "a b"), Operator.IS, ("x",), or_missing=True), False),
        (Clause(argument("login", "password"), Operator.GIVEN), False),
        (Clause(argument("hosts", Items.EVERY), Operator.IS, ("x",)), False),
        (Clause(argument(), Operator.ONLY_FIELDS, ("login", "hosts")), False),
        (Clause(argument(), Operator.NO_NULL_IN, ("login",)), False),
        (Clause(argument("login"), Operator.HAS_FIELDS, ("tries",)), False),
        (Clause(argument("login", "password"), Operator.IS, ("x",)), True),
        (Clause(argument("login", "password", "old"), Operator.MISSING), True),
        (Clause(argument("login", "password"), Operator.ONLY_FIELDS, ("old",)), True),
    ],
)
def test_guards_leave_what_if_its_answer_beside_an_erased_secret(clause, is_unknown):
    facts = {"args": {"login": {"tries": 2, "a b": "x", "password": "[hidden]"}, "hosts": ["x"]}}
    assert depends_on_erased(as_cel(Sentence((clause,))), "rule", facts) is is_unknown
