"""Training a Multilevel-GNN's members, and letting the samples that they left out decide how much they count."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.special import softmax

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.losses import calibrate, numpy_loss
from gnnrai.models.multilevel.members import left_out
from gnnrai.models.multilevel.method import MultilevelSettings
from gnnrai.models.networks.learner import training_set
from gnnrai.models.networks.loop import train_stack
from gnnrai.models.predictors.learner import Started
from gnnrai.models.predictors.model import in_passes
from gnnrai.nn.multilevel import Member, Multilevel
from gnnrai.stats.least_squares import residuals, ridge_weights, slopes

_READOUT_PENALTY = 3.0
"""For features whose variances add up to 1."""
_SHARES = np.linspace(0, 0.95, 20)


def train_members(started: Started, report: Callable[[list[float]], object]) -> tuple[float, ...]:
    """Returns the members' mean loss in each epoch, which `report` is told as it goes.

    Members whose share is learned stand on their own. Otherwise they learn what the solved paths leave.
    """
    fit = started.trained.fit
    network = started.trained.model.network
    assert isinstance(network, Multilevel)
    settings = fit.spec.settings_as(MultilevelSettings)
    unseen = left_out(fit) & started.train_mask
    sets = []
    for number, member in enumerate(network.members()):
        of_member = started._replace(train_mask=started.train_mask & ~unseen[number])
        if settings.learns_share:
            of_member = of_member._replace(out_of_fold_logits=None)
        if settings.readout and of_member.out_of_fold_logits is None:
            _solve_readout(member, of_member)
        sets.append(training_set(of_member)._replace(network=member, seed=fit.seed + 3 * number))

    losses: list[float] = []
    for by_member in zip(*(train_stack([one]) for one in sets), strict=True):
        losses.append(float(np.mean(by_member)))
        report(losses)
    network.eval().requires_grad_(False)
    if settings.learns_share:
        _mix(network, started, unseen)
    return tuple(losses)


@torch.no_grad()
def _solve_readout(member: Member, started: Started) -> None:
    """Ridge regression on the member's first pathway features, for what the covariates leave of the outcome."""
    inputs = started.trained.inputs.take(started.train_mask)
    outcome = started.outcome.take(started.train_mask)
    features = torch.cat(in_passes(member.features, started.trained.model.batch(inputs))).flatten(1).cpu().numpy()
    everyone = np.ones(len(features), bool)
    known_columns = np.column_stack([np.ones(len(features)), inputs.covariates, inputs.adjusters])
    left = residuals(features, known_columns, everyone)
    targets = residuals(outcome.targets(), known_columns, everyone).astype("float32")
    penalty = _READOUT_PENALTY * max(left.var(0).sum(), 1e-12)
    (weights,) = ridge_weights(left, targets, np.array([penalty]))
    # The adjusters are already regressed out of the inputs, and the intercept is calibrated later.
    of_covariates = slopes(features @ weights, known_columns, everyone)[1 : 1 + inputs.covariates.shape[1]]
    assert member.head.readout is not None
    member.head.readout.copy_(torch.as_tensor(np.vstack([weights, -of_covariates])))


def _mix(network: Multilevel, started: Started, unseen: np.ndarray) -> None:
    """Make the logits (1 - share) * the solved paths' + share * the members', which are calibrated first."""
    judged = unseen.sum(0) > 0
    if not judged.any():
        network.gain.zero_()
        return
    inputs = started.trained.inputs
    outcome = started.outcome.take(judged)
    scores = np.zeros((len(judged), outcome.outputs))
    levels = []
    for member, rows in zip(network.members(), unseen, strict=True):
        data = started.trained.model.batch(inputs.take(started.train_mask))
        logits = torch.cat(in_passes(member, data)).cpu().numpy()
        levels.append(logits.mean(0))
        scores[rows] += (logits - levels[-1])[rows[started.train_mask]]
    scores = scores[judged] / unseen.sum(0)[judged, None]

    offset = inputs.covariates[judged] @ network.covariate_model.cpu().numpy()
    gain, bias = calibrate(scores, outcome, offset)
    assert started.out_of_fold_logits is not None
    solved = started.out_of_fold_logits[judged[started.train_mask], 0]
    share = trained_share(offset + solved, offset + gain * scores + bias, outcome)

    for path in filter(None, (network.linear, network.couplings)):
        for name, terms in path.named_buffers():
            if name in ("weights", "expected", "bias"):
                terms *= 1 - share
    network.gain.fill_(share * gain)
    assert network.linear is not None
    network.linear.bias += network.gain.new_tensor(share * (bias - gain * np.mean(levels, axis=0)))


def trained_share(solved: np.ndarray, trained: np.ndarray, outcome: Outcome) -> float:
    """The posterior mean of s in (1 - s) solved + s trained, from both models' held-out logits [sample, output].

    The prior is proportional to 1 - s, so where the data cannot tell the two apart, the trained layers get a third.
    """
    loss = numpy_loss(outcome)
    losses = np.array([loss(solved + share * (trained - solved))[0] for share in _SHARES])
    return float(_SHARES @ softmax(np.log1p(-_SHARES) - losses))
