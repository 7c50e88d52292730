"""An agent's settings file, and the shell command in it, which needs only curl and the key."""

import json
from urllib.parse import quote

from toolhub.core.hooks.format import HookFormat

# The command takes no other answer for the hub's, such as a proxy's page that says 200.
MEDIA_TYPE = "application/json; from=toolhub"
WAIT_SECONDS = 300
# An agent runs the tool when its hook times out. So the hub answers first, and then curl gives up.
_MARGIN_SECONDS = 15

# Gemini CLI would write a plain $TOOLHUB_KEY into the command, and so into the process list.
_KEY = "${TOOLHUB_KEY#}"
# How OpenTelemetry hands a span to a child process. curl sends no header that is empty.
_TRACEPARENT = "${TRACEPARENT#}"


def settings_text(agent: HookFormat, address: str, wait: int = WAIT_SECONDS) -> str:
    """`address` is the hub's own. `wait` is the seconds for which a hook waits for an approval."""
    url = f"{quote(address, safe=':/[]%')}/api/v1/hooks/{agent.name}"
    before = _command(f"{url}?wait={wait}", wait, "Toolhub gave no decision, so this call is blocked", 2)
    # The tool has run by then. Status 2 would take its result from the model, which would run it again.
    after = _command(url, 0, "Toolhub was not told how this call ended", 1)
    return json.dumps(agent.settings(before, after, wait + 2 * _MARGIN_SECONDS), indent=2)


def _command(url: str, wait: int, complaint: str, status: int) -> str:
    """The event stays on stdin, which may be a socket. The key reaches curl through a pipe."""
    curl = (
        f"curl -qgsS --connect-timeout 10 -m {wait + _MARGIN_SECONDS} -H @/dev/fd/4 -H Expect: "
        f'-H "Content-Type: application/json" -H "traceparent:{_TRACEPARENT}" --data-binary @- '
        '-w " <HTTP %{http_code} %{content_type}" '
        f'"{url}" 4<&0 <&3 2>&1'
    )
    script = (
        'exec 3<&0; hub_reply="TOOLHUB_KEY is not set."; '
        f'[ "{_KEY}" ] && hub_reply=$(echo "Authorization: Bearer {_KEY}" | {curl}) && '
        f'case $hub_reply in *" <HTTP 200 {MEDIA_TYPE}") printf %s "${{hub_reply% <*}}"; exit;; '
        '*) hub_reply="${hub_reply##*<}: ${hub_reply% <*}";; esac; '
        f'printf "{complaint}: %.600s" "${{hub_reply% <HTTP 000*}}" >&2; exit 1'
    )
    # Some agents use the person's own shell, which may be fish.
    return f"/bin/sh -c '{script}' || exit {status}"
