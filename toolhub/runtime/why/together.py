"""What would refuse held calls, were they approved together. Each uses up limits that the next one needs."""

from collections import Counter, defaultdict
from dataclasses import replace
from decimal import Decimal

from toolhub.core.policy.catalog import Budget, Catalog
from toolhub.core.policy.meters import Meters, RateMeter, bucket_for
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.database import Database
from toolhub.runtime.gates.question import Question
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.why.held import obstacle, question_about
from toolhub.store.models import Call
from toolhub.store.queries.limits import limit_refusal


class Forecast:
    """Ask it about each call in turn. It reads the database on the calling thread."""

    def __init__(self, database: Database, registry: Toolset, catalog: Catalog) -> None:
        self._database = database
        self._registry = registry
        self._catalog = catalog
        # What the calls that would start have taken so far.
        self._tools: set[str] = set()
        self._charges: Counter[str] = Counter()
        self._costs: dict[tuple[str, str], list[Decimal]] = defaultdict(list)

    def obstacle(self, call: Call, seal: str | None) -> str:
        """Why the call would be refused, or nothing. Without its seal, its arguments are left out."""
        alone = obstacle(self._database, self._registry, self._catalog, call, seal)
        if alone or call.action:  # a running tool's own request is charged nothing
            return alone
        question = question_about(self._database, self._registry, self._catalog, call, None)
        if cause := self._used_up(question):
            return cause
        self._tools.add(call.tool)
        self._charges.update(meter.key for meter in question.meters.rates)
        for budget in question.meters.budgets:
            self._costs_on(budget, question).append(question.meters.cost)
        return ""

    def _used_up(self, question: Question) -> str:
        name = question.tool.name
        if name in self._tools and self._catalog.breaker_state(name, question.now) == BreakerState.HALF_OPEN:
            return f"Tool {name!r} has been failing, and takes one call at a time until it has recovered."
        for meter in question.meters.rates:
            if not self._fits_rate(meter, question):
                return f"{meter.subject} has a limit of {meter.rate}, which the other calls use up."
        for budget in question.meters.budgets:
            if not self._fits_budget(budget, question):
                return f"The other calls use up what is left of budget {budget.name!r}."
        return ""

    def _fits_rate(self, meter: RateMeter, question: Question) -> bool:
        calls = meter.rate.calls - self._charges[meter.key]
        smaller = replace(meter, rate=meter.rate._replace(calls=calls))
        return calls > 0 and not limit_refusal(Meters(rates=(smaller,)), question.run_id, question.now)

    def _fits_budget(self, budget: Budget, question: Question) -> bool:
        costs = self._costs_on(budget, question)
        calls = None if budget.max_calls is None else budget.max_calls - len(costs)
        meters = Meters(budgets=(replace(budget, max_calls=calls),), cost=sum(costs, question.meters.cost))
        return not limit_refusal(meters, question.run_id, question.now)

    def _costs_on(self, budget: Budget, question: Question) -> list[Decimal]:
        return self._costs[budget.name, bucket_for(budget, question.run_id, question.now)]
