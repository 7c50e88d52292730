import pytest

from toolhub.core.text.paths import within


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("/srv/a", "/srv/", True),
        ("/srv", "/srv", True),
        ("//srv/./b/../a", "/srv", True),
        ("/../srv/a", "/srv", True),
        ("/etc", "/", True),
        ("a/..b", ".", True),
        ("../a/b", "../a", True),
        ("/srv/../etc", "/srv", False),
        ("/srv-old/a", "/srv", False),
        ("src/../.env", "src", False),
    ],
)
def test_dots_are_resolved_and_whole_names_compared(path, folder, expected):
    assert within(path, folder) is expected


@pytest.mark.parametrize(
    "path", ["/srv/a", "a/../../b", "~/a", "", "C:/a", "file:///a", "a\\..\\..", "..\ufffd"]
)
def test_a_path_that_may_lie_anywhere_is_an_error(path):
    with pytest.raises(ValueError, match="path"):
        within(path, ".")
