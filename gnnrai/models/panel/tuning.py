"""Choosing the rule for each size, and calibrating its scores, in inner folds of the training samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.folds import inner_folds
from gnnrai.models.panel.selection import Candidates, Choice, Rule, Selector, sample_weights
from gnnrai.stats.ridge import Linear

_PENALTIES = (1.5, 0.4, 6.0)
"""The usual one comes first."""
_LEAST_SIZE_FOR_A_REFERENCE = 5
_STANDARD_ERRORS = 1.5
"""By this much must another rule beat the usual one. Inner folds are small, and their favourite is often luck."""
_LEAST_SLOPE = 0.25
_PRIOR_PRECISION = 0.1
"""Of the slope around 1, and of the intercepts around 0. It keeps them finite where the classes separate."""


class Tuned(NamedTuple):
    rule: Rule
    choice: Choice
    """Its scores are logits."""


def tuned_panels(candidates: Candidates, sizes: Sequence[int], seed: int) -> dict[int, Tuned]:
    """A panel of each size. Each is what it would be if no other size were asked for."""
    references = (False,) if candidates.normalised is None else (False, True)
    rules = [Rule(penalty, reference) for penalty in _PENALTIES for reference in references]
    scores, is_scored = _inner_scores(candidates, rules, sizes, seed)
    outcome = candidates.outcome.take(is_scored)
    selector = Selector(candidates, max(sizes))
    panels = {}
    for size, by_rule in zip(sizes, scores[:, :, is_scored], strict=True):
        rule = Rule(_PENALTIES[0], references[-1] and size >= _LEAST_SIZE_FOR_A_REFERENCE)
        if not is_scored.any():
            panels[size] = Tuned(rule, selector.choose(rule, size))
            continue
        best = _best_rule(by_rule, outcome, rules.index(rule))
        slope, intercepts = _calibration(by_rule[best], outcome)
        choice = selector.choose(rules[best], size)
        linear = Linear(slope * choice.linear.weights, slope * choice.linear.bias + intercepts)
        panels[size] = Tuned(rules[best], choice._replace(linear=linear))
    return panels


def _inner_scores(
    candidates: Candidates, rules: Sequence[Rule], sizes: Sequence[int], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """[size, rule, sample, output] from the inner fold that held each sample out, and the samples that one did."""
    scores = np.zeros((len(sizes), len(rules), len(candidates.values), candidates.outcome.outputs))
    is_scored = np.zeros(len(candidates.values), bool)
    for held_out in inner_folds(candidates.outcome, candidates.donors, seed):
        adjusted = candidates.adjusted_in(~held_out)
        selector = Selector(adjusted.take(~held_out), max(sizes))
        values = adjusted.values[held_out]
        for size, by_rule in zip(sizes, scores, strict=True):
            for rule, by_sample in zip(rules, by_rule, strict=True):
                by_sample[held_out] = selector.choose(rule, size).scores(values)
        is_scored |= held_out
    return scores, is_scored


def _best_rule(scores: np.ndarray, outcome: Outcome, usual: int) -> int:
    """Of scores [rule, sample, output], by their squared error once each rule's are scaled to fit best."""
    weights = sample_weights(outcome)
    targets = outcome.targets()
    targets = targets - weights @ targets
    slopes = (scores * targets).sum(2) @ weights / ((scores**2).sum(2) @ weights).clip(1e-12)
    errors = weights * ((targets - slopes.clip(0)[:, None, None] * scores) ** 2).sum(2)
    gains = errors[usual] - errors
    sure_gains = gains.sum(1) - _STANDARD_ERRORS * gains.std(1) * np.sqrt(len(weights))
    return int(sure_gains.argmax()) if sure_gains.max() > 0 else usual


def _calibration(scores: np.ndarray, outcome: Outcome) -> tuple[float, np.ndarray]:
    """The likeliest slope and intercepts [output] that turn these held-out scores into logits.

    Scores that seem to run the wrong way are only made faint, since it was luck that turned them.
    """
    start = np.append(1.0, np.zeros(outcome.outputs))

    def gradient(line: np.ndarray) -> np.ndarray:
        slopes = _likelihood_slopes(line[0] * scores + line[1:], outcome)
        return np.append((slopes * scores).sum(), slopes.sum(0)) - _PRIOR_PRECISION * (line - start)

    solution = scipy.optimize.root(gradient, start)
    line = solution.x if solution.success else start
    return max(_LEAST_SLOPE, line[0]), line[1:]


def _likelihood_slopes(logits: np.ndarray, outcome: Outcome) -> np.ndarray:
    """[sample, output]: the slope of the log likelihood in each logit."""
    if outcome.is_categorical:
        weights = len(logits) * sample_weights(outcome)
        return weights[:, None] * (outcome.targets() - scipy.special.softmax(logits, axis=1))
    contrast = outcome.contrasts[:, 0]
    return np.outer(outcome.score_terms(logits @ contrast)[0], contrast)
