"""The runs and changes that happen once in the demo's week, each to show one thing that the hub does."""

from toolhub.builtin.workspace import workspace_path
from toolhub.cli.demo.acting import Past
from toolhub.runtime.calls.request import Ticket
from toolhub.runtime.controls import keys, runs, states, tools
from toolhub.store.queries.runs import run_of


def stocktake(past: Past) -> None:
    database, manager = past.hub.database, past.caller("shop-manager")
    states.save_state(database, manager, "before-stocktake", "The settings of an ordinary day")
    tools.change_tools(database, manager, {"order_place": {"enabled": False}}, 3600)
    past.clock.skip(600)
    run = past.run("sales-agent", "chat", "One set of cups, please.", past.customer())
    run.call("order_place", sku="cups", quantity=1)
    past.clock.skip(3000)
    past.hub.tidy()


def loop(past: Past) -> None:
    """A budget catches an agent that repeats itself. Someone stops its run, and then the agent."""
    database, on_call = past.hub.database, past.caller("on-call")
    run = past.run("stock-agent", "restock", "Find out why the matcha is sold out.", door="rest")
    call = [run.call("product_search", text="matcha") for _ in range(11)][-1].call
    past.clock.skip(40)
    found = database.read(lambda: run_of(call))
    assert found
    runs.stop_run(database, on_call, str(found.pk), "We do not sell matcha.")
    run.call("product_search", text="matcha")
    keys.switch_key(
        database, on_call, "stock-agent", {"enabled": False, "reason": "Until its prompt is fixed"}
    )
    past.clock.skip(420)
    keys.switch_key(database, on_call, "stock-agent", {"enabled": True})


def code(past: Past) -> None:
    """Under the starter policy, reads are free, secrets are off limits, and the rest asks."""
    run = past.run("coding-agent", "session", "", "developer", door="claude-code")
    run.use("Bash", " M shop/postage.py", command="git status --short")
    run.use("Read", "def postage(grams):\n    return 4 + grams // 1000", file_path="shop/postage.py")
    run.use("Read", file_path=".env")
    edit = {"file_path": "shop/postage.py", "old_string": "grams // 1000", "new_string": "grams // 500"}
    run.use("Edit", "The file has been updated.", "developer", **edit)
    run.use("Bash", "14 passed in 0.21s", "developer", command="pytest tests/test_postage.py")


def supplier_goes_down(past: Past) -> None:
    workspace_path("supplier-is-down").write_text("Delete this file, and the supplier answers again.\n")
    run = past.run("stock-agent", "restock", "Check whether the wholesale prices have changed.", door="rest")
    for _ in range(4):
        run.call("supplier_prices")


def large_refund(past: Past) -> None:
    """A rule's refusal, nested calls and a sign-off, in one run."""
    order = _buy(past, "customer-41", "kettle", 10)
    asked = f"The kettles of order {order} leak. Refund them, and send 30 teapots for our cafés instead."
    run = past.run("support-agent", "ticket", asked, "customer-41")
    run.call("order_lookup", order=order)
    ticket = run.call("order_refund", order=order, amount=1400, reason="All ten kettles leak")
    past.approve(ticket, "finance", "The photos show it.")
    past.approve(ticket, "finance-lead")
    run.call("order_place", sku="teapot", quantity=30)
    run.call("order_quote", sku="teapot", quantity=20)


def edited_refund(past: Past) -> None:
    ticket = _ask_for_refund(past, "teapot", 3, 267, "Two of three teapots are chipped")
    past.approve(ticket, "support-lead", "Only the two.", ticket.call.arguments | {"amount": 178})


def half_signed_refund(past: Past) -> None:
    past.approve(_ask_for_refund(past, "teapot", 14, 1246, "The pallet was lost on the way"), "finance")


def waiting_refund(past: Past) -> None:
    _ask_for_refund(past, "kettle", 1, 140, "The kettle arrived dented")


def waiting_purchase(past: Past) -> None:
    run = past.run("stock-agent", "restock", "Kettles are running low. Order a crate.", door="rest")
    run.call("product_search", text="kettle")
    run.call("supplier_order", sku="kettle", quantity=24)


def _buy(past: Past, customer: str, sku: str, quantity: int) -> int:
    run = past.run("sales-agent", "chat", f"I will take the {sku}, {quantity} in all.", customer)
    order: int = run.result("order_place", sku=sku, quantity=quantity)["id"]
    past.clock.skip(60)
    return order


def _ask_for_refund(past: Past, sku: str, quantity: int, amount: int, reason: str) -> Ticket:
    customer = past.customer()
    order = _buy(past, customer, sku, quantity)
    run = past.run("support-agent", "ticket", f"{reason}. Please refund order {order}.", customer)
    run.call("order_lookup", order=order)
    return run.call("order_refund", order=order, amount=amount, reason=reason)
