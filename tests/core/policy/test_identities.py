import pytest
from django.contrib.auth.models import User
from hypothesis import given
from hypothesis import strategies as st

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.identities import identity_of


def identity(claim="groups", **claims):
    return identity_of("https://login.example.com", {"sub": "auth0|42"} | claims, claim)


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "ann", "email": "a@example.com"}, "ann"),
        ({"preferred_username": " / ", "email": "a+b@example.com", "name": "Ann"}, "a+b@example.com"),
        ({"email": "boss@example.com", "email_verified": False, "name": "Zoë  d'Arc"}, "Zoë-dArc"),
        ({"preferred_username": "CORP\\ann"}, "CORP-ann"),
        ({"preferred_username": "..", "name": 7}, "auth0-42"),
        ({"name": "山田 太郎"}, "山田-太郎"),
    ],
)
def test_the_name_is_the_first_claim_that_makes_one(claims, name):
    assert identity(**claims).name == name


@given(st.text(max_size=400))
def test_any_text_makes_a_name_that_a_local_person_could_have(text):
    name = identity(preferred_username=text).name
    User._meta.get_field("username").clean(name, None)
    assert User.normalize_username(name) == name


@pytest.mark.parametrize(
    ("value", "groups"),
    [
        ("Finance, Europe", ["Finance, Europe"]),
        (["/a/b", "B", "/a/b", 7], ["/a/b", "7", "B"]),
        (["admins ", "nul\0", "", "x" * 201, "\ud800", "staff"], ["staff"]),
    ],
)
def test_groups_are_taken_exactly_or_not_at_all(value, groups):
    assert identity(groups=value).groups == groups


def test_a_claim_may_be_named_by_an_address():
    claim = "https://example.com/groups"
    assert identity(claim, **{claim: ["staff"]}).groups == ["staff"]


def test_entras_marker_counts_only_in_place_of_the_claim():
    assert "too many groups" in identity(hasgroups=True).fault
    assert identity("roles", roles=["staff"], _claim_names={"groups": "src1"}).fault == ""


@pytest.mark.parametrize("subject", ["", None, "a\0", "x" * 256])
def test_a_subject_that_cannot_be_stored_is_refused(subject):
    with pytest.raises(ForbiddenError, match="'sub'"):
        identity(sub=subject)
