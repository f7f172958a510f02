"""Requests to one server: what they carry, how long they may take, and their failures in words."""

import asyncio
import os
import re
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any

import httpx2
import openai

from srtui.engine.errors import SrtuiError, first_line
from srtui.engine.text import printable
from srtui.models.language.server_address import KEY_VARIABLE, Address

RETRIES = 2
SECONDS_TO_CONNECT = 5.0
SECONDS_TO_ANSWER = 30.0  # a question about itself
SECONDS_OF_SILENCE = 180.0  # in which it may have to load the model
SECONDS_TO_REPLY = 600.0  # with every retry
MOST_BYTES = 8 * 10**6  # a streamed token takes about 300

_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum model length", re.IGNORECASE)


class Refusal(SrtuiError):
    """The server is there, and did not take this request."""


class Overflow(Refusal):
    """The request does not fit the model's context."""


class Missing(SrtuiError):
    """The server has no such endpoint or model."""


class Breakage(SrtuiError):
    """A reply began and did not end."""


class Link:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise SrtuiError(f"{KEY_VARIABLE} holds a character that a key cannot have")
        try:
            http = httpx2.AsyncClient(
                follow_redirects=False,
                # With a transport of its own, the client ignores the environment's proxies.
                transport=httpx2.AsyncHTTPTransport() if address.is_loopback else None,
                event_hooks={"request": [self._set_headers], "response": [self._bound]},
            )
            self._client = openai.AsyncOpenAI(
                base_url=address.root,
                api_key="set by the hook",
                timeout=_timeout(SECONDS_TO_ANSWER),
                max_retries=RETRIES,
                http_client=http,
            )
        except ImportError, OSError, ValueError, httpx2.InvalidURL:  # they may quote a password
            raise self.error("is out of reach: its URL or a proxy setting is unusable") from None

    def error(self, what: str, kind: type[SrtuiError] = SrtuiError) -> SrtuiError:
        """`what` may quote the server, which may quote the key."""
        what = what.replace(self._key, "***") if self._key else what
        line = printable(first_line(Exception(what)))
        return kind(f"the server at {self.address.host} {line}")

    def ask(self, path: str, body: dict[str, Any] | None = None) -> object:
        """The JSON of a quick question, or the text if it is not JSON."""

        async def answer() -> object:
            with self._failures_in_words():
                async with asyncio.timeout(SECONDS_TO_ANSWER):
                    if body is None:
                        return await self._client.get(path, cast_to=object)
                    return await self._client.post(path, cast_to=object, body=body)

        return _start(answer()).result()

    def chat(self, path: str, body: dict[str, Any], take: Callable[[object], None]) -> Future[None]:
        """Hand each piece of a reply to `take`, on another thread. To cancel is to hang up."""

        async def reply() -> None:
            with self._failures_in_words():
                async with asyncio.timeout(SECONDS_TO_REPLY):
                    answer: Any = await self._client.post(
                        path,
                        cast_to=object,
                        body=body,
                        options={"timeout": _timeout(SECONDS_OF_SILENCE)},
                        stream=body["stream"],
                        stream_cls=openai.AsyncStream[object],
                    )
                    if not body["stream"]:
                        return take(answer)
                    async with answer:
                        return await self._pass_on(answer, take)

        return _start(reply())

    async def _pass_on(self, pieces: AsyncIterator[object], take: Callable[[object], None]) -> None:
        try:
            async for piece in pieces:
                take(piece)
        except httpx2.TimeoutException, openai.APITimeoutError:
            raise TimeoutError from None
        except httpx2.HTTPError, openai.APIConnectionError:
            raise self.error("broke off its reply", Breakage) from None

    async def _set_headers(self, request: httpx2.Request) -> None:
        """All anew, since the client adds what OPENAI_* variables hold, meant for another host."""
        headers = {"Host": request.url.netloc.decode(), "User-Agent": "srtui"}
        headers |= {"Accept": "application/json", "Accept-Encoding": "identity"}
        if size := len(request.content):
            headers |= {"Content-Type": "application/json", "Content-Length": str(size)}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request.headers = httpx2.Headers(headers)

    async def _bound(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Bounded(response.stream)

    @contextmanager
    def _failures_in_words(self) -> Iterator[None]:
        """With no cause attached, so that no traceback shows what the server sent."""
        try:
            yield
        except TimeoutError, httpx2.TimeoutException, openai.APITimeoutError:
            raise self.error("did not answer in time") from None
        except (_Flood, httpx2.HTTPError, openai.APIConnectionError) as error:
            raise self.error(_broken(error)) from None
        except openai.APIError as error:
            raise self._refusal(error) from None
        except ValueError, RecursionError:  # not JSON, or not of the form
            raise self.error("sent a reply that is not OpenAI-compatible", Refusal) from None

    def _refusal(self, error: openai.APIError) -> SrtuiError:
        status = error.status_code if isinstance(error, openai.APIStatusError) else None
        if status in (401, 403):
            what = "refused the key in" if self._key else "needs a key; put it in"
            return self.error(f"{what} {KEY_VARIABLE}")
        if status and 300 <= status < 400:
            return self.error("redirects, which srtui does not follow; give the final URL")
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        what = f"answered with error {status}" if status else "failed"
        what += f": {said}" if said else ""
        if status == 404:
            return self.error(what, Missing)
        if status in (408, 429, 502, 503, 504):  # it would take the same request at another time
            return self.error(what)
        return self.error(what, Overflow if _TOO_LONG.search(str(said)) else Refusal)


def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=SECONDS_TO_CONNECT)


def _broken(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        if isinstance(error, _Flood):
            break
        error = cause
    if isinstance(error, _Flood):
        return f"sent over {MOST_BYTES // 10**6} MB in one reply"
    if isinstance(error, ConnectionRefusedError):
        return "cannot be reached: nothing is listening there"
    return f"cannot be reached: {str(error) or type(error).__name__}"


class _Flood(Exception):
    pass


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MOST_BYTES:
                raise _Flood
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


def _start[T](work: Coroutine[None, None, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A task can be cancelled while it waits on a socket, which a thread cannot."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="server", daemon=True).start()
    return loop
