"""The one list of gates. A new call, a claim, an edit, Why?, what-if and a card all walk it."""

from itertools import takewhile

from toolhub.runtime.gates.approval import ApprovalGate
from toolhub.runtime.gates.arguments import ArgumentsGate
from toolhub.runtime.gates.backlog import BacklogGate
from toolhub.runtime.gates.breaker import BreakerGate
from toolhub.runtime.gates.caller import CallerGate
from toolhub.runtime.gates.conditions import ConditionsGate, PredicatesGate
from toolhub.runtime.gates.definition import DefinitionGate
from toolhub.runtime.gates.disk import DiskGate
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.limits import LimitsGate
from toolhub.runtime.gates.loaded import LoadedGate
from toolhub.runtime.gates.pause import PauseGate
from toolhub.runtime.gates.request import RequestGate
from toolhub.runtime.gates.retry import RetryGate
from toolhub.runtime.gates.rules import RulesGate
from toolhub.runtime.gates.scope import ScopeGate
from toolhub.runtime.gates.sign_in import SignInGate
from toolhub.runtime.gates.stopped_run import StoppedRunGate
from toolhub.runtime.gates.switches import SwitchesGate

GATES: list[Gate] = [
    CallerGate(),
    LoadedGate(),
    ScopeGate(),
    RequestGate(),
    RetryGate(),
    DiskGate(),
    PauseGate(),
    StoppedRunGate(),
    SwitchesGate(),
    DefinitionGate(),
    ConditionsGate(),
    PredicatesGate(),
    ArgumentsGate(),
    RulesGate(),
    SignInGate(),
    BreakerGate(),
    LimitsGate(),
    BacklogGate(),
    ApprovalGate(),
]


def cheap_gates() -> list[Gate]:
    """Those at the head of the list that need neither the arguments nor the tool's code."""
    return list(takewhile(lambda gate: not (gate.reads_arguments or gate.needs_code), GATES))
