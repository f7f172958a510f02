"""Pre-training and fine-tuning, with checkpoints to resume from."""

import csv
import time
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from srtui.engine.arrays import Integers
from srtui.engine.errors import SrtuiError, first_line
from srtui.models.botfip.checkpoint import WEIGHTS, load_model, save_model
from srtui.models.botfip.data.reading import Batch, DataSet
from srtui.models.botfip.losses import Queue, sequence_loss
from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.optimisers import Optimisers

STATE, CURVE = "state.pt", "curve.csv"
_CURVE_COLUMNS = ("step", "seconds", "sequence", "contrastive", "matching", "validation")
_SECONDS_BETWEEN_CHECKPOINTS = 180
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
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


class Trainer:
    """The batch and the chance draws of a step depend only on its number, so resuming repeats."""

    def __init__(
        self,
        data: DataSet,
        folder: Path,
        device: torch.device,
        fine_tuning: FineTuning | None = None,
    ) -> None:
        if not hasattr(torch.cpu, "get_capabilities"):  # suggesting needs no such recent torch
            raise SrtuiError(
                f"training needs a torch such as 2.13, and this is {torch.__version__}"
            )
        self._data, self._folder, self._device, settings = data, folder, device, data.settings
        self._rules, self._seed = settings.training, settings.data.seed
        self._is_fine_tuning = fine_tuning is not None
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
        self._optimisers = Optimisers(self.model, self._rules, self.steps)
        self._precision = torch.autocast(device.type, torch.bfloat16, _has_bfloat16(device))
        # A run may be resumed with another length, and nothing else changed.
        fixed = settings.model_dump_json(exclude={"training": {"steps", "fine_tuning_steps"}})
        self._identity = f"{fixed} {nodes}"
        self._order: tuple[int, Integers] | None = None
        self.step, self._seconds = 0, 0.0
        self._resume()

    def run(self, until: int | None = None) -> None:
        """Up to the step `until`, or to the end."""
        last = min(until or self.steps, self.steps)
        self._folder.mkdir(parents=True, exist_ok=True)
        if self._device.type == "cpu":
            # On so few tokens, the fused attention is several times slower than the plain.
            torch.backends.cuda.enable_flash_sdp(False)
            torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
        recent, began = [], time.monotonic()
        with tqdm(desc="training", total=self.steps, initial=self.step, unit="step") as progress:
            while self.step < last:
                recent.append(self._learn())
                self.step += 1
                progress.set_postfix(loss=f"{np.mean(recent[-50:], axis=0)[0]:.3f}", refresh=False)
                progress.update()
                if self.step == last or time.monotonic() - began > _SECONDS_BETWEEN_CHECKPOINTS:
                    self._seconds += time.monotonic() - began
                    self._save(np.mean(recent, axis=0).tolist())
                    recent, began = [], time.monotonic()

    def _learn(self) -> list[float]:
        rules = self._rules
        torch.manual_seed(self._seed + self.step)
        pairs = self._pairs_of_step()
        # The paired losses cost several times the sequence loss, so they may see only a share.
        paired = 0 if self._is_fine_tuning else round(rules.paired_share * len(pairs))
        losses = torch.zeros(3, device=self._device)
        if paired:
            batch = self._noisy(pairs[:paired])
            with self._precision:
                image = self.model.image_encoder(batch.pictures)
                spelling = sequence_loss(self.model, image, batch.tokens) / len(pairs)
                both = self._queue.losses(self.model, image, batch.tokens, batch.constants)
            parts = torch.stack([spelling, *both])
            weight = min(1.0, 4 * paired / len(pairs))  # a few pairs give a noisy slope
            torch.autograd.backward(parts[0] + weight * (parts[1] + parts[2]))
            losses += parts.detach()
        for piece in self._pieces(pairs[paired:]):
            batch = self._noisy(piece)
            length = int(self._data.nodes[piece].max()) + 1
            spelling = self._spelling(batch.pictures, batch.tokens[:, :length])
            torch.autograd.backward(spelling / len(pairs))
            losses[0] += spelling.detach() / len(pairs)
        if not nn.utils.clip_grad_norm_(self.model.parameters(), 5.0).isfinite():
            raise SrtuiError(f"training diverged at step {self.step}; lower the learning rate")
        self._optimisers.step(self.step)
        return losses.tolist()

    def _spelling(self, pictures: Pictures, tokens: Tensor) -> Tensor:
        with self._precision:
            return sequence_loss(self.model, self.model.image_encoder(pictures), tokens)

    def _pieces(self, pairs: Integers) -> list[Integers]:
        by_length = pairs[np.argsort(self._data.nodes[pairs], kind="stable")]
        count = -(-len(pairs) // (_CPU_PIECE if self._device.type == "cpu" else self._rules.batch))
        return np.array_split(by_length, count) if count else []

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
        batches = (self._data.batch(piece, self._device) for piece in self._pieces(pairs))
        total = sum(float(self._spelling(batch.pictures, batch.tokens)) for batch in batches)
        return total / len(pairs) if len(pairs) else None

    def _save(self, losses: list[float]) -> None:
        state = {
            "identity": self._identity,
            "step": self.step,
            "seconds": self._seconds,
            **{name: part.state_dict() for name, part in self._parts().items()},
        }
        torch.save(state, draft := self._folder / f"{STATE}.part")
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
