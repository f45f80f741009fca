import numpy as np
import pytest
import torch
from scipy.stats import pearsonr

from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.models.gnnrai.method import Gnnrai
from gnnrai.models.losses import objective_of
from gnnrai.models.networks.loop import TrainingSet, train_stack
from gnnrai.nn.alignment import alignment_loss
from gnnrai.nn.gnnrai import GNNRAI
from gnnrai.nn.predictor import Batch
from gnnrai.nn.set_transformer import SetTransformer
from gnnrai.nn.shared_graph import SharedGraph


def chain(nodes):
    pairs = torch.stack([torch.arange(nodes - 1), torch.arange(1, nodes)])
    return SharedGraph.normalised(nodes, pairs, torch.ones(nodes - 1))


def train_epochs(network, data, labels, settings):
    one = TrainingSet(network, data, objective_of(ClassOutcome(labels)), settings, 0)
    return [loss for (loss,) in train_stack([one])]


def test_set_transformer_matches_torch_encoder_layer():
    torch.manual_seed(0)
    ours, layer = SetTransformer(16, 2), torch.nn.TransformerEncoderLayer(16, 2, 32, 0, batch_first=True)
    torch.nn.init.normal_(ours.token)
    layer.self_attn.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight])
    layer.self_attn.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias])
    layer.self_attn.out_proj, layer.linear1, layer.linear2 = ours.merge, ours.feed_forward[0], ours.feed_forward[2]
    members, present = torch.randn(6, 3, 16), torch.rand(6, 3) > 0.4
    tokens = torch.cat([ours.token.expand(6, 1, -1), members], 1)
    expected = layer(tokens, src_key_padding_mask=torch.nn.functional.pad(~present, (1, 0)))[:, 0]
    torch.testing.assert_close(ours(members, present), expected)


def test_alignment_is_the_sum_of_both_mean_correlations():
    torch.manual_seed(0)
    z = torch.randn(10, 2, 16).double()
    present = torch.tensor([[1, 1]] * 5 + [[1, 0]] * 3 + [[0, 1]] * 2).bool()
    labels = torch.tensor([0, 1, 0, 1, 0, 0, 1, 1, 0, 1])
    paired = np.mean([abs(pearsonr(z[:5, 0, d], z[:5, 1, d])[0]) for d in range(16)])
    unpaired = np.mean([abs(pearsonr(z[a, 0], z[b, 1])[0]) for a, b in [(5, 8), (6, 9), (7, 9)]])
    assert alignment_loss(z, present, labels).item() == pytest.approx(-paired - unpaired)


def test_a_lacking_layer_has_no_effect_and_one_layer_uses_its_own_head():
    torch.manual_seed(0)
    network = GNNRAI([chain(5), chain(7), chain(3)], 3, 0, Gnnrai.presets["default"]).eval()
    present = torch.tensor([[1, 1, 1], [1, 0, 1], [0, 1, 0]]).bool()
    values = [torch.randn(3, size) for size in (5, 7, 3)]
    scrambled = [layer + 9 * ~has[:, None] for layer, has in zip(values, present.T, strict=True)]
    first, second = (network(Batch(layers, present, torch.zeros(3, 0))) for layers in (values, scrambled))
    torch.testing.assert_close(first.prediction(), second.prediction())
    torch.testing.assert_close(first.prediction(), first.logits[[0, 1, 2], [3, 3, 1]])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_class_weights_balance_a_network_that_sees_nothing(preset):
    torch.manual_seed(0)
    settings = Gnnrai.presets[preset].model_copy(
        update={"epochs": 60, "input_noise": 0, "learning_rate": 0.01, "batch_size": 64}
    )
    network, labels = GNNRAI([chain(1)], 2, 0, settings), (torch.arange(40) < 4).long()
    data = Batch([torch.zeros(40, 1)], torch.ones(40, 1).bool(), torch.zeros(40, 0))
    *_, loss = train_epochs(network, data, labels.numpy(), settings)
    assert loss == pytest.approx(np.log(2), abs=0.01)
    assert network.train()(data).prediction().softmax(1)[0, 1].item() == pytest.approx(0.5, abs=0.05)


def test_the_norm_penalty_shrinks_the_weights():
    def norm_after(penalty):
        torch.manual_seed(0)
        network = GNNRAI(
            [chain(4)], 2, 0, Gnnrai.presets["default"].model_copy(update={"norm_penalty": penalty, "epochs": 40})
        )
        data = Batch([torch.randn(20, 4)], torch.ones(20, 1).bool(), torch.zeros(20, 0))
        train_epochs(network, data, np.arange(20) % 2, network.settings)
        return network.extractors[0].out.weight.norm()

    assert norm_after(1.0) < 0.6 * norm_after(0.0)
