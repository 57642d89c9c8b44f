"""Limits that machines share, and what happens when a machine or the server fails."""

import json
import signal
import time

from fleet import OTHER, PAY, Fleet, limit, verdicts


class Limits(Fleet):
    def test_64_machines_at_once_let_exactly_ten_through(self):
        self.start_server()
        self.write_policy(limit(10))
        decisions = self.ask(self.machines(64), {**PAY, "id": "call_1", "session": "s"})
        self.assertEqual(sorted(verdicts(decisions)), ["allow"] * 10 + ["block"] * 54)
        self.assertEqual(self.redis(f"ZCARD {self.key()}"), "10\n")
        self.assertFalse([decision for decision in decisions if "unsure" in decision])

    def test_contention_blocks_no_call_below_the_limit(self):
        self.start_server()
        self.write_policy(limit(40))
        machines = self.machines(32)
        self.assertEqual(verdicts(self.ask(machines, PAY)).count("allow"), 32)
        # One read and one write each: nobody had to try again.
        self.assertIn("cmdstat_eval:calls=64,", self.redis("INFO commandstats"))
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

    def test_two_limits_are_checked_in_one_step(self):
        self.start_server()
        self.write_policy(
            'when tool == "a" and seen(tool == "b" within 1h across fleet) then block\n'
            'when tool == "b" and seen(tool == "a" within 1h across fleet) then block'
        )
        machines = self.machines(16)
        for number, machine in enumerate(machines):
            self.send([machine], {"tool": "ab"[number % 2]})
        self.assertIn(verdicts(self.answers(machines)), [["allow", "block"] * 8, ["block", "allow"] * 8])

    def test_a_machine_with_a_full_disk_spends_nothing(self):
        self.start_server()
        self.ask([self.machine("full")], {**OTHER, "args": {"note": "x" * 5000}})
        full = self.machine("full", "/bin/sh", "-c", 'ulimit -f 8 && exec "$@"', "sh")
        for _ in range(4):
            self.assertIn("cannot be recorded", self.ask([full], PAY)[0]["error"])
        self.assertEqual(verdicts(self.one_by_one(*[("a", PAY)] * 4)), ["allow"] * 3 + ["block"])

    def test_a_call_that_the_server_takes_too_late_counts_nowhere(self):
        self.configure(url=f"redis://127.0.0.1:{self.port}")
        self.start_server()
        # The server stands still between the read and the write.
        self.configure(url=f"redis://127.0.0.1:{self.relay(holds_request=2, seconds=1.5)}")
        self.assertIn("no answer within 1000 ms", self.one_by_one(("a", PAY))[0]["message"])
        while "cmdstat_eval:calls=2," not in self.redis("INFO commandstats"):
            time.sleep(0.1)
        self.assertEqual(self.redis("DBSIZE"), "0\n")
        self.write_policy('when seen(tool == "pay") then block')
        self.assertEqual(verdicts(self.one_by_one(("a", OTHER))), ["allow"])

    def test_a_stalled_server_holds_up_no_other_call_of_the_session(self):
        server, [paying, other] = self.start_server(), [self.machine("a"), self.machine("a")]
        self.ask([paying, other], OTHER)
        self.configure(url=f"redis://127.0.0.1:{self.relay()}", timeout_ms=5000)
        server.send_signal(signal.SIGSTOP)
        self.send([paying], PAY)
        self.assertTrue(self.relayed.wait(30))
        self.assertEqual(verdicts(self.ask([other], OTHER)), ["allow"])
        # Had that call waited, the payment would have timed out first.
        server.send_signal(signal.SIGCONT)
        self.assertEqual(verdicts(self.answers([paying])), ["allow"])

    def test_calls_from_a_clock_that_was_ahead_leave_the_window(self):
        self.start_server()
        self.write_policy(limit(1, "within 2s"))
        self.one_by_one(("a", PAY))
        key, machines = self.key(), self.machines(1)
        member = self.redis(f"ZRANGE {key} 0 0").strip()
        for hours, cause in [(1, "clock"), (9000, "rule limit")]:
            self.redis(f"ZADD {key} {int((time.time() + hours * 3600) * 1e6)} {json.dumps(member)}")
            self.assertIn(cause, self.ask(machines, PAY)[0]["message"])
        time.sleep(2.1)
        self.assertEqual(verdicts(self.ask(machines, PAY)), ["allow"])
