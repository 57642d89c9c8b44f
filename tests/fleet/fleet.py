"""A real Valkey or Redis server on loopback, and machines that share it."""

import contextlib
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

POLICYC = str(Path(os.environ["POLICYC"]).resolve())
SERVER = shutil.which("valkey-server") or "redis-server"
CLIENT = shutil.which("valkey-cli") or "redis-cli"
PAY = {"tool": "pay"}
OTHER = {"tool": "other"}


def limit(most, narrowing="within 1h"):
    return f'rule limit: when tool == "pay" and count(tool == "pay" {narrowing} across fleet) > {most} then block'


def verdicts(decisions):
    return [decision["decision"] for decision in decisions]


class Fleet(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.port = self.free_port()
        self.configure(url=f"redis://127.0.0.1:{self.port}", timeout_ms=5000)
        self.write_policy(limit(3))

    def free_port(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    def write_policy(self, text):
        (self.home / "a.policy").write_text(text)

    def configure(self, **settings):
        folder = self.home / ".config/policyc"
        folder.mkdir(parents=True, exist_ok=True)
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        (folder / "config.toml").write_text("\n".join(["[fleet]", *lines]))

    def start_server(self, *options):
        command = [SERVER, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *options]
        server = self.enterContext(subprocess.Popen(command, cwd=self.home, stdout=subprocess.PIPE, text=True))
        self.addCleanup(server.kill)
        self.assertTrue(any("Ready to accept" in line for line in server.stdout), "the server did not start")
        return server

    def relay(self, holds_request=None, seconds=0):
        """The port of a relay for one connection. It sets `relayed` at each request, and may delay one."""
        listener, self.relayed = self.enterContext(socket.create_server(("127.0.0.1", 0))), threading.Event()

        def pump(source, sink, held):
            requests = itertools.count(1)
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    self.relayed.set()
                    if b"EVAL" in data and next(requests) == held:
                        time.sleep(seconds)
                    sink.sendall(data)

        def serve():
            with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", self.port)) as server:
                threading.Thread(target=pump, args=(server, client, None), daemon=True).start()
                pump(client, server, holds_request)

        threading.Thread(target=serve, daemon=True).start()
        return listener.getsockname()[1]

    def redis(self, *commands):
        """The server's answers to lines of commands."""
        command = [CLIENT, "-p", str(self.port), "--raw"]
        return subprocess.run(command, input="\n".join(commands), text=True, check=True, capture_output=True).stdout

    def key(self):
        [key] = [key for key in self.redis("KEYS *").split() if not key.endswith(":index")]
        return key

    def machine(self, name, *wrapper):
        """A process with a state folder of its own."""
        command = [*wrapper, POLICYC, "eval", "-p", "a.policy", "--enforce", "--state", f"state-{name}"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(command, cwd=self.home, env={"HOME": str(self.home)}, text=True, bufsize=1, **pipes)
        return self.enterContext(process)

    def send(self, machines, call):
        for machine in machines:
            machine.stdin.write(json.dumps(call) + "\n")

    def answers(self, machines):
        return [json.loads(machine.stdout.readline()) for machine in machines]

    def ask(self, machines, call):
        self.send(machines, call)
        return self.answers(machines)

    def one_by_one(self, *steps):
        """Each step is a machine's name and a call."""
        return [self.ask([self.machine(name)], call)[0] for name, call in steps]

    def machines(self, count):
        machines = [self.machine(number) for number in range(count)]
        self.assertEqual(verdicts(self.ask(machines, OTHER)), ["allow"] * count)
        return machines
