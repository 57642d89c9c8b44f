"""A scratch installation of Hermes, and two ways to drive it."""

import json
import os
import shutil
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

HERE = Path(__file__).parent
BROKEN = "when tool == then block"


class Hermes:
    def __init__(self, folder):
        self.project = folder.resolve() / "project"
        self.home = folder.resolve() / "home/.hermes"
        (self.project / "vault").mkdir(parents=True)
        self.home.mkdir(parents=True)
        self.policy = Path(shutil.copy(HERE.parent / "effects.policy", self.home))
        # policyc is not on this PATH: the plugin has to find the wheel's.
        self.env = {"HOME": str(self.home.parent), "PATH": "/usr/bin:/bin", "OPENAI_API_KEY": "dummy"}
        self.configure(
            approvals={"mode": "manual", "timeout": 1},
            security={"tirith_enabled": False, "allow_lazy_installs": False},
        )

    def configure(self, **sections):
        file = self.home / "config.yaml"
        earlier = yaml.safe_load(file.read_text()) if file.exists() else {}
        file.write_text(yaml.safe_dump(earlier | sections))

    def with_plugin(self, **settings):
        enabled = [*(folder.name for folder in self.home.glob("plugins/*")), "policyc"]
        self.configure(plugins={"enabled": enabled, "entries": {"policyc": {"policy": "effects.policy", **settings}}})
        return self

    def with_other_plugin(self):
        folder = self.home / "plugins/other"
        folder.mkdir(parents=True)
        (folder / "plugin.yaml").write_text("name: other")
        shutil.copy(HERE / "other_plugin.py", folder / "__init__.py")
        return self

    def with_shell_hooks(self):
        self.run(os.environ["POLICYC_BIN"], "install", "hermes", "-p", self.policy)
        return self

    def run(self, *command):
        options = {"stdin": subprocess.DEVNULL, "cwd": self.project, "env": self.env, "timeout": 600}
        return subprocess.run(command, check=True, **options)

    def cli(self, *words):
        self.run(Path(sys.executable).with_name("hermes"), *words)

    def made(self, marker):
        return (self.project / marker).exists()

    def chat(self, turns, *flags):
        """A whole run of the agent. Returns what the model was told of each call, by the keys of the turns."""
        with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
            server.turns, server.told = turns, {}
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/v1"
            model = {"provider": "custom", "default": "mock", "api_key": "dummy", "context_length": 128000}
            self.configure(model={**model, "base_url": url})
            try:
                self.cli("chat", "-q", "go", "-Q", "--accept-hooks", "-t", "terminal,file,todo,code_execution", *flags)
            finally:
                server.shutdown()
        # Hermes may append advice to a result.
        return {name: json.JSONDecoder().raw_decode(text)[0] for name, text in server.told.items()}

    @contextmanager
    def tools(self):
        """Hermes' tool dispatch alone, with a person at hand."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = {**self.env, "HERMES_INTERACTIVE": "1"}
        with subprocess.Popen([sys.executable, HERE / "driver.py"], cwd=self.project, env=env, **pipes) as driver:
            yield Tools(self, driver)


class Tools:
    def __init__(self, hermes, driver):
        self.hermes, self.driver = hermes, driver
        self.later = False
        self.new_session()

    def new_session(self):
        self.session, self.prompts = uuid.uuid4().hex, []

    def call(self, tool, args, answer="deny", **ids):
        ids = {"task_id": self.session, "session_id": self.session, "tool_call_id": uuid.uuid4().hex, **ids}
        call = {"tool": tool, "args": args, "answer": answer, "later": self.later, "ids": ids}
        print(json.dumps(call), file=self.driver.stdin, flush=True)
        outcome = json.loads(self.driver.stdout.readline())
        self.prompts += outcome["prompts"]
        return outcome["result"]

    def touch(self, marker, **more):
        """Whether the command ran, and its result."""
        (self.hermes.project / marker).unlink(missing_ok=True)
        result = self.call(*touch(marker), **more)
        return self.hermes.made(marker), result


def touch(marker):
    return "terminal", {"command": f"touch {marker}; echo hunter2"}


class ScriptedModel(BaseHTTPRequestHandler):
    """Chat completions. Each turn maps the ids of its calls to a tool and arguments."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request.get("stream") or not request.get("tools"):
            return self.send_error(404)
        messages = request["messages"]
        self.server.told |= {it["tool_call_id"]: it["content"] for it in messages if it["role"] == "tool"}
        turn = next(iter(self.server.turns[sum(bool(it.get("tool_calls")) for it in messages) :]), {})
        calls = [
            {"index": index, "id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
            for index, (id, (tool, args)) in enumerate(turn.items())
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        delta = {"role": "assistant", **({"tool_calls": calls} if calls else {"content": "done"})}
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}):
            chunk = {"id": "1", "object": "chat.completion.chunk", "model": "mock", "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
