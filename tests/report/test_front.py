import pytest
from matplotlib.figure import Figure

from evolith.report.front import _tick
from evolith.report.wording import joules


@pytest.mark.parametrize("dearest_pj", [0.75, 1.05, 1.9, 6, 9, 150, 1e5])
def test_the_energy_axis_can_be_read_however_near_the_designs_lie(dearest_pj):
    axes, energies = Figure().add_subplot(xscale="log"), [0.7, dearest_pj]
    axes.plot(energies, [0, 1])
    _tick(axes.xaxis, joules, energies)
    low, high = axes.get_xlim()
    labels = [
        label.get_text()
        for label in axes.get_xticklabels()
        if low <= label.get_position()[0] <= high
    ]
    assert 3 <= len(set(labels)) == len(labels) <= 9
