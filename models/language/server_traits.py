"""What a server says of itself and its model, and so the ways in which it can be asked."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from srtui.engine.errors import SrtuiError
from srtui.engine.text import listed
from srtui.models.language.server_link import Link, Missing

_UNKNOWN_WINDOW = 8192  # tokens; it shrinks if the server finds a request too long
_OLLAMA_WINDOW = 4096  # its default, past which it cuts a prompt without a word
_PYTHON_WINDOW = 2048  # the default of llama_cpp.server
_MOST_AT_ONCE = 16


@dataclass(frozen=True)
class Manner:
    """One way to ask. By default: for a list in free text, by the standard's fields alone."""

    continues: int = 0  # how many continuations of the reply's start, each of one line
    grammar: Literal["grammar", "structured_outputs"] | None = None  # the field that takes it
    has_extras: bool = False  # top-k, and the chat template's switch for thinking
    declines_reasoning: bool = False
    is_tuned: bool = True  # some hosted models refuse a temperature
    streams: bool = True


_STANDARD = (Manner(), Manner(is_tuned=False))


@dataclass(frozen=True)
class Traits:
    base: str  # the path of the standard's endpoints
    model: str
    window: int  # tokens
    sees: bool
    manners: tuple[Manner, ...]  # the best first


def traits_of(link: Link, wanted: str | None) -> Traits:
    base, entries = _listing(link)
    model = _choose(link, wanted, list(entries))
    entry = entries[model]
    owner, sees = entry.get("owned_by"), False
    window = _count(entry.get("max_model_len") or entry.get("context_length"), _UNKNOWN_WINDOW)
    manners: list[Manner] = []
    if owner == "llamacpp":
        told = _told(link, "/props")
        window = _count(_at(told, "default_generation_settings", "n_ctx"), window)
        sees = _at(told, "modalities", "vision") is True
        manners = _constrained("grammar", _count(told.get("total_slots"), 1))
    elif owner == "vllm":
        manners = _constrained("structured_outputs", _MOST_AT_ONCE)
    elif owner == "me":  # llama_cpp.server, which gives no reason for an error in a stream
        window = _PYTHON_WINDOW
        manners = [Manner(grammar="grammar", has_extras=True, streams=False), Manner(streams=False)]
    elif told := _told(link, "/api/show", {"model": model}):  # Ollama
        able = str(told.get("capabilities"))
        setting = re.search(r"num_ctx\s+(\d{1,9})", str(told.get("parameters")))
        window = int(setting[1]) if setting else _OLLAMA_WINDOW
        sees = "vision" in able
        manners = [Manner(declines_reasoning=True)] * ("thinking" in able)
    inputs = _at(entry, "architecture", "input_modalities")
    sees = sees or (isinstance(inputs, list) and "image" in inputs)
    return Traits(base, model, window, sees, (*manners, *_STANDARD))


def _constrained(field: Literal["grammar", "structured_outputs"], slots: int) -> list[Manner]:
    """Older releases and thinking models may refuse to continue a reply."""
    return [Manner(count, field, has_extras=True) for count in (min(slots, _MOST_AT_ONCE), 0)]


def _listing(link: Link) -> tuple[str, dict[str, dict[str, Any]]]:
    """Some hosts keep the endpoints under another name than /v1."""
    for base in ("/v1", "") if link.address.path else ("/v1",):
        with suppress(Missing):
            answer = link.ask(f"{base}/models")
            if isinstance(answer, dict) and "data" in answer:
                entries = answer["data"] if isinstance(answer["data"], list) else []
                return base, {e["id"]: e for e in entries if isinstance(_at(e, "id"), str)}
    path = f"{link.address.path}/v1/models"
    raise link.error(f"is not OpenAI-compatible: it has no list of models at {path}")


def _choose(link: Link, wanted: str | None, names: list[str]) -> str:
    if not names:
        raise link.error("has no model")
    if wanted is None:
        if len(names) == 1:
            return names[0]
        raise link.error(f"has several models; end the URL with # and one of {listed(names)}")
    for name in (wanted, f"{wanted}:latest"):
        if name in names:
            return name
    raise link.error(f"has no model '{wanted}', only {listed(names)}")


def _told(link: Link, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """From an endpoint outside the standard, which may be missing or closed."""
    with suppress(SrtuiError):
        if isinstance(answer := link.ask(path, body), dict):
            return answer
    return {}


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(value: object, default: int) -> int:
    return value if isinstance(value, int) and value > 0 else default
