from toolhub.store.models.access import ApiKey, CallerName, GroupRole, Person
from toolhub.store.models.breakers import Breaker
from toolhub.store.models.calls import Call, CallTotal, KeyAlias, OnceRecord
from toolhub.store.models.decisions import Decision
from toolhub.store.models.events import Event, Revision
from toolhub.store.models.hourly_totals import BlockedTotal, CallerTotal
from toolhub.store.models.limits import Budget, Charge, Spend
from toolhub.store.models.notifications import Destination
from toolhub.store.models.oauth import Consent, OAuthClient, OAuthSettings
from toolhub.store.models.plugins import Plugin, PluginPath, PluginSync
from toolhub.store.models.processes import Process, Provision
from toolhub.store.models.rules import Pause, Rule
from toolhub.store.models.runs import Run, StartedTools
from toolhub.store.models.sign_ins import SignIn, SignInStep
from toolhub.store.models.states import SavedState
from toolhub.store.models.suggestions import AppliedSuggestion, DismissedSuggestion
from toolhub.store.models.tools import Condition, Namespace, Tool
from toolhub.store.models.upstreams import Upstream, UpstreamLink, UpstreamTool

__all__ = [
    "ApiKey",
    "AppliedSuggestion",
    "BlockedTotal",
    "Breaker",
    "Budget",
    "Call",
    "CallTotal",
    "CallerName",
    "CallerTotal",
    "Charge",
    "Condition",
    "Consent",
    "Decision",
    "Destination",
    "DismissedSuggestion",
    "Event",
    "GroupRole",
    "KeyAlias",
    "Namespace",
    "OAuthClient",
    "OAuthSettings",
    "OnceRecord",
    "Pause",
    "Person",
    "Plugin",
    "PluginPath",
    "PluginSync",
    "Process",
    "Provision",
    "Revision",
    "Rule",
    "Run",
    "SavedState",
    "SignIn",
    "SignInStep",
    "Spend",
    "StartedTools",
    "Tool",
    "Upstream",
    "UpstreamLink",
    "UpstreamTool",
]
