import numpy as np
import pandas as pd
import pytest
import torch
from lifelines import CoxPHFitter
from torch_geometric.nn import GraphConv

from gnnrai.data.tasks.survival_outcome import SurvivalOutcome
from gnnrai.models.losses import numpy_loss
from gnnrai.nn.objective import CoxLoss
from gnnrai.nn.pathway_aggregation import PathwayAggregation
from gnnrai.nn.sage import Sage
from gnnrai.nn.shared_graph import SharedGraph


def test_sage_matches_pyg_on_each_sample():
    torch.manual_seed(0)
    edges, weights, h = torch.randint(12, (2, 30)), torch.randn(30), torch.randn(12, 4, 5, requires_grad=True)
    ours, theirs = Sage(5, 3), GraphConv(5, 3, aggr="mean")
    theirs.lin_root.weight, theirs.lin_rel.weight, theirs.lin_rel.bias = (
        ours.own.weight,
        ours.sources.weight,
        ours.own.bias,
    )
    expected = torch.stack([torch.nn.functional.leaky_relu(theirs(one, edges, weights), 0.2) for one in h.unbind(1)], 1)
    result = ours(h, SharedGraph.averaging(12, edges, weights))
    torch.testing.assert_close(result, expected)
    graph, x, embedding = SharedGraph.averaging(12, edges, weights), torch.randn(12, 4, 1), torch.randn(12, 5)
    torch.testing.assert_close(ours.on_scaled(embedding, x, graph), ours(x * embedding[:, None], graph))
    torch.testing.assert_close(
        *(torch.autograd.grad(y.square().sum(), [h, *ours.parameters()]) for y in (result, expected))
    )


@pytest.fixture
def aggregation():
    """Group 0 has three nodes, group 1 none, and group 2 one node and so one component."""
    initial = torch.tensor([[1.0, 1], [2, 0], [2, 0], [3, 0]])
    return PathwayAggregation(3, torch.tensor([[0, 0, 0, 2], [0, 1, 3, 1]]), initial)


def test_aggregation_is_a_weighted_sum_over_each_groups_nodes(aggregation):
    z, dense = torch.randn(4, 5, 6), torch.zeros(3, 2, 4)
    dense[0, 0], dense[0, 1, 0], dense[2, 0, 1] = torch.tensor([1.0, 2, 0, 2]), 1, 3
    torch.testing.assert_close(aggregation(z), torch.einsum("gcn,nsd->sgcd", dense, z))
    aggregation(z).sum().backward()
    assert aggregation.weight.grad[3].tolist() == pytest.approx([z[1].sum().item(), 0], abs=1e-5)


def test_the_cosine_loss_has_its_value_and_pulls_components_apart(aggregation):
    assert aggregation.cosine_loss().item() == pytest.approx(1 / 3)
    optimiser = torch.optim.SGD(aggregation.parameters(), 0.02)
    for _ in range(50):
        optimiser.zero_grad()
        aggregation.cosine_loss().backward()
        optimiser.step()
    assert aggregation.cosine_loss() < 0.03


def test_cox_loss_with_a_tie_and_a_sample_that_does_not_count():
    risk, times = torch.tensor([[1.0], [2], [0], [9]]), torch.tensor([1.0, 1, 2, 3])
    objective = CoxLoss(torch.zeros(4), times, torch.tensor([True, True, False, True]))
    loss = objective.summed(torch.stack([0 * risk, risk], -1), torch.tensor([[True]] * 3 + [[False]]))
    assert loss.item() == pytest.approx(2 * np.log(np.e + np.e**2 + 1) - 3)


def test_ridge_cox_matches_lifelines():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 4)), columns=list("abcd"))
    table = (table - table.mean()) / table.std()
    times, events = rng.exponential(np.exp(-table["a"])), rng.random(80) < 0.7
    expected = CoxPHFitter(penalizer=0.1).fit(table.assign(t=times, e=events), "t", "e").params_
    outcome = SurvivalOutcome(np.zeros(80, int), times, events)
    (ours,) = outcome.ridge_path(table.to_numpy(), np.array([1 / (0.1 * 80)]), numpy_loss(outcome))
    np.testing.assert_allclose(np.diff(ours.weights)[:, 0], expected, atol=2e-3)
