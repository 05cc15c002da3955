"""The database fails in each way. Each test has servers of its own."""

import signal
import subprocess
import time

import harness
from harness import LEASE, Database, ask, slow, tool, wait_until

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


class Faults(harness.Case):
    @classmethod
    def setUpClass(cls):
        pass

    def setUp(self):
        self.database = Database().__enter__()
        self.addCleanup(self.database.__exit__)
        super().setUp()

    def signal_standbys(self, number):
        for node in self.database.standbys:
            node.send_signal(number)

    def await_no_leader(self):
        wait_until(
            lambda: all(each.status().get("leads") is False for each in self.running()),
            "nobody leads",
        )
        self.assertEqual([each for each in self.running() if "result" in each.ask("sum")], [])

    def test_the_primary_is_killed_and_the_best_standby_is_promoted(self):
        self.start_group()
        with self.load():
            # The other standby falls behind, so only one choice is right.
            behind = self.database.standbys[0]
            behind.stop()
            wanted = self.sums["sum"] + 20
            wait_until(lambda: self.sums["sum"] >= wanted, "one standby has more")
            self.database.primary.kill()
            behind.start(self.database.primary)
            self.database.fail_over()
        self.assertIsNot(self.database.primary, behind)
        self.check()

    def check_ended_wait(self, function):
        leader, _ = self.start_group(2, lease_ms=60_000)
        self.signal_standbys(signal.SIGSTOP)
        leader.ask("add", key="sum-3", timeout=0)
        for _ in range(2):
            wait_until(
                lambda: "t" in self.sql(f"SELECT {function}(pid) {WAITING}"), "a commit waits"
            )
        # The entry is now visible on the primary, and no standby has it.
        self.assertEqual(ask("info", *self.source)["recordsByType"]["event"], 4)
        self.assertEqual(leader.ask("status", timeout=1), {})
        self.signal_standbys(signal.SIGCONT)
        self.send(5)
        self.assertEqual(leader.status()["epoch"], 1)
        self.check()

    def test_a_cancelled_wait_for_the_standbys_is_not_acknowledged(self):
        self.check_ended_wait("pg_cancel_backend")

    @slow
    def test_a_terminated_wait_for_the_standbys_is_not_acknowledged(self):
        self.check_ended_wait("pg_terminate_backend")

    def check_all_diverge(self, group):
        for replica in group:
            self.assertEqual(replica.await_error()["error"], "Diverged")
            self.assertIn(str(replica.cache), replica.error["message"])
        log = self.sql("SELECT epoch, (SELECT max(pos) FROM recount.entries) FROM recount.journals")
        self.assertEqual(self.restart(group[0]).await_error()["error"], "Diverged")
        self.assertEqual(
            self.sql("SELECT epoch, (SELECT max(pos) FROM recount.entries) FROM recount.journals"),
            log,
        )
        # The recovery in docs/replication.md.
        done = tool(
            "share", "-f", group[0].cache, "--to", self.database.url, "--name", self.journal
        )
        self.assertIn("has lost acknowledged commits", done.stderr)
        self.sql(f"UPDATE recount.journals SET name = 'lost' WHERE name = '{self.journal}'")
        furthest = max(group, key=lambda replica: ask("info", "-f", replica.cache)["sequence"])
        done = tool(
            "share", "-f", furthest.cache, "--to", self.database.url, "--name", self.journal
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        other = next(replica for replica in group if replica is not furthest)
        self.assertEqual(self.restart(other).await_error()["error"], "WrongJournal")
        self.replicas.clear()
        self.await_ready(self.restart(furthest), self.start())
        self.check()

    def send_until_all_have_it(self, group):
        self.send(20)
        head = self.call("state")["head"]
        for replica in group:
            wait_until(
                lambda cache=replica.cache: ask("info", "-f", cache)["sequence"] == head,
                "the cache has it",
            )

    def test_a_stale_standby_is_promoted(self):
        group = self.start_group()
        primary = self.database.primary
        stale, fresh = self.database.standbys
        stale.stop()
        self.send_until_all_have_it(group)
        primary.stop()
        fresh.stop()
        subprocess.run(["rm", "-r", fresh.folder], check=True)
        subprocess.run(["cp", "-a", stale.folder, fresh.folder], check=True)
        for node in (stale, fresh):
            node.start(primary)
        self.database.promote(stale)
        self.check_all_diverge(group)

    @slow
    def test_an_old_backup_is_restored(self):
        group = self.start_group()
        self.sql(
            "CREATE TABLE old_journals AS TABLE recount.journals;"
            "CREATE TABLE old_entries AS TABLE recount.entries"
        )
        self.send_until_all_have_it(group)
        self.sql(
            "LOCK recount.journals; DELETE FROM recount.journals; DELETE FROM recount.entries;"
            "INSERT INTO recount.journals OVERRIDING SYSTEM VALUE TABLE old_journals;"
            "INSERT INTO recount.entries TABLE old_entries"
        )
        self.check_all_diverge(group)

    def test_it_is_away_for_longer_than_the_lease(self):
        group = self.start_group()
        with self.load():
            self.database.primary.stop()
            self.await_no_leader()
            for replica in group:
                replica.await_problem("the database is unavailable")
            late = self.start()
            self.assertEqual(late.await_error()["error"], "Unavailable")
            self.assertFalse(late.cache.exists())
            self.replicas.remove(late)
            self.database.primary.start()
        self.check()

    @slow
    def test_it_is_frozen(self):
        self.start_group()
        with self.load():
            self.database.primary.send_signal(signal.SIGSTOP)
            time.sleep(2 * LEASE)
            self.assertFalse(any(replica.status().get("leads") for replica in self.running()))
            self.database.primary.send_signal(signal.SIGCONT)
        self.check()

    @slow
    def test_a_frozen_primary_is_replaced(self):
        self.start_group()
        with self.load():
            self.database.primary.send_signal(signal.SIGSTOP)
            for node in self.database.standbys:
                node.configure("primary_conninfo", "")
            self.database.fail_over()
        self.check()

    @slow
    def test_both_standbys_are_down(self):
        self.start_group()
        with self.load():
            for node in self.database.standbys:
                node.stop()
            self.await_no_leader()
            acknowledged = self.sums["sum"]
            time.sleep(3 * LEASE)
            self.assertEqual(self.sums["sum"], acknowledged)
            statuses = [replica.status() for replica in self.running()]
            self.assertEqual({(each["ready"], each["leader"]) for each in statuses}, {(False, "")})
            problems = [problem for replica in self.running() for problem in replica.problems]
            self.assertIn("waiting for a synchronous standby", " ".join(problems))
            self.assertLess(int(self.sql(f"SELECT count(*) {WAITING}")), 5)
            self.database.standbys[0].start(self.database.primary)
        self.check()

    def test_a_server_that_could_lose_a_commit_is_refused(self):
        primary = self.database.primary
        primary.configure("fsync", "off")
        refused = self.start()
        self.assertEqual(refused.await_error()["error"], "UnsafeServer")
        self.assertIn("fsync is off", refused.error["message"])
        self.assertEqual(
            self.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'recount'"), "0"
        )
        self.replicas.clear()
        primary.configure("fsync", "on")
        (leader,) = self.start_group(1)
        primary.configure("synchronous_standby_names", "")
        leader.await_problem("synchronous_standby_names is empty")
        self.assertNotIn("result", leader.ask("add", key="never"))
        self.assertEqual(ask("info", *self.source)["recordsByType"]["event"], 3)
        leader.kill()
        self.await_leader(self.start(trust=True))
        self.send(3)
        self.check()


harness.main()
