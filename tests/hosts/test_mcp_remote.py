"""`policyc mcp` in front of the bridge `fastmcp-remote`, to a Streamable HTTP server on loopback."""

import json
import re
import socket
import sys
import threading
from pathlib import Path

import pytest
import uvicorn
from mcp import MCPError
from starlette.responses import Response

from mcp_server import server
from test_mcp import MADE, Person, both_eras, converse, declared, read, touch

TOKEN = "Bearer open-sesame"


class Remote:
    """The demo server, for those who have the token."""

    def __init__(self):
        self.tokens, self.app = [], server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.server = uvicorn.Server(uvicorn.Config(self, log_level="critical", timeout_graceful_shutdown=1))
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    async def __call__(self, scope, receive, send):
        is_request = scope["type"] == "http"
        if is_request:
            self.tokens.append(dict(scope["headers"]).get(b"authorization", b"").decode())
        app = Response(status_code=401) if is_request and self.tokens[-1] != TOKEN else self.app
        await app(scope, receive, send)

    def stop(self):
        self.server.should_exit = True
        self.thread.join()


@pytest.fixture
def remote(project):
    remote = Remote()
    yield remote
    remote.stop()


def as_documented(remote, token=TOKEN):
    """The manual's arguments, with this server, and with the installed bridge in place of `uvx`'s."""
    manual = (Path(__file__).parents[2] / "docs/mcp.md").read_text().partition("## Remote servers")[2]
    (settings,) = json.loads(re.search(r"```json\n(.*?)```", manual, re.S)[1])["mcpServers"].values()
    *_, uvx, bridge, _url = settings["args"][:7]
    assert uvx == "uvx" and bridge in Path(__file__).with_name("requirements").joinpath("mcp.txt").read_text().split()
    (variable,) = settings["env"]
    program = str(Path(sys.executable).with_name("fastmcp-remote"))
    return ["--name", "demo", "--", "env", f"{variable}={token}", program, remote.url, *settings["args"][7:]]


@both_eras
def test_effects_and_the_token(effects, remote, mode, version):
    async def script(client):
        assert client.protocol_version == version
        assert await touch(client, "plain") == (True, MADE)
        assert await touch(client, "blocked") == (False, "policyc blocked this call (rule no): no such markers")
        assert await touch(client, "asked-yes") == (True, MADE)
        assert await read(client, "memo://plain") == "plain has [redacted]"
        assert (await client.get_prompt("greeting")).messages[0].content.text == "say [redacted]"

    log = converse(effects, as_documented(remote), script, mode=mode, elicitation_callback=Person())
    assert set(remote.tokens) == {TOKEN}
    assert "open-sesame" not in log + (Path.home() / ".local/state/policyc/audit.jsonl").read_text()


def test_declarations(remote):
    assert "tool mcp__demo__touch {\n  path: write," in declared(as_documented(remote))


@pytest.mark.parametrize("trouble", ["wrong token", "down"])
def test_a_server_that_cannot_be_reached_is_an_error(effects, remote, trouble):
    async def script(client):
        await client.list_tools()

    if trouble == "down":
        remote.stop()
    with pytest.RaisesGroup(MCPError, flatten_subgroups=True, allow_unwrapped=True):
        converse(effects, as_documented(remote, "Bearer wrong"), script, mode="legacy")
    assert set(remote.tokens) == (set() if trouble == "down" else {"Bearer wrong"})


def test_a_server_that_goes_down_fails_calls_and_rules_still_hold(effects, remote):
    async def script(client):
        assert await touch(client, "plain") == (True, MADE)
        remote.stop()
        ran, text = await touch(client, "later")
        assert not ran and "connect" in text.lower()
        assert "(rule no)" in (await touch(client, "blocked"))[1]

    converse(effects, as_documented(remote), script, mode="legacy")
