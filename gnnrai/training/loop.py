"""The one training loop."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from gnnrai.errors import UserError
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Predictor
from gnnrai.spec import Settings


def train_epochs(network: Predictor, data: Batch, objective: Objective, settings: Settings) -> Iterator[float]:
    """Train in place with Adam, yielding each epoch's mean loss."""
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.norm_penalty, fused=True
    )
    complete = data.present.all(1).cpu()
    network.train()
    for _ in range(settings.epochs):
        total = torch.zeros((), device=data.present.device)
        for rows in _batches(complete, settings):
            batch = data.take(rows)
            if settings.input_noise:
                spreads = settings.input_noise * batch.present.T[:, :, None]
                noisy = [
                    layer.addcmul(torch.randn_like(layer), sd) for layer, sd in zip(batch.values, spreads, strict=True)
                ]
                batch = batch._replace(values=noisy)
            optimiser.zero_grad()
            loss = network.loss(batch, objective.take(rows))
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(rows)
        mean = total.item() / len(complete)
        if not math.isfinite(mean):
            raise UserError("The loss diverged. Lower the learning rate, or check the data for extreme values.")
        yield mean
    network.eval()


def _batches(complete: Tensor, settings: Settings) -> Iterator[Tensor]:
    """One epoch's shuffled rows, in batches of nearly equal size, so that no step rests on a few leftover samples."""
    order = torch.randperm(len(complete))
    subsets = [order] if settings.mix_incomplete else [order[complete[order]], order[~complete[order]]]
    for index in torch.randperm(len(subsets)):
        if len(rows := subsets[index]):
            yield from rows.tensor_split(math.ceil(len(rows) / settings.batch_size))
