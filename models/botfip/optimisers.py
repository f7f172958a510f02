"""The optimisers, and the schedule of their learning rate."""

import torch

from srtui.models.botfip.network import Botfip
from srtui.models.botfip.settings import TrainingSettings

_FIRST_SHARE = 0.01  # of the learning rate, where the warm-up starts
_WEIGHT_DECAY = 0.05


class Optimisers:
    """Muon, where it is chosen, takes the layers' matrices, and AdamW takes the rest."""

    def __init__(self, model: Botfip, rules: TrainingSettings, steps: int) -> None:
        self._model, self._rules, self._steps = model, rules, steps
        learning = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
        matrices = [p for name, p in learning if "layers." in name and p.dim() == 2]
        others = [p for name, p in learning if not ("layers." in name and p.dim() == 2)]
        self.named: dict[str, torch.optim.Optimizer] = {
            "others": torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
            "matrices": (
                torch.optim.Muon(
                    matrices, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
                )
                if rules.optimiser == "muon"
                else torch.optim.AdamW(matrices, weight_decay=_WEIGHT_DECAY, fused=True)
            ),
        }

    def step(self, number: int) -> None:
        for optimiser in self.named.values():
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self._rules, number, self._steps)
            optimiser.step()
        self._model.zero_grad()


def learning_rate(rules: TrainingSettings, step: int, steps: int) -> float:
    warm_up = min(rules.warm_up_steps, steps // 10)
    if step < warm_up:
        return rules.learning_rate * (_FIRST_SHARE + (1 - _FIRST_SHARE) * step / warm_up)
    if rules.decay_period:
        return rules.learning_rate * rules.decay_ratio ** (step // rules.decay_period)
    return rules.learning_rate * min(1.0, 2 * (1 - step / steps))
