"""A GGUF model through llama.cpp. Its low-level interface is the only one that decodes a batch."""

import ctypes
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import llama_cpp
import llguidance.llamacpp
import numpy as np
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from srtui.engine.errors import SrtuiError
from srtui.engine.opro.sampler import Prompt
from srtui.models.language.decoding import LONGEST_CONTEXT, MOST_LINES, Logits

_PROMPT = 0  # the sequence that holds the prompt alone; lines use the numbers above it
_ROOM_FOR_LINES = 2048  # tokens, besides the prompt's
_ALL_LAYERS = 0x7FFFFFFF
_LOG_LEVEL_ERROR = 4
_NO_ROOM = (1, -2)  # llama_decode found no cells in the cache, or no memory for its work
_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")

_errors: list[str] = []


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _LOG_LEVEL_ERROR:
        _errors.append(text.decode(errors="replace").strip())


def _failure(action: str) -> SrtuiError:
    """llama.cpp says why only in its log, where the first error is the most exact."""
    cause = _errors[0].partition(": ")[2] if _errors else "it gave no reason"
    return SrtuiError(f"llama.cpp could not {action}: {cause}")


class LlamaNetwork:
    """Each line is a sequence, and all of them share the prompt's cells in one cache."""

    sees = False

    def __init__(self, path: Path, threads: int) -> None:
        """It takes every GPU that llama.cpp can see."""
        _errors.clear()
        llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p(0))
        llama_cpp.llama_backend_init()
        self.is_on_gpu = bool(llama_cpp.llama_supports_gpu_offload())
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = _ALL_LAYERS if self.is_on_gpu else 0
        first_part = path.with_name(_PART.sub(r"-00001-of-\1", path.name))
        model = llama_cpp.llama_model_load_from_file(os.fsencode(first_part), loading)
        if not model:
            raise _failure(f"load {path.name}")
        self.description = _PART.sub("", path.name)
        self.can_rewind = not (
            llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model)
        )
        self.context = min(LONGEST_CONTEXT, llama_cpp.llama_model_n_ctx_train(model))

        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = self.context + _ROOM_FOR_LINES
        settings.n_batch = max(self.context, MOST_LINES)
        settings.n_seq_max = 1 + 2 * MOST_LINES
        settings.kv_unified = True
        settings.n_threads = settings.n_threads_batch = threads
        # Its working memory is set aside now, for the largest batch.
        while not (context := llama_cpp.llama_init_from_model(model, settings)):
            if settings.n_ubatch <= settings.n_seq_max:
                raise _failure("make room for its cache")
            settings.n_ubatch //= 2
        vocab, memory = llama_cpp.llama_model_get_vocab(model), llama_cpp.llama_get_memory(context)
        assert vocab is not None and memory is not None
        self._context, self._vocab, self._memory = context, vocab, memory
        self._batch = llama_cpp.llama_batch_init(settings.n_batch, 0, 1)
        self._template = llama_cpp.llama_model_chat_template(model, None)
        self._lines = [_PROMPT]
        self._position = 0
        self.vocabulary = llguidance.llamacpp.lltokenizer_from_vocab(vocab, slices=[])

    def encode(self, prompt: Prompt) -> list[int]:
        first = llama_cpp.llama_vocab_bos(self._vocab)
        text = f"{prompt.instruction}\n\n"
        if self._template:
            last = llama_cpp.llama_vocab_eos(self._vocab)
            chat = Jinja2ChatFormatter(self._template.decode(), self._name(last), self._name(first))
            turn: llama_cpp.ChatCompletionRequestMessage
            turn = {"role": "user", "content": prompt.instruction}
            text = chat(messages=[turn], enable_thinking=False).prompt
        raw = (text + prompt.reply_start).encode()
        room = (llama_cpp.llama_token * (len(raw) + 8))()
        count = llama_cpp.llama_tokenize(self._vocab, raw, len(raw), room, len(room), False, True)
        tokens: list[int] = room[:count]
        lacks_first = llama_cpp.llama_vocab_get_add_bos(self._vocab) and tokens[0] != first
        return [first, *tokens] if lacks_first else tokens

    def prefill(self, kept: int, tokens: Sequence[int]) -> Logits:
        self._replace_lines([_PROMPT])
        llama_cpp.llama_memory_seq_rm(self._memory, _PROMPT, kept, -1)
        self._position = kept + len(tokens)
        entries = ((token, kept + place, _PROMPT) for place, token in enumerate(tokens))
        return self._decode(entries, outputs=1)

    def extend(self, parents: Sequence[int], tokens: Sequence[int]) -> Logits:
        spare = (number for number in range(1, 2 * MOST_LINES + 1) if number not in self._lines)
        lines: list[int] = []
        for parent in parents:
            line = self._lines[parent]
            if line == _PROMPT or line in lines:  # a first child keeps its parent's sequence
                line = next(spare)
                llama_cpp.llama_memory_seq_cp(self._memory, self._lines[parent], line, -1, -1)
            lines.append(line)
        self._replace_lines(lines)
        entries = [(token, self._position, line) for token, line in zip(tokens, lines, strict=True)]
        self._position += 1
        return self._decode(entries, outputs=len(entries))

    def _name(self, token: int) -> str:
        return llama_cpp.llama_vocab_get_text(self._vocab, token).decode() if token >= 0 else ""

    def _replace_lines(self, lines: list[int]) -> None:
        for ended in set(self._lines) - {_PROMPT, *lines}:
            llama_cpp.llama_memory_seq_rm(self._memory, ended, -1, -1)
        self._lines = lines

    def _decode(self, entries: Iterable[tuple[int, int, int]], outputs: int) -> Logits:
        """Run each token at its position in its sequence. The last `outputs` get their logits."""
        batch = self._batch
        for place, (token, position, sequence) in enumerate(entries):
            batch.token[place], batch.pos[place] = token, position
            batch.n_seq_id[place], batch.seq_id[place][0] = 1, sequence
            batch.n_tokens = place + 1
        for place in range(batch.n_tokens):
            batch.logits[place] = place >= batch.n_tokens - outputs
        status = llama_cpp.llama_decode(self._context, batch)
        if status in _NO_ROOM:
            raise MemoryError
        if status != 0:
            raise _failure("run the model")
        shape = outputs, llama_cpp.llama_vocab_n_tokens(self._vocab)
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits(self._context), shape).copy()
