import os
import random

import pytest

from tests.faults.helpers import WITNESS
from tests.faults.load import Load

KILLS = int(os.environ.get("SOAK_KILLS", 8))


@pytest.mark.slow
@pytest.mark.timeout(120 + 30 * KILLS)
def test_the_promises_hold_while_nodes_are_killed_at_random(start_server):
    nodes = [start_server(WITNESS)]
    nodes.append(start_server(beside=nodes[0]))
    chance = random.Random(1)
    with Load(nodes) as load:
        for _ in range(KILLS):
            load.let_run(chance.randint(10, 60))
            victims = chance.choices([nodes[:1], nodes[1:], nodes], [4, 4, 1])[0]
            for node in victims:
                node.kill()
            for node in victims:
                node.start()
        load.let_run()
    statuses = load.audit()
    print(f"{KILLS} kills, {len(load.approved)} approvals, {len(load.denied)} denials: {dict(statuses)}")
    assert statuses["interrupted"], "No kill hit a running call, so this proved little."
    assert load.approved
