"""A model behind an OpenAI-compatible server, such as llama.cpp's, vLLM or Ollama."""

import base64
import math
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from srtui.engine.opro.sampler import Prompt, Sampling
from srtui.engine.text import printable
from srtui.models.language import gbnf
from srtui.models.language.replies import Reply
from srtui.models.language.server_address import address_of
from srtui.models.language.server_link import RETRIES, Breakage, Link, Overflow, Refusal
from srtui.models.language.server_traits import Manner, traits_of

_LONGEST_CONTEXT = 4096  # tokens
_ROOM_FOR_FRAME = 96  # the chat template, and our request for a list
_ROOM_FOR_PICTURE = 1024
_ROOM_FOR_THOUGHT = 2048
_LINES_UNDER_GRAMMAR = 4  # in a longer list, a small model repeats itself
_TRIES = 3  # lines asked for in a round, for each one wanted
_MOST_FRUITLESS = 12  # replies in a row with no formula
_SECONDS_A_STEP = 0.05

# Meant to overcount. Some tokenizers do give each digit a token of its own.
_TOKEN = re.compile(rb" ?[A-Za-z]{1,3}|.", re.DOTALL)


class _Text(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    index: int = Field(0, ge=0, lt=64)
    text: _Text = Field(_Text(), validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None


class _Piece(BaseModel):
    choices: list[_Choice]


class ServerSampler:
    def __init__(self, url: str) -> None:
        address = address_of(url)
        self._link = Link(address)
        self._traits = traits_of(self._link, address.model)
        self._manners = self._traits.manners
        self._window = self._traits.window
        self._fruitless = 0
        name = printable(self._traits.model.rpartition("/")[2])
        self.description = f"{name[:60]} at {address.host}"
        self.sees = self._traits.sees

    @property
    def context(self) -> int:
        return min(self._window, _LONGEST_CONTEXT)

    def count_tokens(self, prompt: Prompt) -> int:
        """An estimate from above, since the standard has no way to ask."""
        text = (prompt.instruction + prompt.reply_start).encode()
        picture = min(_ROOM_FOR_PICTURE, self.context // 3) if prompt.picture else 0
        return len(_TOKEN.findall(text)) + _ROOM_FOR_FRAME + picture

    def sample(
        self, prompt: Prompt, sampling: Sampling, is_wanted: Callable[[str], bool]
    ) -> Iterator[str | None]:
        wanted, offered = 0, 0
        with closing(self._round(prompt, sampling)) as formulas:
            for formula in formulas:
                is_kept = formula is not None and is_wanted(formula)
                wanted, offered = wanted + is_kept, offered + (formula is not None)
                yield formula if is_kept else None
                if wanted >= sampling.count or offered >= _TRIES * sampling.count:
                    return

    def _round(self, prompt: Prompt, sampling: Sampling) -> Generator[str | None]:
        """A manner that fails gives way to the next, and for good once that one has worked."""
        manners, asked, breakages = self._manners, 0, 0
        while asked < _TRIES * sampling.count:
            manner, is_fruitless = manners[0], True
            body = self._request(manner, prompt, sampling, asked)
            try:
                with closing(self._reply(body, manner, prompt, sampling)) as formulas:
                    for formula in formulas:
                        if formula is not None:
                            self._manners, self._fruitless, is_fruitless = manners, 0, False
                        yield formula
            except Overflow:  # this round is lost, and the next has a shorter prompt or reply
                self._window = (self.count_tokens(prompt) + _room(body)) * 2 // 3
                return
            except Refusal:
                if not (manners := manners[1:]):
                    raise
                continue
            except Breakage:
                if (breakages := breakages + 1) > RETRIES:
                    raise
                continue
            asked += _lines(manner, sampling)
            self._fruitless += is_fruitless
            if self._fruitless >= _MOST_FRUITLESS:
                raise self._link.error(f"wrote no formula in {_MOST_FRUITLESS} replies in a row")
            if self._fruitless > RETRIES and manner.grammar:  # it may take the lines for thought
                self._manners = manners = manners[1:]

    def _reply(
        self, body: dict[str, Any], manner: Manner, prompt: Prompt, sampling: Sampling
    ) -> Generator[str | None]:
        opening = _opening(prompt) if manner.continues else ""
        names = gbnf.words_in(sampling.grammar)
        replies: dict[int, Reply] = defaultdict(lambda: Reply(names, opening))
        has_ended = False
        with closing(self._choices(body)) as choices:
            for choice in choices:
                if choice is None:
                    yield None
                    continue
                # A line that the limit on tokens has cut short is not the model's formula.
                ending = "\n" if choice.finish_reason not in (None, "length") else ""
                has_ended = has_ended or choice.finish_reason is not None
                yield from replies[choice.index].add((choice.text.content or "") + ending)
        if not has_ended:
            raise self._link.error("broke off its reply", Breakage)

    def _choices(self, body: dict[str, Any]) -> Generator[_Choice | None]:
        """What comes, and None at least once in each step of time."""
        arrived: SimpleQueue[list[_Choice] | None] = SimpleQueue()
        path = f"{self._traits.base}/chat/completions"
        reply = self._link.chat(path, body, lambda p: arrived.put(_Piece.model_validate(p).choices))
        reply.add_done_callback(lambda _: arrived.put(None))
        try:
            while True:
                choices: list[_Choice] | None = []
                with suppress(Empty):
                    choices = arrived.get(timeout=_SECONDS_A_STEP)
                if choices is None:
                    return reply.result()
                yield from choices
                yield None
        finally:
            reply.cancel()

    def _request(
        self, manner: Manner, prompt: Prompt, sampling: Sampling, asked: int
    ) -> dict[str, Any]:
        lines = _lines(manner, sampling)
        body: dict[str, Any] = {"model": self._traits.model, "stream": manner.streams}
        if manner.continues:
            start = {"role": "assistant", "content": prompt.reply_start}
            body |= {"messages": [_turn(prompt.instruction, prompt.picture), start], "n": lines}
            body |= {"continue_final_message": True, "add_generation_prompt": False, "stop": ["\n"]}
            room = sampling.max_tokens
        else:
            body["messages"] = [_turn(_asking_for_list(prompt, lines), prompt.picture)]
            room = lines * sampling.max_tokens + (0 if manner.grammar else _ROOM_FOR_THOUGHT)
            room = max(sampling.max_tokens, min(room, self._window - self.count_tokens(prompt)))
        if not manner.is_tuned:
            return body | {"max_completion_tokens": room}
        body |= {"max_tokens": room, "temperature": sampling.temperature, "top_p": sampling.top_p}
        body["seed"] = (sampling.seed + asked) % 2**31
        if manner.has_extras:  # llama.cpp has a min-p of its own, unless told
            body |= {"top_k": sampling.top_k, "min_p": 0.0}
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if manner.declines_reasoning:
            body["reasoning_effort"] = "none"
        if manner.grammar and sampling.grammar:
            line = f'{gbnf.literal(_opening(prompt))} {gbnf.START} "\\n"'
            root = gbnf.START if manner.continues else f"({line}){{{lines}}}"
            grammar = f"root ::= {root}\n{gbnf.to_gbnf(sampling.grammar)}"
            body[manner.grammar] = grammar if manner.grammar == "grammar" else {"grammar": grammar}
        return body


def _lines(manner: Manner, sampling: Sampling) -> int:
    """How many one request asks for."""
    most = manner.continues or (_LINES_UNDER_GRAMMAR if manner.grammar else math.inf)
    return int(min(most, sampling.count))


def _room(body: dict[str, Any]) -> int:
    return int(body.get("max_tokens") or body["max_completion_tokens"])


def _opening(prompt: Prompt) -> str:
    """Of each line, as in `y =`."""
    return prompt.reply_start.rpartition("\n")[2]


def _asking_for_list(prompt: Prompt, lines: int) -> str:
    """For a server that cannot continue a reply, the reply's start goes into the request."""
    request = f"Reply with {lines} different formulas in plain text, one on each line, as in:"
    return f"{prompt.instruction}\n{request}\n{prompt.reply_start} ..."


def _turn(text: str, picture: bytes | None) -> dict[str, Any]:
    if picture is None:
        return {"role": "user", "content": text}
    url = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
    image = {"type": "image_url", "image_url": {"url": url}}
    return {"role": "user", "content": [image, {"type": "text", "text": text}]}
