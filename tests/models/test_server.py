"""The server backend against mocks: other makers' servers, and all that can go wrong."""

import base64
import logging
import traceback
from dataclasses import replace

import pytest

from srtui.engine.errors import SrtuiError
from srtui.engine.opro.grammar import formula_grammar
from srtui.engine.opro.sampler import Prompt, Sampling
from srtui.models.language import server_link
from srtui.models.language.server import ServerSampler
from srtui.models.language.server_address import address_of, is_url
from tests.models.mock_server import CHAT, MockServer, listing
from tests.support import wait_for

PROMPT = Prompt("Find the law.", "y = c*x**3\ny =")
SAMPLING = Sampling(formula_grammar(["x"], "c"), 2, 40, 0.7, 0.9, 60, seed=2**32 - 1)
TWO = "y = c*x\ny = c/x"
KEY = "sk-very-secret"


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.delenv("SRTUI_API_KEY", raising=False)
    servers = []

    def serve(chat=lambda exchange: exchange.say(TWO), models=None, **routes):
        servers.append(MockServer({CHAT: chat, "/v1/models": models or listing("m"), **routes}))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


def lines_of(sampler, prompt=PROMPT, is_wanted=bool, **changes):
    return list(filter(None, sampler.sample(prompt, replace(SAMPLING, **changes), is_wanted)))


@pytest.mark.parametrize(
    ("url", "root", "model", "is_loopback"),
    [
        ("http://box:8080", "http://box:8080", None, False),
        (" HTTP://Box:8080/v1/ ", "http://box:8080", None, False),
        ("localhost:11434/v1#qwen2.5:7b", "http://localhost:11434", "qwen2.5:7b", True),
        ("https://box/llm/v1/chat/completions#a/b@q4", "https://box/llm", "a/b@q4", False),
        ("http://[::1]:80/#my%20model", "http://[::1]:80", "my model", True),
        ("0.0.0.0:8000", "http://0.0.0.0:8000", None, True),
        ("http://localhost.example", "http://localhost.example", None, False),
    ],
)
def test_a_url_is_read_as_people_type_it(url, root, model, is_loopback):
    address = address_of(url)
    assert is_url(url)
    assert (address.root, address.model, address.is_loopback) == (root, model, is_loopback)


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://me:{KEY}@box", f"{KEY}@box:80", f"http://box?key={KEY}", f"ftp://{KEY}"),
        *(f"http://me:{KEY}#1@box", f"http://me:{KEY}/1@box", "http://", "http://[", "http://a b"),
        f"me:{KEY}@box",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    assert is_url(url)
    with pytest.raises(SrtuiError, match="a server's URL") as caught:
        address_of(url)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_the_model_is_the_one_named_or_the_only_one(serve):
    one, two = serve(models=listing("/files/a.gguf")), serve(models=listing("a:latest", "b:7b"))
    assert ServerSampler(one.url).description == f"a.gguf at {one.url.removeprefix('http://')}"
    assert ServerSampler(f"{two.url}/v1#b:7b").description.startswith("b:7b at")
    assert ServerSampler(f"{two.url}#a").description.startswith("a:latest at")
    with pytest.raises(SrtuiError, match="end the URL with # and one of a:latest, b:7b"):
        ServerSampler(two.url)
    with pytest.raises(SrtuiError, match="no model 'c', only a:latest, b:7b"):
        ServerSampler(f"{two.url}#c")
    with pytest.raises(SrtuiError, match=r"has no model$"):
        ServerSampler(serve(models={"data": None}).url)
    with pytest.raises(SrtuiError, match="not OpenAI-compatible"):
        ServerSampler(f"{one.url}/docs")
    assert ServerSampler(serve(**{"/beta/models": listing("m")}).url + "/beta").context == 4096


def test_each_formula_of_a_free_reply_is_offered_once(serve):
    reply = (
        "<think>\ny = c\n</think>Sure:\n1. `f1(x) = c*x^2`\n2. y = c*gamma(x)\n3. y = c/x\ny = x"
    )
    server, offered = serve(lambda exchange: exchange.say(reply)), []
    lines = lines_of(
        ServerSampler(server.url), is_wanted=lambda f: offered.append(f) or "g" not in f
    )
    assert (lines, offered) == (["c*x^2", "c/x"], ["c*x^2", "c*gamma(x)", "c/x"])
    (request,) = server.chats
    assert {*request} == {
        "model",
        "messages",
        "stream",
        "max_tokens",
        "temperature",
        "top_p",
        "seed",
    }
    assert PROMPT.reply_start in request["messages"][-1]["content"]


def test_a_round_ends_though_nothing_is_new_and_drops_lines_cut_short(serve):
    server, offered = serve(lambda exchange: exchange.say(TWO, finish="length")), []
    assert lines_of(ServerSampler(server.url), is_wanted=lambda f: bool(offered.append(f))) == []
    assert offered == ["c*x"] * 3
    assert len({request["seed"] for request in server.chats}) == 3


def test_vllm_continues_the_reply_under_the_grammar(serve):
    models = listing("m", owned_by="vllm", max_model_len=3000)
    server = serve(lambda exchange: exchange.say(" c*x + c", " c*sin(x)"), models)
    sampler = ServerSampler(server.url)
    assert (lines_of(sampler), sampler.context, sampler.sees) == (
        ["c*x + c", "c*sin(x)"],
        3000,
        False,
    )
    (request,) = server.chats
    assert request["messages"][-1] == {"role": "assistant", "content": PROMPT.reply_start}
    assert (request["n"], request["top_k"], request["continue_final_message"]) == (2, 60, True)
    assert request["structured_outputs"]["grammar"].startswith("root ::= start\n")


@pytest.mark.parametrize("able", [["completion"], ["completion", "vision", "thinking"]])
def test_ollama_says_what_its_model_can_do(serve, able):
    server = serve(**{"/api/show": {"capabilities": able, "parameters": "num_ctx    2048"}})
    sampler = ServerSampler(server.url)
    assert (sampler.sees, sampler.context) == ("vision" in able, 2048)
    assert lines_of(sampler) == ["c*x", "c/x"]
    assert ("reasoning_effort" in server.chats[0]) == ("thinking" in able)
    assert server.chats[0]["max_tokens"] + sampler.count_tokens(PROMPT) <= 2048


def test_a_picture_goes_as_an_image_part(serve):
    props = {"modalities": {"vision": True}, "total_slots": 2}
    models = listing("m", owned_by="llamacpp")
    server = serve(lambda exchange: exchange.say(" c", " c*x"), models, **{"/props": props})
    sampler, prompt = ServerSampler(server.url), replace(PROMPT, picture=b"\x89PNG")
    assert sampler.sees and sampler.count_tokens(prompt) > sampler.count_tokens(PROMPT)
    lines_of(sampler, prompt)
    image, text = server.chats[0]["messages"][0]["content"]
    assert base64.b64decode(image["image_url"]["url"].split(",")[1]) == prompt.picture
    assert text == {"type": "text", "text": PROMPT.instruction}


@pytest.mark.parametrize("refused", ["continue_final_message", "grammar", "temperature"])
def test_what_a_server_refuses_is_not_asked_again(serve, refused):
    def chat(exchange):
        exchange.fail(400, "unsupported") if refused in exchange.body else exchange.say(TWO)

    server = serve(chat, listing("m", owned_by="llamacpp"))
    sampler = ServerSampler(server.url)
    assert lines_of(sampler) == ["c*x", "c/x"]
    server.requests.clear()
    assert lines_of(sampler) == ["c*x", "c/x"]
    assert len(server.chats) == 1


def test_the_grammar_is_dropped_if_the_model_says_nothing_under_it(serve):
    def chat(exchange):
        exchange.say("" if "grammar" in exchange.body else TWO)

    sampler = ServerSampler(serve(chat, listing("m", owned_by="llamacpp")).url)
    assert lines_of(sampler) == ["c*x", "c/x"]


def test_a_prompt_too_long_shrinks_the_context(serve):
    server = serve(lambda exchange: exchange.fail(400, "The maximum context length is 512"))
    sampler = ServerSampler(server.url)
    assert lines_of(sampler) == []
    assert sampler.context < sampler.count_tokens(PROMPT) + server.chats[0]["max_tokens"]


def broken(exchange):
    exchange.begin()
    exchange.send("y = c*")


def flood(exchange):
    exchange.begin()
    exchange.wfile.write(b"data: " + b"x" * 2 * server_link.MOST_BYTES)


@pytest.mark.parametrize(
    ("chat", "cause", "requests"),
    [
        (lambda e: e.fail(503, "Loading\x1b[2J\nmodel"), r"error 503: Loading\\x1b\[2J$", 3),
        (lambda e: e.fail(400, "no template"), "error 400: no template", 2),
        (lambda e: e.fail(401, "who?"), "needs a key; put it in SRTUI_API_KEY", 1),
        (lambda e: e.say("I cannot help."), "no formula in 12 replies", 12),
        (lambda e: (e.begin(), e.wfile.write(b"data: [1]\n\n")), "not OpenAI-compatible", 2),
        (broken, "broke off its reply", 3),
        (flood, "over 8 MB", 1),
    ],
)
def test_a_failure_is_named_after_bounded_tries(serve, chat, cause, requests):
    server = serve(chat)
    with pytest.raises(SrtuiError, match=cause):
        lines_of(sampler := ServerSampler(server.url))
        for _ in range(3):
            lines_of(sampler)
    assert len(server.chats) == requests


@pytest.mark.parametrize("limit", ["SECONDS_OF_SILENCE", "SECONDS_TO_REPLY"])
def test_a_silent_server_times_out(serve, monkeypatch, limit):
    server = serve(lambda exchange: (exchange.begin(), exchange.wait_for_hang_up()))
    sampler = ServerSampler(server.url)
    monkeypatch.setattr(server_link, limit, 0.2)
    with pytest.raises(SrtuiError, match="did not answer in time"):
        lines_of(sampler)


def test_a_wait_can_be_interrupted_and_then_hangs_up(serve):
    server = serve(lambda exchange: exchange.wait_for_hang_up())
    steps = ServerSampler(server.url).sample(PROMPT, SAMPLING, bool)
    wait_for(lambda: next(steps) is None and server.chats)
    assert next(steps) is None
    steps.close()
    wait_for(lambda: hasattr(server.requests[-1], "has_hung_up"))


def test_a_server_that_goes_away_is_named(serve):
    server = serve()
    sampler = ServerSampler(server.url)
    server.stop()
    with pytest.raises(SrtuiError, match=f":{server.server_port} cannot be reached: nothing is"):
        lines_of(sampler)


@pytest.mark.parametrize("key", [KEY, None])
def test_only_our_own_key_is_sent_and_only_to_the_server(serve, monkeypatch, key):
    server, other = serve(), serve()
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: foreign\nAuthorization: foreign")
    for name in ("OPENAI_BASE_URL", "http_proxy", "all_proxy"):
        monkeypatch.setenv(name, other.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("SRTUI_API_KEY", key or "")
    assert lines_of(ServerSampler(server.url))
    assert {request.headers["Authorization"] for request in server.requests} == {
        key and f"Bearer {key}"
    }
    assert not any("foreign" in str(request.headers) for request in server.requests)
    assert other.requests == []


def test_a_redirect_is_not_followed(serve):
    other = serve()
    server = serve(lambda exchange: exchange.begin(307, Location=other.url + CHAT))
    with pytest.raises(SrtuiError, match="redirects"):
        lines_of(ServerSampler(server.url))
    assert other.requests == []


@pytest.mark.parametrize(("key", "status"), [(KEY, 400), (KEY, 401), (f"{KEY}\nx", 400)])
def test_no_error_or_log_shows_the_key(serve, monkeypatch, caplog, key, status):
    server = serve(lambda exchange: exchange.fail(status, exchange.headers["Authorization"]))
    monkeypatch.setenv("SRTUI_API_KEY", key)
    with caplog.at_level(logging.DEBUG), pytest.raises(SrtuiError) as caught:
        lines_of(ServerSampler(server.url))
    assert KEY not in "".join(traceback.format_exception(caught.value)) + caplog.text
