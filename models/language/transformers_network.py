"""A Hugging Face model, on CUDA in half precision or on the CPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    DynamicCache,
    DynamicLayer,
)

from srtui.engine.opro.sampler import Prompt
from srtui.models.language.decoding import LONGEST_CONTEXT, Logits

# On a CPU float32 is the fastest, but it doubles the memory that the weights take.
_LARGEST_FOR_FLOAT32 = 4e9


def can_see(folder: Path) -> bool:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    has_processor = any(folder.glob("*processor_config.json"))
    return has_processor and type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING


class TransformersNetwork:
    """The lines are branches of one sequence, and a mask shows each token only its ancestors.

    So the prompt's cache exists once. No mask holds for recurrent layers or a sliding window, and
    with those the lines are the rows of a batch, each with a copy.
    """

    sees = False
    _loader: Any = AutoModelForCausalLM

    def __init__(self, folder: Path, name: str) -> None:
        """It takes every GPU that torch can see."""
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._tokenizer = tokenizer
        self._model: Any = self._loader.from_pretrained(
            folder,
            dtype=_precision(folder, on_gpu=gpus > 0),
            device_map=("cpu", "cuda", "auto")[min(gpus, 2)],
            trust_remote_code=False,
            use_safetensors=True,
        )
        self._device = self._model.device
        config = self._model.config.get_text_config()
        self.description = name
        self.is_on_gpu = gpus > 0
        self.context = min(LONGEST_CONTEXT, getattr(config, "max_position_embeddings", 1024))
        self.vocabulary = llguidance.hf.from_tokenizer(
            tokenizer, n_vocab=max(config.vocab_size, len(tokenizer)), slices=[]
        )
        self._forget()
        self.can_rewind = all(type(layer) is DynamicLayer for layer in self._cache.layers)
        self._position = 0
        self._sees = torch.ones(1, 0, dtype=torch.bool)  # [line, cached token]

    def encode(self, prompt: Prompt) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer.encode(f"{prompt.instruction}\n\n{prompt.reply_start}"))
        turns = [{"role": "user", "content": prompt.instruction}]
        text = self._tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return list(self._tokenizer.encode(text + prompt.reply_start, add_special_tokens=False))

    def prefill(self, kept: int, tokens: Sequence[int], **picture: object) -> Logits:
        if not kept:
            self._forget()
        elif surplus := self._sees.shape[1] - kept:
            self._cache.crop(-surplus)
        self._position = kept + len(tokens)
        self._sees = torch.ones(1, self._position, dtype=torch.bool)
        return self._run([tokens], logits_to_keep=1, **picture)

    def extend(self, parents: Sequence[int], tokens: Sequence[int]) -> Logits:
        positions = torch.full((1, len(tokens)), self._position, device=self._device)
        self._position += 1
        if not self.can_rewind:
            return self._run([[token] for token in tokens], parents, position_ids=positions.T)
        itself = torch.eye(len(tokens), dtype=torch.bool)
        self._sees = torch.cat([self._sees[list(parents)], itself], dim=1)
        mask = torch.zeros(self._sees.shape, dtype=self._model.dtype)
        mask.masked_fill_(~self._sees, torch.finfo(mask.dtype).min)
        mask = mask[None, None].to(self._device)  # [batch, head, line, cached token]
        return self._run([tokens], attention_mask=mask, position_ids=positions)

    def _forget(self) -> None:
        self._cache: Any = DynamicCache(config=self._model.config)

    def _run(
        self, rows: Sequence[Sequence[int]], parents: Sequence[int] = (), /, **options: object
    ) -> Logits:
        """With `parents`, each row goes on from that row of the last batch."""
        try:
            with torch.inference_mode():
                if parents:
                    self._cache.reorder_cache(torch.tensor(parents))
                output = self._model(
                    input_ids=torch.tensor(rows, device=self._device),
                    cache=self._cache,
                    use_cache=True,
                    **options,
                )
                logits: Logits = output.logits.flatten(0, 1).float().cpu().numpy()
        except torch.OutOfMemoryError as error:
            self._forget()  # to give its memory back
            raise MemoryError from error
        return logits


def _precision(folder: Path, on_gpu: bool) -> torch.dtype:
    if on_gpu:
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    weights = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    return torch.float32 if weights <= _LARGEST_FOR_FLOAT32 else torch.bfloat16
