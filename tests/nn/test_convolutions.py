"""PyTorch Geometric's layers inside both networks, against the same layers run on one sample at a time."""

from typing import get_args

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import GCNConv, MemPooling, TopKPooling
from torch_geometric.utils import to_undirected

from gnnrai.models.multilevel.masks import node_masks
from gnnrai.models.table import MAIN_METHODS
from gnnrai.nn import geometric_layer
from gnnrai.nn.convolutions import CONVOLUTIONS
from gnnrai.nn.extractor import Extractor
from gnnrai.nn.geometric_layer import GeometricLayer
from gnnrai.nn.gnnrai import GNNRAI
from gnnrai.nn.multilevel import Multilevel, Wiring
from gnnrai.nn.predictor import Batch
from gnnrai.nn.settings import Convolution
from gnnrai.nn.shared_graph import SharedGraph

NODES = 20
NAMES = list(CONVOLUTIONS)
MODELS = ["gnnrai", "multilevel"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random_pairs(count):
    pairs = torch.combinations(torch.arange(NODES)).T
    return pairs[:, torch.randperm(pairs.shape[1])[:count]]


def settings_of(model, convolution, **changes):
    return MAIN_METHODS[model].presets["default"].model_copy(update={"convolution": convolution, **changes})


def new_network(model, convolution, outputs=2, edges=40):
    """Two layers of 20 genes. GNNRAI pools them down to 12, and Multilevel-GNN's edges have both signs."""
    if model == "gnnrai":
        graphs = [SharedGraph.normalised(NODES, random_pairs(edges), torch.rand(edges) + 0.1) for _ in range(2)]
        return GNNRAI(graphs, outputs, 0, settings_of(model, convolution, kept_nodes=12))
    nodes = torch.arange(2 * NODES)
    graph = SharedGraph.averaging(2 * NODES, 2 * random_pairs(edges), torch.randn(edges))
    members = torch.stack([nodes // 5, nodes])
    wiring = Wiring(graph, nodes, 4, 2, members, torch.randn(2 * NODES, 2))
    # The read-out is solved by the learner, so these networks, which are trained by hand, do without.
    return Multilevel([wiring], outputs, 0, settings_of(model, convolution, readout=False))


def random_batch(samples):
    """Every fifth sample lacks the second layer."""
    present = torch.ones(samples, 2, dtype=torch.bool)
    present[::5, 1] = False
    values = [torch.randn(samples, NODES) * present[:, [layer]] for layer in range(2)]
    return Batch(values, present, torch.zeros(samples, 0))


def plain_call(name, layer, x, edges, weights):
    """The layer as PyTorch Geometric's manual calls it."""
    if name == "gcn":
        normalising = GCNConv(layer.in_channels, layer.out_channels)
        return torch.func.functional_call(normalising, dict(layer.named_parameters()), (x, edges, weights))
    if name in ("sage", "gin"):
        return layer(x, edges)
    return layer(x, edges, weights)


def test_the_table_has_every_convolution_that_a_run_may_name():
    assert {"tuned", *CONVOLUTIONS} == set(get_args(Convolution))


@pytest.mark.parametrize("in_passes", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_pooling_extractor_matches_pyg_on_one_sample_at_a_time(name, in_passes, monkeypatch):
    if in_passes:
        monkeypatch.setitem(geometric_layer.MESSAGE_VALUES_PER_PASS, "cpu", 2000)
    pairs = random_pairs(40)
    pair_weights = torch.rand(40).double() + 0.1
    settings = settings_of("gnnrai", name, kept_nodes=9, average_pool=False)
    extractor = Extractor(SharedGraph.normalised(NODES, pairs, pair_weights), settings).double()
    values = torch.randn(5, NODES).double().requires_grad_()
    real = torch.ones(5, dtype=torch.bool)
    extractor(values, real)
    extractor.eval()

    def alone(sample):
        edges, weights = to_undirected(pairs, pair_weights)
        h = sample[:, None] * extractor.lift(extractor.position.softmax(1))
        for block, pool in zip(extractor.blocks, extractor.pools, strict=True):
            h = block.norm(h + plain_call(name, block.convolution.layer, h, edges, weights).relu())
            parameters = {"select.weight": pool.direction[None]}
            h, edges, weights, *_ = torch.func.functional_call(
                TopKPooling(8, pool.keep), parameters, (h, edges, weights)
            )
        memory = extractor.memory
        head_weights = memory.head_weights.view(1, -1, 1, 1)
        parameters = {"k": memory.keys, "conv.weight": head_weights, "lin.weight": memory.linear.weight}
        pooled, _ = torch.func.functional_call(MemPooling(8, 8, *memory.keys.shape[:2]), parameters, (h,))
        return extractor.out(pooled.flatten() + extractor.skip(sample))

    ours = extractor(values, real)
    theirs = torch.stack([alone(sample) for sample in values])
    torch.testing.assert_close(ours, theirs)
    leaves = [values, *extractor.parameters()]
    our_gradients = torch.autograd.grad(ours.square().sum(), leaves)
    their_gradients = torch.autograd.grad(theirs.square().sum(), leaves)
    torch.testing.assert_close(our_gradients, their_gradients)


@pytest.mark.parametrize("name", NAMES)
def test_directed_edges_with_negative_weights(name):
    edges = random_pairs(40)
    weights = torch.randn(40)
    ours = GeometricLayer(name, 5, 3)
    h = torch.randn(NODES, 4, 5)

    def alone(x):
        if name == "gcn":
            matrix = torch.eye(NODES).index_put((edges[1], edges[0]), weights)
            root_degree = matrix.abs().sum(1).sqrt()
            return matrix / root_degree / root_degree[:, None] @ ours.layer.lin(x) + ours.layer.bias
        if name == "chebyshev":
            return ours.layer(x, *to_undirected(edges, weights.abs()))
        return plain_call(name, ours.layer, x, edges, weights)

    expected = torch.stack([alone(x) for x in h.unbind(1)], 1)
    torch.testing.assert_close(ours(h, SharedGraph.averaging(NODES, edges, weights)), expected)


def test_a_batch_that_takes_several_passes_keeps_no_messages_for_its_gradient(monkeypatch):
    graph = SharedGraph.normalised(NODES, random_pairs(190), torch.ones(190))
    layer = GeometricLayer("gat", 8, 8)
    h = torch.randn(NODES, 16, 8, requires_grad=True)

    def floats_saved():
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: sizes.append(tensor.numel()), lambda _: None):
            layer(h, graph)
        return sum(sizes)

    messages = 380 * 16 * 8
    assert floats_saved() > messages
    monkeypatch.setitem(geometric_layer.MESSAGE_VALUES_PER_PASS, "cpu", messages // 3)
    assert floats_saved() < messages / 4


@pytest.mark.parametrize("edges", [0, 40])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", MODELS)
def test_a_prediction_depends_on_the_seed_and_the_sample_alone(model, name, edges):
    def seeded_network():
        torch.manual_seed(1)
        return new_network(model, name, edges=edges).eval()

    data = random_batch(6)
    together = seeded_network()(data).prediction()
    twin = seeded_network()
    alone = torch.cat([twin(data.take(torch.tensor([row]))).prediction() for row in range(6)])
    assert together.isfinite().all()
    assert not twin.stacks
    torch.testing.assert_close(together, alone)


def fit_number(network, data, target, steps):
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(steps):
        optimiser.zero_grad()
        (network(data).prediction()[:, 0] - target).square().mean().backward()
        optimiser.step()
    return network.eval().requires_grad_(False)


@pytest.mark.parametrize("name", NAMES)
def test_each_layer_learns_a_signal_that_only_the_neighbours_carry(name):
    """Gene 0 is blank, so its row can tell the class only by reading genes 1 to 3."""
    pairs = torch.tensor([[0, 0, 0, 4], [1, 2, 3, 5]])
    labels = torch.arange(300) % 2
    h = torch.randn(6, 300, 4)
    h[0] = 0
    h[1:4, :, 0] += 2 * labels - 1

    def held_out_auc(graph):
        layer = GeometricLayer(name, 4, 8)
        optimiser = torch.optim.Adam(layer.parameters(), 0.03)
        for _ in range(40):
            optimiser.zero_grad()
            logits = layer(h[:, :150], graph)[0, :, 0]
            torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[:150].float()).backward()
            optimiser.step()
        return roc_auc_score(labels[150:], layer(h[:, 150:], graph)[0, :, 0].detach().round(decimals=4))

    assert held_out_auc(SharedGraph.normalised(6, pairs, torch.ones(4))) > 0.95
    assert held_out_auc(SharedGraph.normalised(6, pairs[:, :0], torch.ones(0))) == 0.5


@pytest.mark.parametrize("name", ["tuned", *NAMES])
@pytest.mark.parametrize("model", MODELS)
def test_a_network_with_one_output_learns_a_planted_number(model, name):
    data = random_batch(260)
    target = data.values[0][:, :3].sum(1)
    training = torch.arange(160)
    held_out = torch.arange(160, 260)
    network = fit_number(new_network(model, name, outputs=1), data.take(training), target[training], 40)
    predicted = network(data.take(held_out)).prediction()
    assert predicted.shape == (100, 1)
    assert np.corrcoef(predicted[:, 0], target[held_out])[0, 1] > 0.8


def test_masks_of_one_output_keep_the_genes_that_it_reads():
    data = random_batch(200)
    network = fit_number(new_network("multilevel", "tuned", outputs=1), data, data.values[0][:, :3].sum(1), 80)
    masks = node_masks(network, data, settings_of("multilevel", "tuned"))
    assert set(masks.mean(0).topk(3).indices.tolist()) == {0, 1, 2}


@pytest.mark.parametrize("name", NAMES)
def test_multilevel_starts_close_to_the_pathways_principal_components(name):
    network = new_network("multilevel", name)
    encoder = network.encoders[0]
    values = torch.randn(50, 2 * NODES)
    linear = encoder.aggregation(values.T[:, :, None].expand(-1, -1, 4))
    assert (encoder(values) - linear).norm() < 0.25 * linear.norm()
