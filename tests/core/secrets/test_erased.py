import pytest

from toolhub.core.secrets.erased import depends_on_erased
from toolhub.core.secrets.masking import MASK

FACTS = {
    "args": {
        "n": 1,
        "pin": MASK,
        "url": f"/pay?pin={MASK}",
        "rows": [{"pin": MASK}],
        "to": {"name": "a", "pin": MASK},
    },
    "custom": {"token": MASK},
    "input": MASK,
    "mode": "",
}


@pytest.mark.parametrize(
    "test",
    [
        'args.pin == "1"',
        "args['pin'] != 'x'",
        'args["p" + "in"] == "1"',
        'args . pin == "1"',
        '(args).pin == "1"',
        '.args.pin == "1"',
        "size(args.pin) > 3",
        'args.url.endsWith("1")',
        'args.rows.exists(row, row.pin == "1")',
        'args.exists(name, args[name] == "1")',
        "has(args.pin.digits)",
        'args.n == 1 && custom.token == "1"',
        'input.contains("x")',
        'mode == "\\"" || args.pin == "1"',
        'mode == r"\\" || args.pin == "1"',
        "// it's\nargs.pin == '1'",
    ],
)
def test_a_test_that_reads_an_erased_value_depends_on_it(test):
    assert depends_on_erased(test, "rule", FACTS)


@pytest.mark.parametrize(
    "test",
    [
        "",
        "args.n > 0",
        "args.missing > 0",
        "has(args.pin)",
        'args.to.name.startsWith("a")',
        'args["to"]["name"] == "a"',
        'mode == "args.pin"',
        'args.n == 2 && args.pin == "1"',
        'args.pin == "1" || args.n == 1',
        'args.n == 1 ? true : args.pin == "1"',
    ],
)
def test_a_test_that_is_settled_without_it_does_not(test):
    assert not depends_on_erased(test, "rule", FACTS)
