"""Standbys, caches, deploys and partitions, against a real PostgreSQL."""

import shutil
from collections import Counter

import harness
from harness import ask, slow, tool, wait_until


class Standby(harness.Case):
    def test_retention_bounds_the_log_and_a_standby_behind_the_trim_starts_again(self):
        _, behind, _ = self.start_group(bytes=1)
        with behind.paused():
            for _ in range(3):
                self.prune()
        behind.await_problem("pruned beyond this cache")
        self.await_ready(behind, self.start(bytes=1))
        sizes = (
            "SELECT (SELECT count(*) FROM recount.entries WHERE journal = THIS) < 10,"
            " count(DISTINCT record) FROM recount.seeds WHERE journal = THIS"
        )
        wait_until(lambda: self.sql(sizes) == "t|1", "the log has shrunk")
        base = self.call("state")["base"]
        for replica in self.running():
            wait_until(
                lambda cache=replica.cache: ask("info", "-f", cache)["base"] == base,
                "the cache is pruned",
            )
        self.check()

    def test_its_seed_is_replaced_during_the_download(self):
        self.start_group(1, bytes=1)
        self.prune()
        proxy = self.proxy()
        replaced = []

        def replace_seed(sql):
            if "SELECT body FROM recount.seeds" in sql and not replaced:
                self.prune()
                seeds = "SELECT count(DISTINCT record) FROM recount.seeds WHERE journal = THIS"
                wait_until(lambda: self.sql(seeds) == "1", "the old seed has gone")
                replaced.append(True)

        proxy.rule = replace_seed
        self.await_ready(self.start(database=proxy.url, lease_ms=60_000))
        self.assertTrue(replaced)
        self.check()

    def test_its_cache_is_deleted_or_damaged(self):
        def garble(cache):
            for file in cache.glob("rocksdb/*.sst"):
                file.write_bytes(bytes(file.stat().st_size))

        _, standby = self.start_group(2)
        for damage in (
            shutil.rmtree,
            garble,
            lambda cache: shutil.rmtree(cache / "rocksdb"),
            lambda cache: (cache / "FORMAT").unlink(),
        ):
            standby.stop()
            damage(standby.cache)
            self.send(3)
            standby = self.restart(standby)
            self.await_ready(standby)
        self.check()

    def test_what_belongs_to_another_journal_is_refused_and_left_alone(self):
        (leader,) = self.start_group(1)
        leader.stop()
        self.await_leader(self.start(journal="other"))
        ask("backup", *self.source, "--into", self.scratch / "plain")

        def state():
            files = {
                path: path.read_bytes()
                for name in (leader.name, "plain")
                for path in (self.scratch / name).rglob("*")
                if path.is_file()
            }
            return files, self.sql("SELECT name, epoch FROM recount.journals ORDER BY name")

        before = state()
        for options, message in (
            ({"journal": "other"}, "is the cache of another journal"),
            ({"journal": "misspelt"}, "no journal of that name"),
            (
                {"journal": "misspelt", "cache": str(self.scratch / "new"), "create": False},
                "no journal of that name",
            ),
            ({"cache": str(self.scratch / "plain")}, "is a plain journal"),
            ({"cache": str(self.scratch / "new"), "partitions": 2}, "it has no partitions"),
        ):
            error = self.restart(leader, **options).await_error()
            self.assertEqual(error["error"], "WrongJournal")
            self.assertIn(message, error["message"])
        self.sql("UPDATE recount.journals SET format = 2 WHERE id = THIS")
        self.assertEqual(self.restart(leader).await_error()["error"], "VersionError")
        self.assertIn("use a newer recount", tool("status", *self.source).stderr)
        self.assertEqual(state(), before)
        self.assertFalse((self.scratch / "new").exists())

    def test_an_entry_is_garbled(self):
        (leader,) = self.start_group(1)
        self.sql(
            "UPDATE recount.entries SET body = set_byte(body, 9, 255 - get_byte(body, 9))"
            " WHERE journal = THIS AND pos = 3"
        )
        error = self.start().await_error()
        self.assertEqual(error["error"], "DamageError")
        self.assertIn("entry 3 of the log: its checksum does not match", error["message"])
        self.assertFalse(ask("verify", *self.source)["sound"])
        self.assertTrue(leader.status()["leads"])


class Deploy(harness.Case):
    """In release 1, one unit of work counts as 3, and in release 0 as 1."""

    def test_a_rolling_deploy_across_a_prune_keeps_the_state(self):
        old = self.start_group(2, bytes=1)
        self.call("work", name="w")
        with self.load():
            new = self.start(release=1, bytes=1)
            self.await_ready(new)
            self.assertFalse(new.status()["warm"])
            self.call("snapshot")
            old[0].stop()
            self.await_leader()
            self.call("work", name="v")
            old[1].stop()
            self.await_leader(new)
        self.assertEqual(self.call("state")["work"]["w"], 1)
        self.assertEqual(self.call("work", name="w")["work"]["w"], 4)
        self.prune()
        fresh = self.start(release=1, bytes=1)
        wait_until(lambda: fresh.status().get("warm"), "the new replica is warm")
        self.check()

    def test_after_a_crash_a_build_that_would_change_the_state_does_not_claim(self):
        (old,) = self.start_group(1)
        self.call("work", name="w")
        unconfirmed = (
            "SELECT count(*) FROM recount.entries JOIN recount.journals ON id = journal"
            " WHERE id = THIS AND pos > confirmed"
        )
        wait_until(lambda: self.sql(unconfirmed) == "0", "a standby may apply every entry")
        old.kill()
        new = self.start(release=1)
        new.await_problem("does not arrive at the recorded state")
        self.assertIn("start the build that last led", new.problems[-1])
        self.assertEqual((new.status()["ready"], ask("info", *self.source)["epoch"]), (False, 1))
        old = self.restart(old)
        self.await_leader(old)
        old.stop()
        self.await_leader(new)
        self.assertEqual(self.call("state")["work"], {"w": 1})
        self.check()

    @slow
    def test_an_older_build_leads_only_if_it_is_left_alone(self):
        first, second = self.start_group(2, release=1)
        older = self.start(release=0)
        self.await_ready(older)
        self.call("work", name="w")
        first.stop()
        self.assertIs(self.await_leader(), second)
        second.stop()
        self.await_leader(older)
        self.assertEqual(self.call("work", name="w")["work"], {"w": 4})
        self.check()


class Partitions(harness.Case):
    KEYS = tuple(f"key-{number}" for number in range(12))

    def await_spread(self, counts):
        def is_spread():
            statuses = [replica.status() for replica in self.running()]
            followers = Counter(
                number for status in statuses for number in status.get("followed", [])
            )
            return sorted(
                len(status.get("led", [])) for status in statuses
            ) == counts and followers == Counter(range(6) if len(counts) > 1 else [])

        wait_until(is_spread, f"the replicas lead {counts}")

    def test_leaders_move_when_replicas_join_and_leave(self):
        first = self.start(partitions=6)
        with self.load(self.KEYS):
            second, third = self.start(partitions=6), self.start(partitions=6)
            self.await_spread([2, 2, 2])
            for key in self.KEYS:
                leader = next(each for each in self.running() if each.status(name=key)["leads"])
                wait_until(
                    lambda key=key, name=leader.name: (
                        {each.status(name=key).get("leader") for each in self.running()} == {name}
                    ),
                    "all know the leader",
                )
            wait_until(
                lambda: len(list(first.cache.glob("*/rocksdb"))) < 6, "it has dropped a cache"
            )
            second.kill()
            self.await_spread([3, 3])
            self.assertEqual(first.stop(), 0)
            self.await_spread([6])
        self.check_sums_and_terms()
        self.assertIn(
            "it has 6 partitions, and not 8", self.start(partitions=8).await_error()["message"]
        )
        self.assertIn(f'such as "{self.journal}/0"', tool("info", *self.source).stderr)
        name = f"{self.journal}/{third.status(name='key-0')['partition']}"
        self.assertIn("key-0", tool("status", "-f", self.database.url, "--name", name).stdout)


harness.main()
