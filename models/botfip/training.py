"""Pre-training and fine-tuning, with checkpoints to resume from."""

import csv
import math
import time
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import NoReturn

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from tqdm import tqdm

from srtui.engine.arrays import Integers
from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.checkpoint import WEIGHTS, load_model, save_model
from srtui.models.botfip.data.reading import Batch, DataSet
from srtui.models.botfip.losses import Queue, sequence_loss
from srtui.models.botfip.network import Botfip
from srtui.models.botfip.optimisers import Optimisers

STATE, CURVE = "state.pt", "curve.csv"
_CURVE_COLUMNS = ("step", "seconds", "sequence", "contrastive", "matching", "validation")
_SECONDS_BETWEEN_CHECKPOINTS, _FEWEST_CHECKPOINTS = 180, 10
_SECONDS_BETWEEN_REPORTS = 2  # reading the losses makes the host wait for a GPU
_HELD_SHARE = 0.7  # of a GPU's free memory, which a data set may take
_VALIDATION_PAIRS = 4000
_CPU_PIECE = 128  # pairs; a batch goes in pieces of like length, which also fit the CPU's cache


@dataclass(frozen=True)
class FineTuning:
    start: Path  # a pre-trained checkpoint
    nodes: int


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Older torches cannot tell.
    features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


class Trainer:
    """The batch and the chance draws of a step depend only on its number, so resuming repeats.

    With `minutes`, the run's length in steps is forecast from its pace, again after each step.
    """

    def __init__(
        self,
        data: DataSet,
        folder: Path,
        device: torch.device,
        fine_tuning: FineTuning | None = None,
        minutes: float | None = None,
    ) -> None:
        self._data, self._folder, self._device, settings = data, folder, device, data.settings
        self._rules, self._seed = settings.training, settings.data.seed
        self._is_fine_tuning, self._minutes = fine_tuning is not None, minutes
        nodes = fine_tuning.nodes if fine_tuning else None
        self._pairs = data.pairs("training", nodes)
        self._validation = data.pairs("validation", nodes)
        if not len(self._pairs):
            raise SrtuiError(f"the data set has no training pairs with {nodes} nodes")
        torch.manual_seed(self._seed)
        self.model = (load_model(fine_tuning.start) if fine_tuning else Botfip(settings)).to(device)
        if not data.suits(self.model):
            raise SrtuiError(
                "the checkpoint's pictures, operators or node counts are not the data's"
            )
        self.model.train().image_encoder.requires_grad_(fine_tuning is None)
        self.steps = self._rules.fine_tuning_steps if fine_tuning else self._rules.steps
        self._queue = Queue(self._rules.queue, max(settings.data.trees.nodes) + 1).to(device)
        self._optimisers = Optimisers(self.model, self._rules)
        self._precision = torch.autocast(device.type, torch.bfloat16, _has_bfloat16(device))
        self._piece = _CPU_PIECE if device.type == "cpu" else self._rules.batch
        # A run may be resumed with another length, and nothing else changed.
        fixed = settings.model_dump_json(exclude={"training": {"steps", "fine_tuning_steps"}})
        self._identity = f"{fixed} {nodes}"
        self._order: tuple[int, Integers] | None = None
        self.step, self._seconds = 0, 0.0
        self._resume()
        self._forecast()
        if device.type == "cuda" and data.size < _HELD_SHARE * torch.cuda.mem_get_info()[0]:
            data.hold_on(device)

    def run(self, until: int | None = None) -> None:
        """Up to the step `until`, or to the end."""
        self._folder.mkdir(parents=True, exist_ok=True)
        # On so few tokens, the fused attention is several times slower than the plain.
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
        with (
            sdpa_kernel(SDPBackend.MATH),
            tqdm(desc="training", total=self.steps, initial=self.step, unit="step") as progress,
        ):
            while self.step < min(until or self.steps, self.steps):
                self._save(self._stretch(until, progress))

    def _stretch(self, until: int | None, progress: tqdm[NoReturn]) -> list[float]:
        """Trains up to the next checkpoint, and gives the mean losses."""
        first, began, earlier = self.step, time.monotonic(), self._seconds
        part, totals = self._part_of_run(), torch.zeros(4, device=self._device)
        reported, is_due = began, False
        while not is_due:
            totals += self._learn()
            now = time.monotonic()
            self.step, self._seconds = self.step + 1, earlier + now - began
            self._forecast()
            is_due = (
                self.step in (until, self.steps)
                or self._part_of_run() > part
                or now - began > _SECONDS_BETWEEN_CHECKPOINTS
            )
            if is_due or now - reported > _SECONDS_BETWEEN_REPORTS:
                *losses, slope = (totals / (self.step - first)).tolist()
                if not math.isfinite(slope):
                    raise SrtuiError(
                        f"training diverged by step {self.step}; lower the learning rate"
                    )
                progress.total, reported = self.steps, now
                progress.set_postfix(loss=f"{losses[0]:.3f}", refresh=False)
                progress.update(self.step - progress.n)
        return losses

    def _part_of_run(self) -> int:
        if self._minutes:
            return int(_FEWEST_CHECKPOINTS * self._seconds / (60 * self._minutes))
        return _FEWEST_CHECKPOINTS * self.step // self.steps

    def _forecast(self) -> None:
        if self._minutes and self.step:
            self.steps = max(self.step, math.ceil(self.step * 60 * self._minutes / self._seconds))

    def _learn(self) -> Tensor:
        """One step. Its three losses and the size of its slope stay on the device."""
        rules = self._rules
        torch.manual_seed(self._seed + self.step)
        pairs = self._pairs_of_step()
        # The paired losses cost several times the sequence loss, so they may see only a share.
        paired = 0 if self._is_fine_tuning else round(rules.paired_share * len(pairs))
        figures = torch.zeros(4, device=self._device)
        for piece in self._pieces(pairs, paired):
            batch = self._noisy(piece)
            with self._precision:
                image = self.model.image_encoder(batch.pictures)
                loss = self._spelling(piece, image, batch) / len(pairs)
                figures[:1].add_(loss.detach())
                if paired:
                    shown = (part[:paired] for part in (image, batch.tokens, batch.constants))
                    both = torch.stack(self._queue.losses(self.model, *shown))
                    figures[1:3].add_(both.detach())
                    loss, paired = loss + rules.paired_weight * both.sum(), 0
            torch.autograd.backward(loss)
        figures[3:].add_(nn.utils.clip_grad_norm_(self.model.parameters(), 5.0))
        self._optimisers.step(self.step, self.steps)
        return figures

    def _spelling(self, pairs: Integers, image: Tensor, batch: Batch) -> Tensor:
        length = int(self._data.nodes[pairs].max()) + 1
        return sequence_loss(self.model, image, batch.tokens[:, :length])

    def _pieces(self, pairs: Integers, together: int = 0) -> list[Integers]:
        """The first piece begins with the first `together` pairs."""
        if len(pairs) <= self._piece:
            return [pairs]
        rest = pairs[together:][np.argsort(self._data.nodes[pairs[together:]], kind="stable")]
        by_length = np.array_split(rest, math.ceil(len(rest) / self._piece) or 1)
        return [piece for piece in (pairs[:together], *by_length) if len(piece)]

    def _pairs_of_step(self) -> Integers:
        size = min(self._rules.batch, len(self._pairs))
        epoch, place = divmod(self.step, len(self._pairs) // size)
        if self._order is None or self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([self._seed, epoch]).permutation(self._pairs)
        return self._order[1][place * size : (place + 1) * size]

    def _noisy(self, pairs: Integers) -> Batch:
        batch = self._data.batch(pairs, self._device)
        if not self._rules.image_noise:
            return batch
        deviations = self._rules.image_noise * torch.rand(len(pairs), 1, 1, 1, device=self._device)
        return Batch(batch.pictures.noisy(deviations), batch.tokens, batch.constants)

    @torch.no_grad()
    def validation_loss(self) -> float | None:
        """In nats a tree."""
        pairs = np.random.default_rng(0).permutation(self._validation)[:_VALIDATION_PAIRS]
        total = 0.0
        for piece in filter(len, self._pieces(pairs)):
            batch = self._data.batch(piece, self._device)
            with self._precision:
                total += float(
                    self._spelling(piece, self.model.image_encoder(batch.pictures), batch)
                )
        return total / len(pairs) if len(pairs) else None

    def _save(self, losses: list[float]) -> None:
        state = {
            "identity": self._identity,
            "step": self.step,
            "seconds": self._seconds,
            **{name: part.state_dict() for name, part in self._parts().items()},
        }
        torch.save(state, draft := self._folder / f"{STATE}.part")
        if self._minutes and not self._is_fine_tuning:  # the weights tell how to repeat the run
            rules = self._rules.model_copy(update={"steps": self.steps})
            self.model.settings = self.model.settings.model_copy(update={"training": rules})
        save_model(self.model, self._folder / WEIGHTS)
        draft.replace(self._folder / STATE)
        with (self._folder / CURVE).open("a", newline="") as file:
            figures = (*losses, self.validation_loss())
            row = [self.step, round(self._seconds), *(f and round(f, 4) for f in figures)]
            csv.writer(file).writerows([row] if file.tell() else [_CURVE_COLUMNS, row])

    def _resume(self) -> None:
        if not (file := self._folder / STATE).exists():
            if (self._folder / WEIGHTS).exists():
                raise SrtuiError(f"{self._folder} holds a model already; choose a new folder")
            return
        try:
            state = torch.load(file, self._device, weights_only=True)
            if state["identity"] != self._identity:
                raise SrtuiError(f"{self._folder} holds a run with other settings")
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
            self.step, self._seconds = state["step"], state["seconds"]
        except (OSError, RuntimeError, KeyError, EOFError, UnpicklingError) as error:
            raise SrtuiError(f"cannot resume from {file}: {first_line(error)}") from error

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"model": self.model, "queue": self._queue, **self._optimisers.named}
