"""The real OpenCode, in both versions, and Pi."""

import json
import sys
from pathlib import Path

from agents import NODE_BIN, Agent
from mock_model import ChatCompletions

MCP_SERVER = [sys.executable, str(Path(__file__).with_name("small_mcp_server.py"))]


def native_program(pattern):
    """The packages' launchers need an install script. The shortest name is the build for most machines."""
    return min(NODE_BIN.parent.glob(f"{pattern}/bin/opencode"), key=lambda path: len(str(path)))


class OpenCode1(Agent):
    name, api = "opencode", ChatCompletions
    package, options = "opencode-*-*", ()
    model = "mock"
    mcp_servers = ()
    settings = None

    def shell(self, command, **more):
        return "bash", {"command": command, "description": "a step", **more}

    def create(self, name, content="x\n"):
        return "write", {"filePath": name, "content": content}

    def read(self, name):
        return "read", {"filePath": name}

    def edit(self, name, old, new):
        return "edit", {"filePath": name, "oldString": old, "newString": new}

    def mcp(self, server, tool, **arguments):
        return f"{server}_{tool}", arguments

    def start(self, url):
        options = {"baseURL": f"{url}/v1", "apiKey": "none"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {self.model: {}}}
        servers = {name: {"type": "local", "command": MCP_SERVER} for name in self.mcp_servers}
        settings = {"model": f"mock/{self.model}", "provider": {"mock": provider}, "mcp": servers, "snapshot": False}
        self.write(".config/opencode/opencode.json", json.dumps(settings | (self.settings or {})))
        quiet = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in quiet} | {"npm_config_offline": "true"}
        return self.run(native_program(self.package), "run", *self.options, "--auto", "go", env=env)


class OpenCode2(OpenCode1):
    package, options = "@opencode/cli-*", ("--standalone",)

    def shell(self, command, **more):
        return "shell", {"command": command, **more}

    def create(self, name, content="x\n"):
        return "write", {"path": name, "content": content}

    def read(self, name):
        return "read", {"path": name}

    def edit(self, name, old, new):
        return "edit", {"path": name, "oldString": old, "newString": new}

    def mcp(self, server, tool, **arguments):
        return self.code(f"return await tools[{json.dumps(server)}].{tool}({json.dumps(arguments)})")

    def code(self, script):
        return "execute", {"code": script}


class Pi(Agent):
    name, api = "pi", ChatCompletions
    options = ("--tools", "read,bash,edit,write,grep,find,ls,codemode,tool_search")
    mcp_servers = ()

    def shell(self, command):
        return "bash", {"command": command}

    def create(self, name, content="x\n"):
        return "write", {"path": name, "content": content}

    def read(self, name):
        return "read", {"path": name}

    def edit(self, name, old, new):
        return "edit", {"path": name, "edits": [{"oldText": old, "newText": new}]}

    def mcp(self, server, tool, **arguments):
        return f"mcp__{server}__{tool}".replace("-", "_"), arguments

    def code(self, script):
        return "codemode", {"code": script}

    def trust(self):
        self.write(".pi/agent/trust.json", json.dumps({str(self.project): True}))

    def command(self, url):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": "mock"}]}
        self.write(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        server = {"command": MCP_SERVER[0], "args": MCP_SERVER[1:], "exposure": "direct"}
        self.write(".pi/agent/mcp.json", json.dumps({"mcpServers": dict.fromkeys(self.mcp_servers, server)}))
        return [NODE_BIN / "pi", "--offline", "--provider", "mock", "--model", "mock", *self.options]

    def start(self, url):
        return self.run(*self.command(url), "-p", "go")
