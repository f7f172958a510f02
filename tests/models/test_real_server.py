"""OPRO through llama.cpp's own server, with real weights."""

import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from srtui.engine.errors import SrtuiError
from srtui.engine.formula.parse import parse
from srtui.engine.opro.optimiser import Opro
from srtui.engine.opro.sampler import Prompt
from srtui.models.language.server import ServerSampler
from tests.support import briefing_of, noisy_power_law, problem_of, wait_for

pytest.importorskip("llama_cpp.server.app")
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


class Brief(ServerSampler):
    """Asks for few lines, and keeps them."""

    def sample(self, prompt, sampling, is_wanted):
        self.offered, self.sampling = [], replace(sampling, count=3)
        yield from super().sample(prompt, self.sampling, lambda f: self.keep(f) or is_wanted(f))

    def keep(self, formula):
        self.offered.append(formula)


def test_a_real_server_writes_skeletons_until_it_goes_away(server, monkeypatch):
    process, url = server
    monkeypatch.delenv("SRTUI_API_KEY", raising=False)
    with pytest.raises(SrtuiError, match="needs a key"):
        ServerSampler(url)

    monkeypatch.setenv("SRTUI_API_KEY", KEY)
    sampler, problem = Brief(f"{url}/v1/"), problem_of(noisy_power_law(rows=10))
    assert (sampler.context, sampler.sees) == (2048, False)
    steps = list(Opro(sampler).propose(problem, briefing_of(seeding=True)))
    assert None in steps and len([step for step in steps if step is not None]) >= 2
    for line in sampler.offered:  # which a model of this size manages only under the grammar
        assert line.startswith("c") and parse(line, problem.variables, "c")

    assert not any(sampler.sample(Prompt("1234567890" * 210, "y ="), sampler.sampling, bool))
    assert sampler.context < 2048

    process.kill()
    process.wait()
    with pytest.raises(SrtuiError, match="cannot be reached"):
        list(sampler.sample(Prompt("Go on.", "y ="), sampler.sampling, bool))
