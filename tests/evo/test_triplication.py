import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from evolith.evo.triplication import SiteCosts, Triplication
from evolith.model.netlist.triplication import SiteGraph
from evolith.synth.regions import fault_netlist
from tests.conformance.cases import stream


def least_harm(graph, costs, budget):
    """By integer programming, with a variable for each site's copies and one for its voter."""
    own, (drivers, readers) = sparse.eye_array(len(costs.harm)).tocsr(), graph.edges.T
    outputs, pins = own[graph.is_output], graph.is_pin[readers]
    rules = sparse.block_array(
        [
            [own[drivers] - own[readers], -own[drivers]],
            [outputs, -outputs],
            [own[readers[pins]] - own[drivers[pins]], None],
        ]
    )
    area = LinearConstraint(np.r_[costs.area, costs.voter_area], ub=budget)
    found = milp(
        np.r_[-costs.harm, costs.voter_harm],
        constraints=[LinearConstraint(rules, ub=0), area],
        integrality=1,
        bounds=Bounds(0, np.r_[graph.can_be_copied, np.ones(len(costs.harm))]),
        options={"mip_rel_gap": 0.01},
    )
    return costs.harm.sum() + found.mip_dual_bound


@pytest.mark.parametrize("budget", [150, 10_000])
def test_the_choice_is_nearly_the_best_that_fits(budget):
    graph = SiteGraph(fault_netlist(stream.smoother()))
    rng, count = np.random.default_rng(0), len(graph.is_pin)
    harm = rng.exponential(size=count)
    costs = SiteCosts(harm, rng.uniform(3, 9, count), 1.5 * harm, np.full(count, 6.0))
    problem = Triplication(graph, costs)
    chosen = problem.best_within(budget)
    assert problem.area(chosen) <= budget
    drivers, readers = graph.edges.T
    assert chosen[drivers[(chosen & graph.is_pin)[readers]]].all()
    assert not chosen[~graph.can_be_copied].any()
    gained, most = (
        harm.sum() - each for each in (problem.harm(chosen), least_harm(graph, costs, budget))
    )
    assert 0.9 * most <= gained <= most + 1e-6
