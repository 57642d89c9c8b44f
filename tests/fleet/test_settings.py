"""Connecting to a server, and what `policyc status` says of it."""

import json
import subprocess

from fleet import PAY, POLICYC, Fleet, verdicts

PASSWORD = "correct horse/battery"


class Settings(Fleet):
    def certificate(self, name, *options):
        command = (
            f"openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN={name} -keyout {name}.key -out {name}.crt"
        )
        subprocess.run([*command.split(), *options], cwd=self.home, check=True, capture_output=True)

    def start_tls_server(self, *options):
        self.certificate("ca")
        leaf = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        self.certificate("server", *leaf.split())
        self.certificate("client", *leaf.split())
        tls = f"--port 0 --tls-port {self.port} --tls-cert-file server.crt --tls-key-file server.key"
        self.start_server(*tls.split(), *options)

    def status(self):
        run = subprocess.run(
            [POLICYC, "status"],
            cwd=self.home,
            env={"HOME": str(self.home)},
            text=True,
            capture_output=True,
            check=False,
        )
        return run.returncode, run.stdout

    def assert_status(self, code, text):
        found, output = self.status()
        self.assertIn(text, output)
        self.assertEqual(found, code, output)

    def test_tls_and_a_password(self):
        self.certificate("stranger")
        self.start_tls_server("--tls-auth-clients", "no", "--requirepass", PASSWORD)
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

    def test_a_client_certificate(self):
        self.start_tls_server("--tls-ca-cert-file", "ca.crt")
        settings = {"url": f"rediss://127.0.0.1:{self.port}", "ca_file": "../../ca.crt", "timeout_ms": 5000}
        self.configure(**settings)
        self.assertEqual(verdicts(self.one_by_one(("a", PAY))), ["block"])
        self.configure(**settings, cert_file="../../client.crt")
        self.assert_status(1, "`cert_file` and `key_file` go together")
        self.configure(**settings, cert_file="../../client.crt", key_file="../../client.key")
        self.assertEqual(verdicts(self.one_by_one(("a", PAY))), ["allow"])
        self.assert_status(0, "Fleet limits are shared")

    def test_status_checks_the_eviction_policy(self):
        self.start_server()
        self.assert_status(0, "Fleet limits are shared")
        self.assertEqual(self.redis("DBSIZE"), "0\n")
        for policy in ["volatile-lru", "allkeys-random"]:
            self.redis(f"CONFIG SET maxmemory-policy {policy}")
            self.assert_status(1, f"its eviction policy is {policy}")

    def test_status_checks_for_cluster_mode(self):
        self.start_server("--cluster-enabled", "yes", "--cluster-port", str(self.free_port()))
        self.assert_status(1, "cluster mode")

    def test_status_checks_the_acl(self):
        self.start_server()
        self.configure(url=f"redis://guard@127.0.0.1:{self.port}", password="x", timeout_ms=5000)
        documented = "~policyc:* +eval +info +select +time +pttl +pexpire +unlink +@sortedset +@hash"
        for change, code, text, verdict in [
            ("", 0, "Fleet limits are shared", "allow"),
            ("-info", 0, "allow INFO", "allow"),
            ("-time", 1, "refuses TIME", "block"),
            ("-hset", 1, "refuses HSET", "block"),
            ("-eval", 1, "eval", "block"),
            ("resetkeys ~other:*", 1, "keys", "block"),
        ]:
            self.redis(f"ACL SETUSER guard reset on >x {documented} {change}")
            self.assert_status(code, text)
            self.assertEqual(verdicts(self.one_by_one(("a", PAY))), [verdict], change)
