"""The optimisers, and the schedule of their learning rate."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from srtui.models.botfip.network import Botfip
from srtui.models.botfip.settings import TrainingSettings

_FIRST_SHARE = 0.01  # of the learning rate, where the warm-up starts
_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.95
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5  # Keller Jordan's, for Muon


class StackedMuon(torch.optim.Optimizer):
    """`torch.optim.Muon` with "match_rms_adamw", but matrices of one shape are taken together.

    One by one, they would keep a GPU waiting for the host.
    """

    def __init__(self, matrices: list[nn.Parameter]) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            slopes, state = torch.stack([m.grad for m in matrices]), self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(slopes)
            momentum = state["momentum"].lerp_(slopes, 1 - _MOMENTUM)
            updates = _orthogonal(slopes.lerp_(momentum, _MOMENTUM).bfloat16())
            size = 0.2 * max(matrices[0].shape) ** 0.5  # as large as a step of AdamW
            torch._foreach_mul_(matrices, 1 - rate * _WEIGHT_DECAY)
            torch._foreach_add_(matrices, slopes.copy_(updates).unbind(), alpha=-rate * size)


def _orthogonal(stack: Tensor) -> Tensor:
    """Newton-Schulz iterations bring each matrix's singular values near 1."""
    if stack.shape[1] > stack.shape[2]:
        return _orthogonal(stack.mT).mT
    a, b, c = _QUINTIC
    stack = stack / torch.linalg.vector_norm(stack, dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = stack @ stack.mT
        stack = stack.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), stack, beta=a)
    return stack


class Optimisers:
    """Muon, where it is chosen, takes the layers' matrices, and AdamW takes the rest."""

    def __init__(self, model: Botfip, rules: TrainingSettings) -> None:
        self._rules = rules
        learning = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
        matrices = [p for name, p in learning if "layers." in name and p.dim() == 2]
        others = [p for name, p in learning if not ("layers." in name and p.dim() == 2)]
        self.named: dict[str, torch.optim.Optimizer] = {
            "others": torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
            "matrices": (
                StackedMuon(matrices)
                if rules.optimiser == "muon"
                else torch.optim.AdamW(matrices, weight_decay=_WEIGHT_DECAY, fused=True)
            ),
        }

    def step(self, number: int, steps: int) -> None:
        for optimiser in self.named.values():
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self._rules, number, steps)
            optimiser.step()
            optimiser.zero_grad()


def learning_rate(rules: TrainingSettings, step: int, steps: int) -> float:
    warm_up = min(rules.warm_up_steps, steps // 10)
    if step < warm_up:
        return rules.learning_rate * (_FIRST_SHARE + (1 - _FIRST_SHARE) * step / warm_up)
    if rules.decay_period:
        return rules.learning_rate * rules.decay_ratio ** (step // rules.decay_period)
    return rules.learning_rate * min(1.0, 2 * (1 - step / steps))
