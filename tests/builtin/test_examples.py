import json
import time

import pytest

import toolhub

ISSUE = {"owner": "octo", "repo": ".github", "title": "Broken"}


@pytest.fixture
def create_issue(load, site):
    call = load("github", GITHUB_TOKEN="test-token", GITHUB_API_URL=f"{site.url}/api/v3")
    return lambda **changes: call("github_create_issue", **ISSUE | changes)


def test_files_are_listed_and_deleted(load, workspace, cards):
    call = load("file_ops")
    (workspace / "notes").mkdir()
    (workspace / "notes/a.txt").touch()
    assert call("file_list")["entries"] == [{"name": "notes", "type": "folder"}]
    assert call("file_delete", path="notes")["error"]
    assert call("file_delete", path="notes/a.txt") == {"deleted": "notes/a.txt"}
    assert call("file_list", path="notes")["entries"] == []
    assert "No such file" in call("file_list", path="gone")["error"]
    assert cards == ["file_delete"] * 2


def test_file_ops_stays_in_the_workspace(load, workspace, tmp_path, cards):
    call = load("file_ops")
    (tmp_path / "kept").touch()
    (workspace / "out").symlink_to(tmp_path)
    for name, path in (("file_list", ".."), ("file_list", "out"), ("file_delete", "out/kept")):
        with pytest.raises(toolhub.InvalidArgumentsError):
            call(name, path=path)
    assert (tmp_path / "kept").exists()
    assert cards == []


def test_an_issue_is_opened(create_issue, site, cards):
    site.answers(201, {"number": 7, "html_url": "https://github.com/octo/.github/issues/7"})
    assert create_issue(labels=["bug"]) == {"number": 7, "url": "https://github.com/octo/.github/issues/7"}
    [request] = site.seen
    assert (request.method, request.path) == ("POST", "/api/v3/repos/octo/.github/issues")
    assert request.headers["Authorization"] == "Bearer test-token"
    assert json.loads(request.body) == {"title": "Broken", "body": "", "labels": ["bug"]}
    assert cards == ["github_create_issue"]


def test_githubs_refusals_and_rate_limits_are_reported(create_issue, site):
    details = [{"resource": "Issue", "field": "title", "code": "missing_field"}]
    site.answers(422, {"message": "Validation Failed", "errors": details})
    assert create_issue() == {"error": "GitHub answered 422: Validation Failed", "details": details}
    limit = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 600}
    site.answers(403, {"message": "API rate limit exceeded"}, limit)
    assert 500 < create_issue()["retry_after"] <= 600
    site.answers(429, b"Slow down", {"Retry-After": "60"})
    assert create_issue() == {"error": "GitHub answered 429: Too Many Requests", "retry_after": 60}
    site.answers(503)
    with pytest.raises(toolhub.ToolFailedError, match="503"):
        create_issue()


def test_a_repositorys_name_cannot_change_the_address(create_issue, site):
    for repo in ("..", "a/b", "a?b", "a\n"):
        with pytest.raises(toolhub.InvalidArgumentsError):
            create_issue(repo=repo)
    assert site.seen == []


def test_github_needs_its_token(load, site):
    with pytest.raises(toolhub.DisabledError, match="GITHUB_TOKEN"):
        load("github", GITHUB_API_URL=site.url)("github_create_issue", **ISSUE)
