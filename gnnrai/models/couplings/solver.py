"""Choosing and weighing coupling terms, with inner folds deciding whether they count at all.

Each term gets the z of its covariance with what the linear path leaves of the outcome. At a threshold h, its weight is
sign(z) max(|z| - h, 0). Each threshold is scored in inner folds, by the t of its held-out scores against that
residual. The thresholds are averaged by their Bayes factors exp(t² / 4), beside a model with no terms that starts with
most of the belief. The 4 is not a 2 because cross-validation uses each pair of samples twice, which can double the
variance of t.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gnnrai.arrays import blocks
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.losses import calibrate
from gnnrai.nn.coupling_path import LARGEST_Z, TERMS, coupling_terms
from gnnrai.stats.least_squares import residuals

THRESHOLDS = np.array([1.5, 2.25, 3.0, 3.75])
_PRIOR_ODDS = 0.04
_NEGLIGIBLE_BELIEF = 0.2
_CELLS_PER_PASS = 2**17
_LEAST_TERMS_PER_PASS = 4


class Terms(NamedTuple):
    """ends: [2, term]. correlations, means: [term]. values: [sample, term], centred, and 0 where not measured."""

    ends: np.ndarray
    correlations: np.ndarray
    means: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Nodes:
    """z, measured: [node, sample], so that gathering nodes reads whole rows. centres, spreads: [node]."""

    z: np.ndarray
    measured: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, measured: np.ndarray) -> "Nodes":
        """From values [sample, node] that are 0 where they are not `measured`."""
        samples, nodes = values.shape
        z = np.empty((nodes, samples), "float32")
        by_node = np.ascontiguousarray(measured.T)
        centres = np.empty(nodes, "float32")
        spreads = np.empty(nodes, "float32")
        for part in blocks(nodes, samples):
            of_part = np.ascontiguousarray(values[:, part].T)
            counts = by_node[part].sum(1).clip(1)
            centres[part] = of_part.sum(1) / counts
            centred = (of_part - centres[part, None]) * by_node[part]
            spreads[part] = np.sqrt(np.square(centred).sum(1) / counts).clip(1e-6)
            z[part] = (centred / spreads[part, None]).clip(-LARGEST_Z, LARGEST_Z)
        return cls(z, by_node, centres, spreads)

    def among(self, samples: np.ndarray) -> "Nodes":
        """For the marked samples alone."""
        if samples.all():
            return self
        return Nodes(self.z.compress(samples, 1), self.measured.compress(samples, 1), self.centres, self.spreads)

    def terms(self, ends: np.ndarray) -> Terms:
        first, second = self.z[ends]
        both = self.measured[ends[0]] & self.measured[ends[1]]
        is_complete = both.all()
        counts = np.float32(both.shape[1]) if is_complete else both.sum(1, dtype="float32").clip(1)
        correlations = np.einsum("ts,ts->t", first, second) / counts * (ends[0] != ends[1])
        values = coupling_terms(first, second, correlations[:, None])
        if not is_complete:
            values *= both
        means = values.sum(1) / counts
        values -= means[:, None] if is_complete else means[:, None] * both
        return Terms(ends, correlations, means, values.T)

    def in_passes(self, ends: np.ndarray) -> Iterator[Terms]:
        step = max(_LEAST_TERMS_PER_PASS, _CELLS_PER_PASS // self.z.shape[1])
        for start in range(0, ends.shape[1], step):
            yield self.terms(ends[:, start : start + step])


class Solution(NamedTuple):
    """weights: [term, output]. bias: [output]. out_of_fold_logits: [sample, output]."""

    terms: Terms
    weights: np.ndarray
    bias: np.ndarray
    out_of_fold_logits: np.ndarray


def solve(
    nodes: Nodes,
    ends: np.ndarray,
    known_columns: np.ndarray,
    outcome: Outcome,
    offset: np.ndarray,
    inner_folds: list[np.ndarray],
    donors: int,
) -> Solution | None:
    """What the terms along `ends` add to the out-of-fold logits `offset`. None if the inner folds show nothing."""
    if not ends.size or not inner_folds:
        return None
    everyone = np.ones(len(offset), bool)
    explained = np.column_stack([known_columns, offset])
    trainings = [*(~held_out for held_out in inner_folds), everyone]
    # [training set, sample, output]
    targets = np.array([residuals(outcome.targets(), explained, rows) * rows[:, None] for rows in trainings])
    *inner_rules, final_rule = _rules(nodes, ends, targets.astype("float32"))

    # [threshold, sample, output]
    scores = np.zeros((len(THRESHOLDS), *offset.shape))
    for held_out, (terms, weights) in zip(inner_folds, inner_rules, strict=True):
        scores[:, held_out] = terms.values[held_out] @ weights
    belief, shares = _belief(scores, targets[-1], explained, donors)
    if belief < _NEGLIGIBLE_BELIEF:
        return None
    mixed_scores = np.tensordot(shares, scores, 1)
    gain, bias = calibrate(mixed_scores, outcome, offset)
    terms, weights = final_rule
    mixed_weights = np.tensordot(shares, weights, 1)
    return Solution(terms, belief * gain * mixed_weights, belief * bias, belief * (gain * mixed_scores + bias))


def _rules(nodes: Nodes, ends: np.ndarray, targets: np.ndarray) -> Iterator[tuple[Terms, np.ndarray]]:
    """For each training set, its strongest terms and their weights [threshold, term, output].

    The weights have unit length, so that the inner folds' scores share a scale.
    """
    unit_targets = targets / np.linalg.norm(targets, axis=1, keepdims=True).clip(1e-12)
    side_by_side = np.hstack(list(unit_targets))
    parts = [terms.values.T @ side_by_side / _spreads(terms)[:, None] for terms in nodes.in_passes(ends)]
    for z in np.split(np.vstack(parts), len(targets), axis=1):
        strength = np.abs(z).max(1)
        strongest = np.argsort(-strength, kind="stable")[: TERMS + 1]
        floor = strength[strongest[-1]] if len(strongest) > TERMS else 0
        chosen = strongest[:TERMS]
        excess = np.abs(z[chosen]) - np.maximum(THRESHOLDS, floor)[:, None, None]
        weights = np.sign(z[chosen]) * excess.clip(0)
        weights /= np.linalg.norm(weights, axis=(1, 2), keepdims=True).clip(1e-12)
        terms = nodes.terms(ends[:, chosen])
        yield terms, weights / _spreads(terms)[:, None]


def _spreads(terms: Terms) -> np.ndarray:
    squares = np.einsum("st,st->t", terms.values, terms.values)
    return np.sqrt(squares / len(terms.values)).clip(1e-3)


def _belief(scores: np.ndarray, target: np.ndarray, explained: np.ndarray, donors: int) -> tuple[float, np.ndarray]:
    """The chance that the terms add anything and, if they do, each threshold's share."""
    everyone = np.ones(len(target), bool)
    new = np.array([residuals(score, explained, everyone).ravel() for score in scores])
    correlations = new @ target.ravel() / (np.linalg.norm(new, axis=1) * np.linalg.norm(target)).clip(1e-12)
    squared_t = -donors * np.log1p(-(correlations.clip(0, 0.999) ** 2))
    log_odds = squared_t / 4 + np.log(_PRIOR_ODDS / len(THRESHOLDS))
    return float(1 - softmax([0, *log_odds])[0]), softmax(log_odds)
