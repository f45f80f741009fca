"""The CPU seconds of one model's epoch and of its attributions, here and in the PyTorch Geometric baseline.

The baseline script supplies the graph sizes, the random graphs and the mix of samples, so both sides get the same job.
"""

import os
import runpy
import statistics
import time
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

import loky
import numpy as np
import psutil
import torch
from captum.attr import IntegratedGradients

from gnnrai.data.tasks.class_outcome import ClassOutcome
from gnnrai.jobs.pool import new_pool
from gnnrai.models.gnnrai.method import Gnnrai, GnnraiSettings
from gnnrai.models.losses import objective_of
from gnnrai.models.networks.loop import TrainingSet, train_stack
from gnnrai.models.predictors.attribution import attribute
from gnnrai.nn.gnnrai import GNNRAI
from gnnrai.nn.predictor import Batch
from gnnrai.nn.shared_graph import SharedGraph
from gnnrai.pipeline.stacks import stack_size

STEPS = 32
EPOCHS = 5
OUR_EXPLAINED = 16
THEIR_EXPLAINED = 3
ROUNDS = 3
"""Both sides take turns, since a shared machine's speed drifts."""

Timer = Callable[[str, str], float]
"""From the baseline script's path and one of its biodomains to CPU seconds."""


class Comparison(NamedTuple):
    their_seconds: float
    our_seconds: float
    ratio: float
    our_gib: float


@cache
def load_baseline(script: str) -> SimpleNamespace:
    return SimpleNamespace(**runpy.run_path(script))


def fits_per_stack(script: str, domain: str, device: str = "cpu") -> int:
    baseline = load_baseline(script)
    nodes = [count for count, _ in baseline.SIZES[domain]]
    return stack_size(nodes, sum(baseline.SUBSETS.values()), device)


def paper_fits(
    script: str, domain: str, count: int, device: str = "cpu", epochs: int = EPOCHS
) -> tuple[list[TrainingSet], ClassOutcome]:
    """Untrained networks of the `paper` preset, which share their random graphs, data and outcome."""
    baseline = load_baseline(script)
    rng = np.random.default_rng(0)
    sizes = baseline.SIZES[domain]
    graphs = []
    for nodes, edges in sizes:
        pairs = baseline.random_graph(nodes, edges, rng)[:, :edges]  # The second half holds the reversed edges.
        graphs.append(SharedGraph.normalised(nodes, pairs, torch.ones(edges)))

    has_layer = []
    for layers, samples in baseline.SUBSETS.items():
        pattern = [layer in layers for layer in range(len(sizes))]
        has_layer += [pattern] * samples
    samples = len(has_layer)
    values = [torch.randn(samples, nodes, device=device) for nodes, _ in sizes]
    data = Batch(values, torch.tensor(has_layer, device=device), covariates=torch.zeros(samples, 0, device=device))
    outcome = ClassOutcome(rng.integers(2, size=samples))
    objective = objective_of(outcome, device)

    settings = GnnraiSettings.checked(**Gnnrai.presets["paper"].model_dump() | {"epochs": epochs})
    torch.set_flush_denormal(True)
    fits = []
    for seed in range(count):
        network = GNNRAI(graphs, outcome.outputs, 0, settings).to(device)
        fits.append(TrainingSet(network, data, objective, settings, seed))
    return fits, outcome


def our_epoch(script: str, domain: str) -> float:
    fits, _ = paper_fits(script, domain, fits_per_stack(script, domain))
    epoch_ends = [time.process_time() for _ in train_stack(fits)]
    return float(np.median(np.diff(epoch_ends))) / len(fits)


def their_epoch(script: str, domain: str) -> float:
    torch.set_num_threads(1)
    return load_baseline(script).epoch_seconds(domain, 1)


def our_gradients(script: str, domain: str) -> float:
    """Seconds per sample with both layers."""
    (fit,), outcome = paper_fits(script, domain, 1)
    network = fit.network.eval().requires_grad_(False)
    data = fit.data.take(torch.arange(OUR_EXPLAINED))
    features = sum(layer.shape[1] for layer in data.values)
    start = time.process_time()
    attribute(network, data, torch.zeros(features), outcome.contrasts, STEPS)
    return (time.process_time() - start) / OUR_EXPLAINED


def their_gradients(script: str, domain: str) -> float:
    """Captum, with all of a sample's steps in one batch of graphs, which is built only once."""
    torch.set_num_threads(1)
    baseline = load_baseline(script)
    rng = np.random.default_rng(0)
    sizes = baseline.SIZES[domain]
    batches = []
    for nodes, edges in sizes:
        index, weights = baseline.gcn_norm(baseline.random_graph(nodes, edges, rng), num_nodes=nodes)
        graph = baseline.Data(x=torch.zeros(nodes, 1), gene=torch.arange(nodes), edge_index=index, edge_weight=weights)
        batches.append(baseline.Batch.from_data_list([graph] * STEPS))
    model = baseline.Model(sizes).eval().requires_grad_(False)

    def log_odds(*layers: torch.Tensor) -> torch.Tensor:
        tokens = [model.token.expand(STEPS, -1, -1)]
        for extractor, batch, values in zip(model.extractors, batches, layers, strict=True):
            batch.x = values.reshape(-1, 1)
            tokens.append(extractor(batch)[:, None])
        integrated = model.encoder(torch.cat(tokens, 1))[:, 0]
        logits = model.heads[-1](integrated)
        return logits[:, 1] - logits[:, 0]

    start = time.process_time()
    for _ in range(THEIR_EXPLAINED):
        sample = tuple(torch.randn(1, nodes) for nodes, _ in sizes)
        IntegratedGradients(log_odds).attribute(sample, n_steps=STEPS)
    return (time.process_time() - start) / THEIR_EXPLAINED


@cache
def in_turns(theirs: Timer, ours: Timer, script: str, domain: str) -> Comparison:
    """The median of each side's rounds. Ours runs in one of the product's own workers."""
    their_times = []
    our_times = []
    most_bytes = 0
    with loky.ProcessPoolExecutor(1) as plain_pool, new_pool(1) as our_pool:
        worker = psutil.Process(our_pool.submit(os.getpid).result())
        for _ in range(ROUNDS):
            their_times.append(plain_pool.submit(theirs, script, domain).result())
            our_times.append(our_pool.submit(ours, script, domain).result())
            most_bytes = max(most_bytes, worker.memory_info().rss)
    their_seconds = statistics.median(their_times)
    our_seconds = statistics.median(our_times)
    return Comparison(their_seconds, our_seconds, their_seconds / our_seconds, most_bytes / 2**30)


def compare_epochs(script: str, domain: str) -> Comparison:
    return in_turns(their_epoch, our_epoch, script, domain)


def compare_gradients(script: str, domain: str) -> Comparison:
    return in_turns(their_gradients, our_gradients, script, domain)
