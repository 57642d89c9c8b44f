"""`across fleet` against a real Valkey or Redis server. Run by tests/fleet/run."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

POLICYC = str(Path(os.environ["POLICYC"]).resolve())
SERVER = shutil.which("valkey-server") or "redis-server"
PASSWORD = "correct horse/battery"
PAY = {"tool": "pay"}
OTHER = {"tool": "other"}


def limit(most, narrowing="within 1h"):
    return f'rule limit: when tool == "pay" and count(tool == "pay" {narrowing} across fleet) > {most} then block'


def verdicts(decisions):
    return [decision["decision"] for decision in decisions]


class Fleet(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.configure(url=f"redis://127.0.0.1:{self.port}", timeout_ms=5000)
        self.write_policy(limit(3))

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

    def machine(self, name):
        """A process with a state folder of its own."""
        command = [POLICYC, "eval", "-p", "a.policy", "--enforce", "--state", f"state-{name}"]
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

    def test_32_machines_at_once_let_exactly_three_through(self):
        self.start_server()
        decisions = self.ask(self.machines(32), {**PAY, "id": "call_1", "session": "s"})
        self.assertEqual(sorted(verdicts(decisions)), ["allow"] * 3 + ["block"] * 29)
        self.assertFalse([decision for decision in decisions if "unsure" in decision])

    def test_contention_blocks_no_call_below_the_limit(self):
        self.start_server()
        self.write_policy(limit(40))
        machines = self.machines(32)
        self.assertEqual(verdicts(self.ask(machines, PAY)).count("allow"), 32)
        self.assertEqual(verdicts(self.ask(machines, PAY)).count("allow"), 8)

    def test_a_server_killed_midway_lets_nothing_more_through(self):
        server = self.start_server()
        machines = self.machines(32)
        decisions = self.ask(machines[:1], PAY)
        self.send(machines[1:16], PAY)
        server.kill()
        server.wait()
        decisions += self.answers(machines[1:16])
        self.assertIn(verdicts(decisions).count("allow"), [1, 2, 3])
        for decision in self.ask(machines, PAY):
            self.assertEqual(decision["decision"], "block")
            self.assertIn(f"server 127.0.0.1:{self.port} cannot be used", decision["message"])
        self.assertEqual(verdicts(self.ask(machines, OTHER)), ["allow"] * 32)

    def test_a_long_lived_process_outlasts_a_restart(self):
        server, machines = self.start_server(), self.machines(1)
        self.assertEqual(verdicts(self.ask(machines, PAY)), ["allow"])
        server.kill()
        server.wait()
        self.start_server()
        self.assertEqual(verdicts(self.ask(machines, PAY)), ["allow"])

    def test_a_server_that_hangs_meets_the_deadline(self):
        self.configure(url=f"redis://127.0.0.1:{self.port}")
        server, machines = self.start_server(), self.machines(1)
        self.ask(machines, PAY)
        server.send_signal(signal.SIGSTOP)
        self.assertIn("no answer within 1000 ms", self.ask(machines, PAY)[0]["message"])
        server.send_signal(signal.SIGCONT)
        self.assertEqual(verdicts(self.ask(machines, PAY)), ["allow"])

    def test_a_server_that_cannot_record_blocks(self):
        self.start_server("--maxmemory", "1")
        [decision] = self.one_by_one(("a", PAY))
        self.assertEqual(decision["decision"], "block")
        self.assertIn("cannot be used", decision["message"])

    def test_a_retry_counts_once_and_a_new_limit_keeps_the_total(self):
        self.start_server()
        retried = ("a", {**PAY, "id": 1})
        decisions = self.one_by_one(retried, retried, ("b", PAY), ("b", PAY), retried, ("c", PAY))
        self.assertEqual(verdicts(decisions), ["allow"] * 5 + ["block"])
        self.write_policy(limit(4))
        self.assertEqual(verdicts(self.one_by_one(("c", PAY), ("c", PAY))), ["allow", "block"])

    def test_the_window_moves_by_the_servers_clock(self):
        self.start_server()
        self.write_policy(limit(1))
        decisions = self.one_by_one(("a", PAY), ("b", {**PAY, "time": "2999-01-01T00:00:00Z"}))
        self.assertEqual(verdicts(decisions), ["allow", "block"])
        self.write_policy(limit(1, "within 1s"))
        decisions = self.one_by_one(("a", PAY))
        time.sleep(1.1)
        self.assertEqual(verdicts(decisions + self.one_by_one(("b", PAY))), ["allow", "allow"])

    def test_results_and_resets_are_shared(self):
        self.start_server()
        self.write_policy(
            'when tool == "pay" unless seen(tool == "check" and succeeded since tool == "edit" within 1h across fleet)'
            " then block"
        )
        check = {"tool": "check", "id": 1}
        steps = [("a", check), ("b", PAY), ("a", {**check, "result": 0}), ("b", PAY), ("c", {"tool": "edit"})]
        decisions = self.one_by_one(*steps, ("b", PAY))
        self.assertEqual(verdicts(decisions), ["allow", "block", "allow", "allow", "allow", "block"])

    def certificate(self, name, *options):
        command = (
            f"openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={name} -keyout {name}.key -out {name}.crt"
        )
        subprocess.run([*command.split(), *options], cwd=self.home, check=True, capture_output=True)

    def test_tls_and_a_password(self):
        self.certificate("ca")
        self.certificate("stranger")
        leaf = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        self.certificate("server", *leaf.split())
        tls = f"--port 0 --tls-port {self.port} --tls-cert-file server.crt --tls-key-file server.key"
        self.start_server(*tls.split(), "--tls-auth-clients", "no", "--requirepass", PASSWORD)
        right = {"url": f"rediss://127.0.0.1:{self.port}", "password": PASSWORD, "ca_file": "../../ca.crt"}
        for wrong, cause in [
            ({"password": "wrong horse"}, "password"),
            ({"ca_file": "../../stranger.crt"}, "certificate"),
            ({"ca_file": "missing.crt"}, "missing.crt"),
        ]:
            self.configure(**{**right, **wrong})
            machine = self.machine("a")
            output = "".join(machine.communicate(json.dumps(PAY)))
            self.assertIn('"block"', output)
            self.assertIn(cause, output)
            self.assertNotIn("horse", output + (self.home / "state-a/audit.jsonl").read_text())
        self.configure(**right)
        self.assertEqual(verdicts(self.one_by_one(("a", PAY), ("b", PAY))), ["allow", "allow"])
        self.configure(url=f"rediss://:correct%20horse%2Fbattery@127.0.0.1:{self.port}", ca_file=right["ca_file"])
        self.assertEqual(verdicts(self.one_by_one(("c", PAY), ("d", PAY))), ["allow", "block"])


if __name__ == "__main__":
    unittest.main()
