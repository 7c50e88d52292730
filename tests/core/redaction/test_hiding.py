import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn

from toolhub.core.redaction.hiding import hider_for

EVERYTHING = hider_for(("card", "iban", "email", "secret"), ("ssn", "card_holder", "número"))
CARD = "4111111111111111"
RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
HIDDEN = [
    *(CARD, "4111 1111 1111 1111", "4111-1111-1111-1111", "4111.1111.1111.1111", "4111  1111 - 1111\t1111"),
    *("4111\xa01111\u202f1111\u20131111", "4111 1111\n1111 1111", " ".join(CARD), "41 11 11 11 1111 1111"),
    *("3782 822463 10005", "378282246310005", "5555555555554444", "2223003122003222", "3056 930902 5904"),
    "4111      1111      1111      1111",
    *("6011111111111117", "4222222222222", "6205 5000 0000 0000 004", "\uff14" + "\uff11" * 15),
    *("DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "de89-3704-0044-0532-0130-00"),
    *("GB82 WEST 1234 5698 7654 32", "NO 93 8601 1117 947", "FR14 2004 1010 0505 0001 3M02 606"),
    *("ann@example.com", "o'brien+tag@mail.example.co.uk", "josé@bücher.example", "ann%40example.com"),
    *(start + RANDOM for start in ("ghp_", "sk_live_", "sk-proj-", "sk-ant-api03-", "xoxb-", "AIza", "hf_")),
    *("AKIA" + "IOSFODNN7EXAMPLE", "thk_" + "0f" * 24, "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln"),
    "-----BEGIN RSA PRIVATE" + f" KEY-----\n{RANDOM}\n{RANDOM}==\n-----END RSA PRIVATE KEY-----",
]


def hidden(value):
    return EVERYTHING.hidden(value)[0]


@pytest.mark.parametrize("secret", HIDDEN, ids=range(len(HIDDEN)))
def test_a_value_is_hidden_wherever_it_stands_and_nothing_else_is(secret):
    for frame in (
        "{}",
        "It is {}.",
        "(1) '{}', and <{}>",
        "a\n{}\nb",
        "x={}&y=2",
        "卡号{}です",
        "\x1b[1;31m{}\x1b[0m",
    ):
        value, counts = EVERYTHING.hidden(frame.replace("{}", secret))
        assert (value, counts.total()) == (frame.replace("{}", "[hidden]"), frame.count("{}"))
    deep = {"a": [{"b": f"line\n{secret}"}]}
    assert hidden(deep) == {"a": [{"b": "line\n[hidden]"}]}
    assert json.loads(hidden(json.dumps(deep))) == hidden(deep)
    assert json.loads(json.loads(hidden(json.dumps([json.dumps(deep)])))[0]) == hidden(deep)


@pytest.mark.parametrize(
    "text",
    [
        *("4111111111111112", "4111 1111 1111 1112", f"9{CARD}", f"{CARD}0", f"0.{CARD}", f"a{CARD}f"),
        *("1767225600000", "2026-12-31 11:45:33", "+49 30 1234 5678 9012", "DE89370400440532013001"),
        *("lodash@4.17.21", "@ann", "icon@2x.png", "sk-learn-is-a-library-for-you", f"task-{RANDOM}"),
        *("ssn_count: 3", "has_ssn: true", "the ssn is private", '{"ssn": null}', '{"ssn": "[hidden]"}'),
        *('{"label": "ssn: ", "next": 1}', "if ssn == other:", "ssn::new()", "usage: look-up <ssn> <name>"),
        *("61731563-8519-4368-802f-744712459670", "618-204-2506 766-396-2350", "59473602 8835933 76991824"),
        *("65 87 97 72 23 75 11 94 10 8 88 82", "6838\n4111\n1111\n1111\n1111\n3408", "react@18.2.0.tgz"),
        *(
            "git@github.com:shop/shop.git",
            "f(a, ssn, b)\ng(c, d, e)",
            "We keep name, ssn, age\nfor a year, or two",
        ),
    ],
)
def test_what_only_looks_alike_stays(text):
    assert EVERYTHING.hidden(text) == (text, {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("qty 2 4111 1111 1111 1111 12/26 123", "qty 2 [hidden] 12/26 123"),
        ("1234 4111 1111 1111 1111 5555 5555 5555 4444", "1234 [hidden] [hidden]"),
        (f"Cards: {CARD}, {CARD}, {CARD}.0", "Cards: [hidden], [hidden], [hidden]"),
        ("BE68 5390 0754 7034 EUR 20", "[hidden] EUR 20"),
        (f"KeyError('a\\n{CARD}\\nann@example.com')", "KeyError('a\\n[hidden]\\n[hidden]')"),
        (f'{{"a": [{CARD}, "b: {CARD}, c"], "n": 1.10}}', '{"a": ["[hidden]", "b: [hidden], c"], "n": 1.10}'),
        (f'Got {{"card": {CARD}}}', 'Got {"card": "[hidden]"}'),
        ('Got {"SSN" : 12, "cardHolder": {"a": ["}"]}, "b": 1}', None),
        ("No row {'ssn': '1', 'b': 2}", "No row {'ssn': '[hidden]', 'b': 2}"),
        ("{'ssn': date(1990, 1, 2), 'b': ('c', 'd')}", "{'ssn': '[hidden]', 'b': ('c', 'd')}"),
        (f'["ssn: [1", "ssn: \'", -{CARD}]', '["ssn: [hidden]", "ssn: \'[hidden]\'", "[hidden]"]'),
        ('{"columns": ["ssn"], "rows": [["1"]]}', '{"columns": ["ssn"], "rows": [["[hidden]"]]}'),
        (r'"{\"ssn\": \"1\", \"cut sho', r'"{\"ssn\": \"[hidden]\", \"cut sho'),
        (rf'["é\ud83d\n{CARD}"]', r'["é\ud83d\n[hidden]"]'),
        ("Person(ssn='1', b=2) ?ssn=3&c", "Person(ssn='[hidden]', b=2) ?ssn=[hidden]&c"),
        ("Card holder: Ann Lee\nCity: Rome", "Card holder: [hidden]\nCity: Rome"),
        ('{"n\\u00famero": "1"}\n{"ssn": "cut sho', '{"n\\u00famero": "[hidden]"}\n{"ssn": "[hidden]"'),
    ],
)
def test_what_surrounds_a_value_is_kept(text, expected):
    assert hidden(text) == (expected or 'Got {"SSN" : "[hidden]", "cardHolder": "[hidden]", "b": 1}')


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("a: 1\nssn: @\nb: 2", "1 Main St, Rome (Italy)"),
        ("ssn: @\nb: 2", 'x&y;z)w"\\q'),
        ("- ssn: @\n  b: 2", "|\n    one\n\n    two"),
        ("a:\n  ssn: @\n  b: 2", "\n    area: 078\n    rest: 05"),
        ("ssn: @\nb: 2", "\n- one\n- two"),
        ("level=info ssn=@ b=2", "078 05"),
        ("{ssn: @, b: 2}", "078"),
        ("- **SSN:** @\n- **SSN**: @", "078"),
        ('id,"Card holder",n\r\n1,@,a\r\n"2\n",@,b\r\n', '"Lee, ""Ann"""'),
        ("Found:\nssn\tid\n@\t1\n\nThat is all.", "078"),
        ("See\n| id | ssn |\n|---|---|\n| 1 | @ |\n| 2 | @ |\nEnd", "078 \\| 05"),
        (" id | ssn\n----+----\n  1 | @\n(1 row)", "078"),
        ('<p><a:ssn kind="us">@</a:ssn><b>1</b></p>', "<area>078</area>"),
    ],
)
def test_a_field_is_hidden_whole_in_yaml_logs_tables_and_xml(frame, value):
    text, expected = frame.replace("@", value), frame.replace("@", "[hidden]")
    assert hidden(text) == expected
    assert json.loads(hidden(json.dumps({"text": text}))) == {"text": expected}
    assert EVERYTHING.hidden(expected) == (expected, {})


def test_numbers_keys_fields_and_columns_are_hidden_and_the_original_is_not_touched():
    def value():
        table = {"columns": ["id", "SSN"], "rows": [[1, "a"], [2, None]]}
        people = {"a@example.com": {"Card-Holder": {"first": "Ann"}}, "b@example.com": {"ssn": False}}
        return [int(CARD), float(CARD), 10**15, True, None, people, table]

    original = value()
    result, counts = EVERYTHING.hidden(original)
    people = {"[hidden]": {"Card-Holder": "[hidden]"}, "[hidden] 2": {"ssn": "[hidden]"}}
    table = {"columns": ["id", "SSN"], "rows": [[1, "[hidden]"], [2, None]]}
    assert result == ["[hidden]", "[hidden]", 10**15, True, None, people, table]
    assert counts == {
        ("hide", "card"): 2,
        ("hide", "email"): 2,
        ("fields", "ssn"): 2,
        ("fields", "card_holder"): 1,
    }
    assert original == value()


def test_mcp_blocks_keep_their_own_keys_and_their_bytes():
    def result(text):
        blocks = [
            {"type": "text", "text": text},
            {"type": "image", "data": CARD, "mimeType": "image/png"},
            {"type": "resource", "resource": {"uri": "shop://a", "text": text}},
        ]
        return {
            "content": blocks,
            "isError": False,
            "structuredContent": {"text": text},
            "_meta": {"a": text},
        }

    assert hider_for(("card",), ("text", "type")).hidden_in_blocks(result(CARD))[0] == result("[hidden]")


@pytest.mark.parametrize("secret", ["4111 1111 1111 1111", "ann@example.com", "ghp_" + "a" * 20_000], ids=len)
def test_a_long_text_has_no_seams(secret):
    for start in range(65_536 - 20, 65_536 + 2, 3):
        assert hidden(f"{'.' * start} {secret} {secret}")[start:] == " [hidden] [hidden]"


cards = st.from_regex(r"4[0-9]{14}", fullmatch=True).map(lambda start: start + luhn.calc_check_digit(start))
leaves = st.one_of(
    st.none(),
    st.integers(),
    cards,
    cards.map(int),
    st.lists(st.sampled_from([*"\"'\\\n\0 :,[]{}é", "ssn", "ssn: ", " ann@example.com ", f" {CARD} "])).map(
        "".join
    ),
)
names = st.sampled_from(["a", "ssn", 'b"', "ann@example.com"])
values = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(names, inner), max_leaves=8)


@settings(max_examples=150)
@given(values, st.booleans(), st.sampled_from([None, 2]))
def test_json_in_a_text_stays_json_and_holds_nothing_more_to_hide(value, ascii_only, indent):
    text = hidden(json.dumps({"value": value}, ensure_ascii=ascii_only, indent=indent))
    assert not hider_for(("card", "email"), ()).hidden(json.loads(text))[1]
    assert CARD not in text
