import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhub.core.secrets.masking import MASK, holds_mask, mask, unmask
from toolhub.core.secrets.scrubbing import Secrets

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["open sesame", "say open sesame", "a"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["token", "n", "open sesame", "name", "value"]), inner, max_size=3)
    ),
)


def shown(value):
    found = []
    masked = mask(value, (), found)
    return Secrets(found).scrub(masked)


@pytest.mark.parametrize(
    "name", ["password", "Authorization", "X-Api-Key", "accessToken", "client_secret", "pin"]
)
def test_a_secret_is_masked_at_any_depth(name):
    assert mask({"a": [{"b": {name: {"c": 1}}}]}, ["pin"]) == {"a": [{"b": {name: MASK}}]}


def test_a_header_given_as_a_pair_is_masked():
    headers = [{"name": "Authorization", "value": "Bearer abc"}, {"name": "Accept", "value": "text/plain"}]
    assert [each["value"] for each in mask(headers)] == [MASK, "text/plain"]


def test_counts_cursors_and_flags_are_no_secrets():
    plain = {"max_tokens": 5, "next_page_token": "abc", "rotate_token": True, "password": None, "key": "k"}
    assert mask(plain) == plain


@pytest.mark.parametrize("quoted", [str, repr, json.dumps, quote, lambda text: urlencode({"p": text})])
def test_a_secret_is_scrubbed_however_it_is_quoted(quoted):
    secret = 'sésame "ouvre"\\/toi'
    assert "ouvre" not in Secrets([secret]).scrub(f"It said {quoted(secret)}.")


@pytest.mark.parametrize(
    ("secrets", "said", "kept"),
    [
        (["Bearer abc123"], "bad key abc123", f"bad key {MASK}"),
        ([12], "12 of 3120", f"{MASK} of 3120"),
        ([4711], [4711, 47], [MASK, 47]),
        (["#1"], "pin#1.", f"pin{MASK}."),
        (["hidden", "open sesame"], "open sesame", MASK),
        (["abcdefgh", "efghijkl"], "abcdefghijkl!", f"{MASK}!"),
        (["name", "password"], {"name": "name", "password": MASK}, {"name": MASK, "password": MASK}),
        (["first one", "second one"], {"first one": 1, "second one": 2}, {MASK: 1, f"{MASK} (2)": 2}),
    ],
)
def test_scrubbing_takes_the_secret_and_leaves_the_rest(secrets, said, kept):
    assert Secrets(secrets).scrub(said) == kept


def test_each_of_thousands_of_secrets_is_scrubbed():
    secrets = [f"secret-{number}-x" for number in range(3000)]
    assert set(Secrets(secrets).scrub(" ".join(secrets)).split()) == {MASK}


def test_a_text_that_would_be_too_costly_to_search_is_hidden_whole():
    secrets = Secrets(["a" * length + "b" for length in range(8, 200)])
    assert secrets.scrub(["a" * 15_000, "plain " * 1000]) == [MASK, "plain " * 1000]


@given(values)
def test_an_untouched_value_comes_back_whole(value):
    assert json.dumps(unmask(shown(value), shown(value), value)) == json.dumps(value)


def test_a_secret_follows_its_item_when_a_list_is_edited():
    people = [{"user": name, "password": f"{name}'s own"} for name in ("a", "b", "c")]
    a, b, c = card = shown(people)
    assert unmask([c, b, a], card, people) == people[::-1]
    assert unmask([b, c], card, people) == people[1:]
    assert unmask([a | {"user": "z"}, b, c], card, people)[0] == {"user": "z", "password": "a's own"}
    assert holds_mask(unmask([b | {"user": "z"}, c], card, people))
