import threading
from concurrent.futures import ThreadPoolExecutor

from toolhub.runtime.offers.memo import Memo


def test_those_who_ask_together_share_one_build():
    memo, together = Memo(10_000, len), threading.Barrier(8)

    def ask(_):
        together.wait()
        return memo.get("key", 1, lambda: threading.Event().wait(0.02) or [object()])

    with ThreadPoolExecutor(8) as pool:
        assert len({id(each) for each in pool.map(ask, range(8))}) == memo.builds == 1


def test_a_new_version_replaces_the_old_and_the_least_used_go_first():
    memo = Memo(25_000, len)
    for key, version in [("a", 1), ("a", 2), ("b", 1), ("a", 2), ("c", 1)]:
        memo.get(key, version, lambda: b"x" * 10_000)
    kept = [each for each in [("a", 1), ("a", 2), ("b", 1), ("c", 1)] if memo.peek(*each)]
    assert (kept, memo.builds) == ([("a", 2), ("c", 1)], 4)
    assert memo.size <= 25_000
