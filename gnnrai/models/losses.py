"""An outcome's own loss, for torch and for numpy."""

import pkgutil

import numpy as np
import scipy
import torch
from scipy.special import log_ndtr

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.nn.objective import Objective
from gnnrai.stats.ridge import Loss

_GAIN_PENALTY = 1.0
_STEP = 0.05


def objective_of(outcome: Outcome, device: torch.device | str = "cpu") -> Objective:
    arrays = {"labels": outcome.groups} | outcome.loss_terms()
    tensors = {name: torch.tensor(array, device=device) for name, array in arrays.items()}
    objective: Objective = pkgutil.resolve_name(outcome.loss)(**tensors)
    return objective


def numpy_loss(outcome: Outcome) -> Loss:
    objective = objective_of(outcome)

    @torch.enable_grad()
    def loss_and_gradient(logits: np.ndarray) -> tuple[float, np.ndarray]:
        tensor = torch.tensor(logits, requires_grad=True)
        loss = objective.total(tensor)
        (gradient,) = torch.autograd.grad(loss, tensor)
        return loss.item(), gradient.numpy()

    return loss_and_gradient


def calibrate(scores: np.ndarray, outcome: Outcome, offset: np.ndarray | float = 0) -> tuple[float, np.ndarray]:
    """The gain and the bias [output] for which offset + gain * scores + bias has the least loss, for held-out scores.

    The gain is its posterior mean given that it is positive, so that a weak ranking is shrunk and not thrown away.
    For an estimate g with the standard error s, that is g + s pdf(g / s) / cdf(g / s), of the standard normal.
    """
    loss = numpy_loss(outcome)
    spread = scores.std() or 1
    unit_scores = scores / spread

    def penalised(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        value, by_logit = loss(offset + parameters[0] * unit_scores + parameters[1:])
        gradient = np.append((by_logit * unit_scores).sum(), by_logit.sum(0))
        return value + _GAIN_PENALTY / 2 * parameters @ parameters, gradient + _GAIN_PENALTY * parameters

    best = scipy.optimize.minimize(penalised, np.zeros(1 + scores.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6).x
    step = _STEP * np.eye(len(best))[0]
    curvature = (penalised(best + step)[1][0] - penalised(best - step)[1][0]) / (2 * _STEP)
    error = curvature**-0.5
    z = best[0] / error
    gain = best[0] + error * np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
    return gain / spread, best[1:]
