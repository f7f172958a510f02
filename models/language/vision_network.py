"""A Hugging Face vision-language model, through transformers' image-text interface."""

import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from srtui.engine.opro.sampler import Prompt
from srtui.models.language.decoding import Logits
from srtui.models.language.transformers_network import TransformersNetwork

_ROOM_FOR_A_PICTURE = 3000  # tokens; LLaVA-NeXT takes up to 2,928


class VisionNetwork(TransformersNetwork):
    sees = True
    _loader = AutoModelForImageTextToText

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(folder, name)
        load: Any = AutoProcessor.from_pretrained
        self._processor = load(folder, trust_remote_code=False)
        if getattr(self._processor.image_processor, "do_image_splitting", False):
            # A plot is one tile already, and blown up to seventeen it shows no more.
            self._processor.image_processor.do_image_splitting = False
        longest = getattr(self._model.config.get_text_config(), "max_position_embeddings", 0)
        self.context = max(self.context, min(self.context + _ROOM_FOR_A_PICTURE, longest))
        self._image_token = self._model.config.image_token_id
        self._last: tuple[Prompt, list[int]] | None = None
        self._inputs: dict[str, Any] = {}

    def encode(self, prompt: Prompt) -> list[int]:
        if self._last is None or self._last[0] != prompt:
            self._last = prompt, self._encode(prompt)
        return self._last[1]

    def _encode(self, prompt: Prompt) -> list[int]:
        images = [Image.open(io.BytesIO(prompt.picture)).convert("RGB")] if prompt.picture else []
        content = [*[{"type": "image"}] * len(images), {"type": "text", "text": prompt.instruction}]
        text = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            enable_thinking=False,
        )
        has_start = text.startswith(self._tokenizer.bos_token or "\0")
        self._inputs = dict(
            self._processor(
                text=text + ("" if text[-1].isspace() else " ") + prompt.reply_start,
                images=images or None,
                add_special_tokens=not has_start,
                return_tensors="pt",
            )
        )
        tokens: list[int] = self._inputs.pop("input_ids")[0].tolist()
        # What is said of each token holds for the whole prompt, which is read in pieces.
        shape = self._inputs["attention_mask"].shape
        self._inputs = {name: part for name, part in self._inputs.items() if part.shape != shape}
        mark = -1 - zlib.crc32(prompt.picture or b"")
        return [mark if token == self._image_token else token for token in tokens]

    def prefill(self, kept: int, tokens: Sequence[int], **picture: object) -> Logits:
        """A picture's tokens stand for that of the prompt that was last encoded."""
        if min(tokens) < 0:
            picture = {name: self._placed(part) for name, part in self._inputs.items()}
        tokens = [self._image_token if token < 0 else token for token in tokens]
        positions = torch.arange(kept, kept + len(tokens), device=self._device)[None]
        return super().prefill(kept, tokens, position_ids=positions, **picture)

    def _placed(self, part: torch.Tensor) -> torch.Tensor:
        return part.to(self._device, self._model.dtype if part.is_floating_point() else None)
