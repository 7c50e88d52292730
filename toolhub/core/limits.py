"""The fixed limits and times. Times are seconds."""

from toolhub.core.errors import TooLargeError

MIB = 1024 * 1024

REQUEST_BYTES = 4 * MIB
RESULT_BYTES = 8 * MIB
UPSTREAM_MESSAGE_BYTES = 32 * MIB
STATE_FILE_BYTES = 32 * MIB
DEFINITION_BYTES = MIB
CACHED_LISTS_BYTES = 32 * MIB
EXPRESSION_BYTES = 4 * 1024
SHELL_LINE_BYTES = 32 * 1024
SHELL_OPERATORS = 200
JSON_DEPTH = 64
MCP_ENVELOPE_VALUES = 10_000  # in a request, apart from its calls' arguments
TOOLS = 10_000
APP_TOOLS = 1_000
PENDING_PER_CALLER = 1_000
LABEL_LENGTH = 200
QUERY_LENGTH = 1_000  # the rest of a search's words is not read
MOST_VERDICTS = 100  # on one call, while changes keep overtaking them
ID_LENGTH = 255
ASKED_LENGTH = 500  # of what a user asked, as a run keeps it
REFUSED_LENGTH = 16_000
REFUSED_TEXT_LENGTH = 4_000
REFUSED_VALUES = 20_000  # arguments with more are not read, where a gate refuses without them
REFUSAL_BURST = 100  # of one caller's, each on a row of its own; then one a second
REPEAT_CAUSES = 50  # rows that count one caller's further refusals, within `REPEATS_SECONDS`
CALL_DEPTH = 8
THREADS_PER_TOOL = 32
CLIENT_METADATA_BYTES = 16 * 1024
REGISTRATIONS = 200  # of OAuth clients, in a minute
REGISTRATIONS_PER_ADDRESS = 30
UNUSED_CLIENTS = 5_000
GRANTS_PER_PERSON = 100
CONSENTS = 20  # of one grant, and of one person's whose codes wait
OAUTH_GROUPS = 1_000
SIGN_IN_STEPS = 10  # unfinished sign-ins that are kept, for one person and upstream
SCOPE_LENGTH = 2000  # of all the scopes that an upstream may ask a sign-in for
# On a small disk these three are less: a quarter, an eighth and a sixteenth of it.
DISK_WARNING_BYTES = 1024 * MIB
DISK_FLOOR_BYTES = 128 * MIB
DISK_RESERVE_BYTES = 8 * MIB

IDEMPOTENCY_KEY_SECONDS = 24 * 3600
UNCOLLECTED_SECONDS = 15 * 60
REPEAT_DENIAL_SECONDS = 60
REPEATS_SECONDS = 3600
APPROVED_SECONDS = 15 * 60
UNNAMED_RUN_SECONDS = 3600
RUN_PAUSE_SECONDS = 30 * 60  # after it, calls with no run id are shown as a new run
APP_OUTCOME_SECONDS = 3600.0
SIGN_ON_SECONDS = 12 * 3600
PROVIDER_SECONDS = 10.0
CODE_SECONDS = 5 * 60
ACCESS_TOKEN_SECONDS = 3600
REUSE_SECONDS = 60  # until then, a spent code or refresh token is taken for a retry, and not for a theft
UNUSED_CLIENT_SECONDS = 24 * 3600
LAPSED_GRANT_SECONDS = 90 * 24 * 3600  # an expired grant and its client wait this long to be renewed
PERSONAL_IDLE_SECONDS = 60  # after its last call, a person's connection to an upstream is closed
LEASE_SECONDS = 30.0
HOLD_SECONDS = 25.0
SEARCH_SECONDS = 0.6  # for one page of a search in the arguments
LONGEST_WAIT_SECONDS = 600.0
LONGEST_SECONDS = 10 * 365 * 24 * 3600


def check_size(subject: str, size: int, most: int = REQUEST_BYTES) -> None:
    if size > most:
        raise TooLargeError(f"{subject} is larger than the limit of {most // MIB} MiB.")
