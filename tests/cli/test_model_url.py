"""`--model URL` from the command line: what reaches the server, the screen and the disk."""

import json

import pytest

from tests.cli.test_commands import folder_with_data, srtui  # noqa: F401
from tests.models.mock_server import CHAT, MockServer, listing

SECRET = "sk-very-secret"
ONE_ROUND = "--sources", "llm", "--iterations", 1


@pytest.fixture
def server():
    lines = "y = c*x**c\ny = c*x + c"
    server = MockServer({"/v1/models": listing("m"), CHAT: lambda exchange: exchange.say(lines)})
    yield server
    server.stop()


def traces(folder, result):
    files = (path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file())
    return "".join([result.stdout, result.stderr, *files])


def test_the_key_is_only_sent_and_a_session_file_calls_no_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SRTUI_API_KEY", SECRET)
    result = srtui("fit", "data.csv", "--model", server.url, *ONE_ROUND, "--json")
    found = json.loads(result.stdout)
    assert found["best"]["source"] == "llm" and found["best"]["r2"] > 0.99
    assert server.requests[-1].headers["Authorization"] == f"Bearer {SECRET}"
    assert server.url in traces(tmp_path, result) and SECRET not in traces(tmp_path, result)
    assert result.stderr.endswith(f".json --model {server.url}\n")

    server.requests.clear()
    assert "--model" in srtui("fit", found["session"], *ONE_ROUND).stderr
    assert server.requests == []


@pytest.mark.parametrize("form", ["http://me:{secret}@{host}", "{host}/v1?key={secret}"])
def test_a_url_with_a_secret_is_refused_before_anything_is_saved(server, tmp_path, form):
    url = form.format(secret=SECRET, host=server.url.removeprefix("http://"))
    result = srtui("fit", "data.csv", "--model", url, "--sources", "search", "--iterations", 0)
    assert result.returncode == 1 and "SRTUI_API_KEY" in result.stderr
    assert SECRET not in traces(tmp_path, result) and server.requests == []
