"""A Hugging Face model, on CUDA in half precision or on the CPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance.hf
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from srtui.engine.opro.sampler import Prompt
from srtui.models.language.decoding import LONGEST_CONTEXT, Logits

# On a CPU float32 is the fastest, but it doubles the memory that the weights take.
_LARGEST_FOR_FLOAT32 = 4e9


def free_gpu_bytes() -> int:
    return torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else 0


class TransformersNetwork:
    """The lines are branches of one sequence, and a mask shows each token only its ancestors.

    So the prompt's cache exists once, where a batch would hold a copy for each line.
    """

    def __init__(self, folder: Path, name: str) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._tokenizer = tokenizer
        self._model: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=_precision(folder, self._device),
            device_map=self._device,
            trust_remote_code=False,
            use_safetensors=True,
        )
        config = self._model.config.get_text_config()
        self.description = f"{name} on {self._device.type.upper()}"
        self.context = min(LONGEST_CONTEXT, getattr(config, "max_position_embeddings", 1024))
        self.vocabulary = llguidance.hf.from_tokenizer(
            tokenizer, n_vocab=max(config.vocab_size, len(tokenizer)), slices=[]
        )
        self._cache = DynamicCache()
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

    def prefill(self, kept: int, tokens: Sequence[int]) -> Logits:
        if surplus := self._cache.get_seq_length() - kept:
            self._cache.crop(-surplus)
        self._position = kept + len(tokens)
        self._sees = torch.ones(1, self._position, dtype=torch.bool)
        return self._run(tokens, logits_to_keep=1)

    def extend(self, parents: Sequence[int], tokens: Sequence[int]) -> Logits:
        itself = torch.eye(len(tokens), dtype=torch.bool)
        self._sees = torch.cat([self._sees[list(parents)], itself], dim=1)
        mask = torch.zeros(self._sees.shape, dtype=self._model.dtype)
        mask.masked_fill_(~self._sees, torch.finfo(mask.dtype).min)
        positions = torch.full((1, len(tokens)), self._position, device=self._device)
        self._position += 1
        mask = mask[None, None].to(self._device)  # [batch, head, line, cached token]
        return self._run(tokens, attention_mask=mask, position_ids=positions)

    def _run(self, tokens: Sequence[int], **options: object) -> Logits:
        with torch.inference_mode():
            output = self._model(
                torch.tensor([tokens], device=self._device),
                cache=self._cache,
                use_cache=True,
                **options,
            )
        logits: Logits = output.logits[0].float().cpu().numpy()
        return logits


def _precision(folder: Path, device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    weights = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    return torch.float32 if weights <= _LARGEST_FOR_FLOAT32 else torch.bfloat16
