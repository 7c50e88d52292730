from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import wait_until
from toolhub.store.models import Call


def test_a_call_prints_its_approvers_reason_apart_from_its_result(hub, cli, register, operator):
    register(requires_approval=True)

    def approve():
        call = wait_until(lambda: hub.read(Call.objects.filter(status="pending").first))
        hub.approvals.approve(operator, call.id, reason="Just this once")

    with ThreadPoolExecutor() as pool:
        pool.submit(approve)
        done = cli("tool", "call", "work", '{"answer": "done"}')
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("done\n", "The approver wrote: Just this once")
