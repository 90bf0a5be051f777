import pytest

from webcrawler.config.options import Options
from webcrawler.fetch.slots import Slot


def granted(slots):
    return [slot.granted.done() for slot in slots]


@pytest.mark.parametrize(
    ("processes", "delay", "share"), [(1, 0, 4), (2, 0, 2), (3, 0, 1), (8, 0, 1), (1, 2, 1)]
)
def test_processes_divide_the_limit_and_a_delay_makes_it_one(processes, delay, share):
    options = Options(per_host=4, processes=processes, delay=delay)
    slots = [Slot("http://a.test/", options) for _ in range(5)]
    count = sum(granted(slots))
    for slot in slots:
        slot.release()
    assert count == share


def test_turns_come_in_order_for_each_host_and_leaving_twice_frees_one():
    slots = [Slot(f"http://{host}.test/", Options(per_host=1)) for host in "aaaab"]
    slots[1].release()
    assert granted(slots) == [True, False, False, False, True]
    slots[0].release()
    slots[0].release()
    assert granted(slots) == [True, False, True, False, True]
    for slot in slots:
        slot.release()
