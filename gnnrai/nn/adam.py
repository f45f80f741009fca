"""Adam (Kingma and Ba 2015), by torch's own fused step."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Stands in for `torch.optim.Adam`, whose first use imports a compiler, which takes longer than a small fit.

    `weight_decay` times each parameter is added to its gradient.
    """

    def __init__(
        self, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float = 0, eps: float = 1e-8
    ) -> None:
        self.parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.eps = eps
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.mean_squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [torch.zeros((), device=parameter.device) for parameter in self.parameters]

    def descend(self, loss: Tensor) -> None:
        """One step down the loss's gradient. A parameter that the loss does not depend on stays as it is."""
        loss.backward()
        gradients = {place: one.grad for place, one in enumerate(self.parameters) if one.grad is not None}
        with torch.no_grad():
            adam(
                params=[self.parameters[place] for place in gradients],
                grads=list(gradients.values()),
                exp_avgs=[self.means[place] for place in gradients],
                exp_avg_sqs=[self.mean_squares[place] for place in gradients],
                max_exp_avg_sqs=[],
                state_steps=[self.steps[place] for place in gradients],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.learning_rate,
                weight_decay=self.weight_decay,
                eps=self.eps,
                maximize=False,
            )
        for parameter in self.parameters:
            parameter.grad = None
