"""What an approver writes with an approval reaches the caller, beside the result."""

from toolhub import ToolContext


async def test_a_script_hears_the_reason_and_so_does_its_retry(hub, register, held, operator):
    register(requires_approval=True)
    heard = []
    options = {"on_reason": heard.append, "idempotency_key": "once"}
    task, card = await held(arguments={"n": 1}, **options)
    hub.approvals.approve(operator, card.id, reason="Just this once")
    assert await task == await hub.tools.execute("work", {"n": 1}, **options) == {"n": 1}
    assert heard == ["Just this once"] * 2


async def test_an_approval_without_a_reason_tells_nothing(hub, register, held, operator):
    register(requires_approval=True)
    heard = []
    task, card = await held(on_reason=heard.append)
    hub.approvals.approve(operator, card.id)
    await task
    assert heard == []


async def test_the_reason_for_a_step_reaches_the_outermost_caller(hub, held, operator):
    async def inner(context: ToolContext) -> bool:
        return await context.approval_gate.request("delete")

    async def outer(context: ToolContext) -> bool:
        return await context.call("inner")

    hub.tools.register_all([inner, outer])
    heard = []
    task, card = await held("outer", on_reason=heard.append)
    hub.approvals.approve(operator, card.id, reason="Keep a copy")
    assert (await task, heard) == (True, ["Keep a copy"])
