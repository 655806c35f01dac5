import weakref

import numpy as np

from evolith.evo.remembered import remembered


def test_equal_arrays_are_worked_on_once_and_are_not_held():
    calls = []

    @remembered
    def total(x, start=0):
        calls.append(len(x))
        return start + x.sum()

    x = np.arange(4)
    assert [total(x), total(x.copy()), total(x + 1), total(x, start=1)] == [6, 6, 10, 7]
    assert len(calls) == 3
    held = weakref.ref(x)
    del x
    assert held() is None
