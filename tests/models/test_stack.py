from dataclasses import replace

import numpy as np
import pytest
import torch

import gnnrai
from gnnrai.models.fit import FitInput
from gnnrai.models.gnnrai.learner import GnnraiLearner
from gnnrai.models.gnnrai.method import Gnnrai
from gnnrai.models.networks import loop, stack
from gnnrai.models.networks.learner import training_set
from gnnrai.models.spec import RunSpec
from gnnrai.nn.stacking import stacked

train = GnnraiLearner().train


def inputs_of(preset="default", survival=False):
    """Fits with other seeds, numbers of samples, missing layers and graphs."""
    cohort = gnnrai.simulate_genes(70, 40, survival=survival).cohort
    values = cohort.layers["mrna"]
    layers = {"mrna": values.iloc[6:, :25], "protein": values.iloc[:50, 25:]}
    settings = Gnnrai.presets[preset].model_copy(update={"epochs": 3, "kept_nodes": 18, "batch_size": 27})
    spec = RunSpec(cohort="x", model="gnnrai", settings=settings, covariates=("age",))
    return [
        FitInput(layers, {}, None, cohort.samples, np.arange(70) % 3 != n, cohort.design, spec, n) for n in range(3)
    ]


def logits(trained):
    return [one.model.outputs(one.inputs).prediction() for one in trained]


@pytest.fixture
def stack_sizes(monkeypatch):
    sizes = []

    def recording(sets):
        sizes.append(len(sets))
        return loop.train_stack(sets)

    monkeypatch.setattr(stack, "train_stack", recording)
    return sizes


@pytest.mark.parametrize(("preset", "survival"), [("default", False), ("default", True), ("paper", False)])
def test_a_fit_in_a_stack_is_what_it_is_alone(preset, survival, stack_sizes):
    fits = inputs_of(preset, survival)
    together, alone = train(fits), [train([fit])[0] for fit in fits]
    assert stack_sizes == [3, 1, 1, 1]
    torch.testing.assert_close(logits(together), logits(alone), atol=1e-3, rtol=0)
    np.testing.assert_allclose([one.losses for one in together], [one.losses for one in alone], atol=1e-3)


def test_fits_of_other_shapes_are_not_stacked(stack_sizes):
    first, second, third = inputs_of()
    train([first, replace(second, layers={"mrna": second.layers["mrna"]}), third])
    assert sorted(stack_sizes) == [1, 2]


def test_running_out_of_memory_halves_the_stack_and_changes_nothing(monkeypatch):
    def cramped(sets):
        for losses in loop.train_stack(sets):
            yield losses
            if len(sets) > 1:
                torch.empty(2**60, dtype=torch.uint8)

    expected = [logits(train([fit]))[0] for fit in inputs_of()]
    monkeypatch.setattr(stack, "train_stack", cramped)
    torch.testing.assert_close(logits(train(inputs_of())), expected, atol=0, rtol=0)


def test_a_stack_is_sized_to_the_free_memory(monkeypatch, stack_sizes):
    monkeypatch.setattr(stack, "_free_bytes", lambda one: 2.5 * stack.working_bytes(one))
    train(inputs_of())
    assert sorted(stack_sizes) == [1, 2]


@pytest.mark.parametrize("survival", [False, True])
def test_a_step_never_waits_for_its_device(survival):
    """Tensors on the meta device have no values, so reading one fails."""
    sets = [training_set(GnnraiLearner().start(fit, "cpu")) for fit in inputs_of(survival=survival)]
    network = stacked([one.network for one in sets]).to("meta")
    data = loop.joined_data([one.data for one in sets])
    objective = sets[0].objective.joined([one.objective for one in sets])
    rows = torch.arange(30).view(3, 10)

    def moved(parts):
        return [moved(it) if isinstance(it, list) else None if it is None else it.to("meta") for it in parts]

    batch = data._make(moved(data.take(rows)))._replace(most=[10, 7])
    network.loss(batch, objective.take(rows).map(lambda tensor: tensor.to("meta"))).sum().backward()
    assert all(parameter.grad.shape == parameter.shape for parameter in network.parameters())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="No CUDA device")
def test_a_stack_on_cuda_matches_the_cpu():
    fits = inputs_of("paper")
    torch.testing.assert_close(logits(train(fits, "cuda")), logits(train(fits)), atol=1e-2, rtol=0)


def test_a_large_cohorts_epochs_each_draw_other_samples():
    fit = inputs_of()[0]
    settings = fit.spec.settings.model_copy(update={"epoch_samples": 10, "batch_size": 4})
    fit = replace(fit, spec=fit.spec.model_copy(update={"settings": settings}))
    one = training_set(GnnraiLearner().start(fit, "cpu"))
    batcher = loop._Batcher([one], one.data.present)
    epochs = [torch.cat([step.rows[0] for step in batcher.epoch(number)]).tolist() for number in range(40)]
    assert {len(set(rows)) for rows in epochs} == {10}
    assert set().union(*epochs) == set(range(len(one.data.present)))


def test_a_loss_that_diverges_stops_the_training():
    one = training_set(GnnraiLearner().start(inputs_of()[0], "cpu"))
    huge = one.data._replace(values=[layer * 1e30 for layer in one.data.values])
    with pytest.raises(gnnrai.UserError, match="The loss diverged"):
        list(loop.train_stack([one._replace(data=huge)]))
