"""The one training loop. It takes several fits in one pass, each with the result that it would have alone."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from gnnrai.errors import UserError
from gnnrai.models.settings import LoopSettings
from gnnrai.nn.adam import Adam
from gnnrai.nn.objective import Objective
from gnnrai.nn.predictor import Batch, Predictor
from gnnrai.nn.stacking import stacked, unstack

_EMPTY_ROW = -1
"""A stack's data end in a sample with no layer and no outcome, which fills its short batches."""


class TrainingSet(NamedTuple):
    """A network with its training samples. `seed` fixes their order and their noise."""

    network: Predictor
    data: Batch
    objective: Objective
    settings: LoopSettings
    seed: int

    def subsets(self) -> list[Tensor]:
        """The rows that may share a batch."""
        together = self.data.present.all(1).cpu() | self.settings.mix_incomplete
        return [marked.nonzero()[:, 0] for marked in (together, ~together) if marked.any()]

    def epoch_sizes(self) -> list[int]:
        """How many rows of each subset an epoch draws."""
        share = min(1, self.settings.epoch_samples / len(self.data.present))
        return [math.ceil(share * len(rows)) for rows in self.subsets()]

    def shape(self) -> Hashable:
        """Training sets of one shape can be stacked."""
        if not self.network.stacks:
            return id(self)
        sizes = tuple(tensor.shape for tensor in self.network.state_dict().values())
        steps = tuple(math.ceil(size / self.settings.batch_size) for size in self.epoch_sizes())
        return self.settings, sizes, steps


class _Step(NamedTuple):
    """rows: [fit, sample], on the device. sizes: each fit's real samples. most: as in `Batch`."""

    rows: Tensor
    sizes: list[int]
    most: list[int]


def train_stack(sets: Sequence[TrainingSet]) -> Iterator[list[float]]:
    """Train sets of one shape with Adam, yielding each epoch's mean losses.

    Nothing inside an epoch waits for the device. Of several networks, none changes until the last epoch is done.
    """
    settings = sets[0].settings
    networks = [one.network for one in sets]
    is_stack = len(sets) > 1
    network = stacked(networks) if is_stack else networks[0]
    data = joined_data([one.data for one in sets]) if is_stack else sets[0].data
    objective = sets[0].objective.joined([one.objective for one in sets]) if is_stack else sets[0].objective
    device = data.present.device
    batcher = _Batcher(sets, data.present)
    noise_generators = [torch.Generator(device).manual_seed(one.seed + 2) for one in sets]
    optimiser = Adam(network.parameters(), settings.learning_rate, weight_decay=settings.norm_penalty)
    torch.manual_seed(sets[0].seed)  # For dropout, which only networks that do not stack have.

    network.train()
    for epoch in range(settings.epochs):
        total = torch.zeros(len(sets), device=device)
        for step in batcher.epoch(epoch):
            rows = step.rows if is_stack else step.rows[0]
            batch = data.take(rows)._replace(most=step.most)
            if settings.input_noise:
                batch = _with_noise(batch, step.sizes, noise_generators, settings.input_noise)
            loss = network.loss(batch, objective.take(rows))
            optimiser.descend(loss.sum())
            total += loss.detach() * (rows != _EMPTY_ROW).sum(-1)
        means = (total.cpu() / batcher.drawn).tolist()
        if not all(map(math.isfinite, means)):
            raise UserError("The loss diverged. Lower the learning rate, or check the data for extreme values.")
        yield means

    if is_stack:
        unstack(network, networks)
    for trained in networks:
        trained.eval().requires_grad_(False)


def joined_data(batches: Sequence[Batch]) -> Batch:
    """All their samples in a row, and then the empty one."""

    def join(parts: Sequence[Tensor]) -> Tensor:
        return torch.cat([*parts, torch.zeros_like(parts[0][:1])])

    logits = [batch.out_of_fold_logits for batch in batches if batch.out_of_fold_logits is not None]
    return Batch(
        values=[join(layer) for layer in zip(*(batch.values for batch in batches), strict=True)],
        present=join([batch.present for batch in batches]),
        covariates=join([batch.covariates for batch in batches]),
        out_of_fold_logits=join(logits) if logits else None,
    )


class _Batcher:
    """Shuffles each set's rows on its own, and lays the sets' batches side by side."""

    def __init__(self, sets: Sequence[TrainingSet], present: Tensor) -> None:
        self.device = present.device
        self.present = present.cpu()
        self.batch_size = sets[0].settings.batch_size
        self.epoch_sizes = [one.epoch_sizes() for one in sets]
        self.drawn = torch.tensor([sum(of_fit) for of_fit in self.epoch_sizes])
        sizes = torch.tensor([len(one.data.present) for one in sets])
        starts = sizes.cumsum(0) - sizes
        self.subsets = [[rows + start for rows in one.subsets()] for one, start in zip(sets, starts, strict=True)]
        self.generators = [torch.Generator().manual_seed(one.seed + 1) for one in sets]

    def epoch(self, number: int) -> Iterator[_Step]:
        by_fit = [list(self._batches(fit, number)) for fit in range(len(self.subsets))]
        by_step = list(zip(*by_fit, strict=True))
        # [step, fit, sample]
        padded = pad_sequence([rows for step in by_step for rows in step], batch_first=True, padding_value=_EMPTY_ROW)
        padded = padded.view(len(by_step), len(by_fit), -1)
        has_layer = self.present[padded] & (padded != _EMPTY_ROW)[..., None]
        most = has_layer.sum(2).amax(1).tolist()
        for step, rows in enumerate(padded.to(self.device)):
            sizes = [len(batch) for batch in by_step[step]]
            yield _Step(rows[:, : max(sizes)], sizes, most[step])

    def _batches(self, fit: int, epoch: int) -> Iterator[Tensor]:
        """Of nearly equal size, so that no step rests on a few leftover samples. The subsets take turns to go first."""
        subsets = list(zip(self.subsets[fit], self.epoch_sizes[fit], strict=True))
        for rows, size in reversed(subsets) if epoch % 2 else subsets:
            shuffled = rows[torch.randperm(len(rows), generator=self.generators[fit])]
            yield from shuffled[:size].tensor_split(math.ceil(size / self.batch_size))


def _with_noise(batch: Batch, sizes: list[int], generators: list[torch.Generator], spread: float) -> Batch:
    """Each fit draws its own noise, for its real samples alone. A layer that a sample lacks stays zero."""
    widths = [layer.shape[-1] for layer in batch.values]
    noise = batch.values[0].new_zeros(len(sizes), max(sizes), sum(widths))
    for of_fit, size, generator in zip(noise, sizes, generators, strict=True):
        of_fit[:size].normal_(0, spread, generator=generator)
    values = []
    for place, of_layer in enumerate(noise.split(widths, 2)):
        layer = batch.values[place]
        values.append(layer.addcmul(of_layer.view_as(layer), batch.present[..., place, None]))
    return batch._replace(values=values)
