"""OPRO through llama.cpp's own server, with real weights."""

import os
import subprocess
import sys

import psutil
import pytest

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse
from srtui.engine.opro.grammar import formula_grammar
from srtui.engine.opro.optimiser import Opro
from srtui.engine.opro.sampler import Prompt, Sampling
from srtui.engine.opro.tuning import Tuning
from srtui.models.language.server import ServerSampler
from tests.support import briefing_of, noisy_power_law, problem_of, wait_for

pytest.importorskip("llama_cpp")
KEY = "let-me-in"


@pytest.fixture
def server(gguf_file):
    command = [sys.executable, "-m", "llama_cpp.server", "--model", gguf_file, "--api_key", KEY]
    command += ["--n_threads", "1", "--n_threads_batch", "1", "--logits_all", "false"]
    environment = {**os.environ, "HOST": "127.0.0.1", "PORT": "0"}  # these override its options
    with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:

        def port():
            assert process.poll() is None, "the server did not start"
            listening = (c for c in process.net_connections() if c.status == psutil.CONN_LISTEN)
            return next((c.laddr.port for c in listening), None)

        try:
            yield process, f"http://127.0.0.1:{wait_for(port)}"
        finally:
            if process.poll() is None:
                process.kill()


def round_of(sampler, problem):
    """What it proposed, and the lines that it wrote."""
    *steps, transcript = Opro(sampler, Tuning(samples=3)).propose(
        problem, briefing_of(seeding=True)
    )
    assert None in steps
    return [step for step in steps if step], [answer.text for answer in transcript.answers]


def test_a_real_server_writes_skeletons_until_it_goes_away(server, monkeypatch):
    process, url = server
    monkeypatch.delenv("SRTUI_API_KEY", raising=False)
    with pytest.raises(SrtuiError, match="needs a key"):
        ServerSampler(url)

    monkeypatch.setenv("SRTUI_API_KEY", KEY)
    sampler, columns = ServerSampler(f"{url}/v1/"), noisy_power_law(rows=10)
    assert (sampler.context, sampler.sees) == (2048, False)
    proposals, lines = round_of(sampler, problem := problem_of(columns))
    assert len(proposals) >= 2
    for line in lines:  # which a model of this size manages only under the grammar
        assert line.startswith("c") and parse(line, problem.variables, "c")

    # With words for names, the first round is under the textbook's grammar.
    proposals, lines = round_of(sampler, problem_of({"mass": columns["x"], "rate": columns["y"]}))
    assert proposals and all(parse(line, {}, "c") for line in lines)

    sampling = Sampling(formula_grammar(["x"], "c"), 2, 40, 1.0, 0.9, 60, seed=0)
    assert not any(sampler.sample(Prompt("1234567890" * 210, "y ="), sampling, bool))
    assert sampler.context < 2048

    process.kill()
    process.wait()
    with pytest.raises(SrtuiError, match="cannot be reached"):
        list(sampler.sample(Prompt("Go on.", "y ="), sampling, bool))
