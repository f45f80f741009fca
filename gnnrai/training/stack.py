"""Training several fits together, in stacks that fit the memory."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch

from gnnrai.training.loop import Lesson, train_stack

OnEpoch = Callable[[int, list[float]], object]
"""Gets a lesson's place and its losses so far."""


def train_all(lessons: Sequence[Lesson], on_epoch: OnEpoch = lambda *_: None) -> list[np.ndarray]:
    """Train each lesson's network in place, and return its loss in each epoch."""
    by_shape, losses = defaultdict(list), dict[int, np.ndarray]()
    for place, lesson in enumerate(lessons):
        by_shape[lesson.shape()].append(place)
    waiting = list(by_shape.values())
    while waiting:
        places, history = waiting.pop(), []
        try:
            for means in train_stack([lessons[place] for place in places]):
                history.append(means)
                on_epoch(places[0], [epoch[0] for epoch in history])
        except (torch.OutOfMemoryError, MemoryError):
            if len(places) == 1:
                raise MemoryError from None
            waiting += [places[: len(places) // 2], places[len(places) // 2 :]]
        else:
            losses.update(zip(places, np.array(history).T, strict=True))
    return [losses[place] for place in range(len(lessons))]
