"""A leader fails in each way, against a real PostgreSQL."""

import itertools
import resource
import shutil
import time

import harness
from harness import LEASE, ask, slow, wait_until

APPEND = "INSERT INTO recount.entries"
WRITE_OF_A_PRUNE = "INSERT INTO recount.(entries|seeds)|SET seed|DELETE FROM recount.entries"


class Leader(harness.Case):
    def test_killed(self):
        leader, *others = self.start_group()
        with self.load():
            leader.kill()
            successor = self.await_leader(*others)
        self.assertEqual(
            ask("info", *self.source)["leader"],
            {"name": successor.name, "address": f"at-{successor.name}"},
        )
        self.await_ready(self.restart(leader))
        self.check()

    def test_paused_past_its_lease(self):
        leader, *others = self.start_group()
        with self.load():
            with leader.paused():
                self.await_leader(*others)
            self.assertNotIn("result", leader.ask("sum"))
        leader.await_problem("its lease ran out")
        self.check()

    def test_the_database_refuses_it_even_if_its_clock_says_that_it_leads(self):
        (leader,) = self.start_group(1, lease_ms=3_600_000)
        unconfirmed = "SELECT max(pos) - max(confirmed) FROM recount.entries, recount.journals"
        unconfirmed += " WHERE journal = id AND id = THIS"
        wait_until(lambda: self.sql(unconfirmed) == "0", "no renewal is due")
        self.sql("UPDATE recount.journals SET holder = 'other', epoch = 2 WHERE id = THIS")
        self.assertIn("another replica has taken over", leader.ask("add", key="late")["deposed"])
        self.assertEqual(self.sql(unconfirmed), "0")

    def test_a_handover_does_not_wait_for_the_lease(self):
        leader, standby = self.start_group(2, lease_ms=3_600_000)
        self.assertTrue(standby.status()["warm"])
        with self.load():
            self.assertEqual(leader.stop(), 0)
        self.assertEqual(standby.status()["epoch"], 2)
        self.check()

    def test_killed_between_the_log_and_its_cache(self):
        proxy = self.proxy()
        leader, _ = self.start_group(2, {"database": proxy.url})
        head = self.call("state")["head"]
        proxy.once(APPEND, leader.process.kill)
        self.assertEqual(leader.ask("add", key="unknown"), {})
        self.assertEqual(self.call("add", key="unknown"), head + 1)
        self.sums["sum"] += 1
        self.await_ready(self.restart(leader))
        self.check()

    def test_a_dropped_reply_is_only_a_delay(self):
        proxy = self.proxy()
        leader, _ = self.start_group(2, {"database": proxy.url}, lease_ms=10_000)
        dropped = proxy.once(APPEND, "unanswered")
        self.assertIn("result", leader.ask("add", key="once"))
        self.sums["sum"] += 1
        self.assertEqual((dropped.is_set(), leader.status()["epoch"]), (True, 1))
        self.check()

    def test_half_a_statement_keeps_its_lock_until_the_session_is_ended(self):
        proxy = self.proxy()
        leader, standby = self.start_group(2, {"database": proxy.url})
        sent = proxy.once(APPEND, "half")
        leader.ask("add", key="sum-3", timeout=0)
        sent.wait(60)
        leader.kill()
        self.await_leader(standby)
        standby.await_problem("lock timeout")
        self.send(5)
        self.check()

    def check_cut_off(self, direction):
        proxy = self.proxy()
        leader, standby = self.start_group(2, {"database": proxy.url})
        with self.load():
            setattr(proxy, direction, True)
            self.await_leader(standby)
            self.assertFalse(leader.status().get("leads"))
        setattr(proxy, direction, False)
        self.await_ready(leader)
        self.check()

    def test_its_answers_are_cut_off(self):
        self.check_cut_off("drops_answers")

    @slow
    def test_its_requests_are_cut_off(self):
        self.check_cut_off("drops_requests")

    def test_its_disk_is_full(self):
        leader, standby = self.start_group(2)
        with self.load():
            resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
            self.await_leader(standby)
            leader.await_problem("too large")
        resource.prlimit(leader.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        self.await_ready(leader)
        self.check()

    def test_its_disk_loses_the_latest_writes(self):
        (leader,) = self.start_group(1)
        with self.load():
            with leader.paused():
                shutil.copytree(leader.cache, self.scratch / "earlier")
            time.sleep(LEASE / 5)
            leader.kill()
            self.restart(leader, cache=str(self.scratch / "earlier"))
        self.check()

    @slow
    def test_killed_at_each_step_of_a_prune(self):
        for step in itertools.count():
            self.doCleanups()
            self.setUp()
            proxy = self.proxy()
            leader, _ = self.start_group(2, {"database": proxy.url}, bytes=1)
            self.send(20)
            killed = proxy.once(WRITE_OF_A_PRUNE, leader.process.kill, skip=step)
            leader.ask("snapshot")
            proxy.rule = lambda sql: None
            self.await_ready(self.start(bytes=1))
            self.prune()
            stale = "SELECT count(*) FROM recount.entries WHERE journal = THIS AND head < "
            query = stale + str(self.call("state")["base"])
            wait_until(lambda query=query: self.sql(query) == "0", "the entries are deleted")
            self.check()
            if not killed.is_set():
                break
        self.assertGreaterEqual(step, 6)


harness.main()
