"""`recount share`, and the commands that read a shared journal, against a real PostgreSQL."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
import tarfile

import harness
from harness import PROGRAMS, ROOT, ask, tool, wait_until

FROZEN = ROOT / "tests/frozen/format-1"
HOST = ("frozen_host", "tool")
QUESTIONS = (
    "status --all",
    "why",
    "audit",
    "timeline --events",
    "timeline --recorded",
    "diff",
    "get",
    "replay",
)


class Commands(harness.Case):
    def frozen(self, name):
        with tarfile.open(FROZEN / f"{name}.tar.gz") as files:
            files.extractall(self.scratch)
        return self.scratch / name

    def share(self, folder, *more):
        return tool("share", "-f", folder, "--to", self.database.url, "--name", self.journal, *more)

    def answers(self, *source):
        answers = {}
        for question in QUESTIONS:
            done = tool(*question.split(), *source, program=HOST)
            lines = done.stdout.splitlines()
            answers[question] = (
                done.returncode,
                [line for line in lines if "a second" not in line],
            )
        verified = ask("verify", *source, program=HOST)
        info = ask("info", *source)
        kept = (
            "base",
            "sequence",
            "firstTime",
            "lastTime",
            "recordsByType",
            "cursors",
            "rulesets",
            "warnings",
        )
        return answers, verified, {key: info.get(key) for key in kept}

    def check_moves_in_and_out(self, folder):
        before = self.answers("-f", folder)
        self.assertEqual(before[0]["status --all"][0], 0)
        done = self.share(folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.answers(*self.source), before)
        ask("backup", *self.source, "--into", self.scratch / "out")
        self.assertEqual(self.answers("-f", self.scratch / "out"), before)

    def test_forget_erases_from_a_journal_of_format_1_in_a_folder_and_in_the_log(self):
        folder = self.frozen("host")
        shutil.copytree(folder, self.scratch / "plain")
        self.assertEqual(self.share(folder).returncode, 0)
        for source in (("-f", self.scratch / "plain"), self.source):
            status = ask("status", "--all", *source)["resources"]
            self.assertIn("yard/gone", tool("timeline", "--events", *source).stdout)
            self.assertEqual(ask("forget", "crate/gone", *source, program=HOST)["resources"], 1)
            self.assertNotIn("yard/gone", tool("timeline", "--events", *source).stdout)
            self.assertEqual(ask("status", "--all", *source)["resources"], status)
            self.assertTrue(ask("verify", *source, program=HOST)["sound"])
        of_this = f"journal = (SELECT id FROM recount.journals WHERE name = '{self.journal}')"
        self.assertEqual(self.sql(f"SELECT count(*) FROM recount.entries WHERE {of_this}"), "1")
        self.assertEqual(
            self.sql(f"SELECT count(DISTINCT serial) FROM recount.seeds WHERE {of_this}"), "1"
        )

    def test_each_journal_of_format_1_moves_in_and_out_whole(self):
        archives = sorted(FROZEN.glob("*.tar.gz"))
        self.assertEqual(len(archives), 5)
        for name in (archive.name.removesuffix(".tar.gz") for archive in archives):
            with self.subTest(name):
                self.setUp()
                self.check_moves_in_and_out(self.frozen(name))
                if name.startswith("host"):
                    subprocess.run(
                        [PROGRAMS / "frozen_host", "resume", self.scratch / "out"], check=True
                    )

    def test_a_pruned_capture_moves_in_and_out_whole(self):
        folder = self.scratch / "capture"
        ask("import", "-f", ROOT / "docs/examples/rollout", "--into", folder)
        self.assertGreater(ask("prune", "-f", folder, "--before", "14:23:29")["base"], 0)
        self.check_moves_in_and_out(folder)
        page = tool("report", *self.source, "--out", "-").stdout
        self.assertIn(self.journal, page)
        self.assertNotIn(self.database.password, page)

    def plain_journal(self):
        """Returns a pruned journal with a deploy in it, and leaves the test with a new name."""
        (old,) = self.start_group(1, bytes=1)
        self.call("work", name="w")
        self.prune()
        old.stop()
        self.start(release=1)
        self.send(5)
        self.call("work", name="w")
        self.running()[0].stop()
        ask("backup", *self.source, "--into", self.scratch / "plain")
        self.replicas.clear()
        self.rename()
        return self.scratch / "plain"

    def rename(self):
        self.journal = next(harness.names)
        self.source = (*self.source[:-1], self.journal)

    def test_share_can_be_killed_at_each_step(self):
        plain = self.plain_journal()
        digest = ask("verify", "-f", plain)["digest"]
        proxy = self.proxy()
        for step in itertools.count():
            self.rename()
            folder = shutil.copytree(plain, self.scratch / f"copy-{step}")
            started = []
            proxy.once("INSERT|UPDATE", lambda started=started: started[0].kill(), skip=step)
            command = [
                PROGRAMS / "recount",
                "share",
                "-f",
                folder,
                "--to",
                proxy.url,
                "--name",
                self.journal,
            ]
            started.append(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            status = started[0].wait()
            if tool("info", *self.source).returncode == 0:
                self.assertIn(
                    "cache of a shared journal",
                    tool("prune", "-f", folder, "--before", "1s").stderr,
                )
            self.assertEqual(self.share(folder).returncode, 0)
            self.assertEqual(ask("verify", *self.source)["digest"], digest)
            if status != -signal.SIGKILL:
                break
        self.assertEqual((status, step > 10), (0, True))
        self.await_ready(self.start(release=1, cache=str(folder)), self.start(release=1))
        self.assertEqual(self.call("state")["work"], {"w": 4})
        self.call("add", key="sum-0")
        self.send(3)
        self.check()

    def test_share_refuses_and_changes_nothing(self):
        folder = self.frozen("host")
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        (leader,) = self.start_group(1)
        self.assertIn("already has another journal of that name", self.share(folder).stderr)
        self.rename()
        self.assertIn("in use by another writer", self.share(leader.cache).stderr)
        self.assertIn("no such", self.share(self.scratch / "missing").stderr)
        leader.stop()
        self.database.primary.configure("fsync", "off")
        self.addCleanup(self.database.primary.configure, "fsync", "on")
        self.assertIn("fsync is off", self.share(folder).stderr)
        self.assertEqual({path: path.read_bytes() for path in before}, before)
        self.assertIn("no journal of that name", tool("info", *self.source).stderr)
        self.assertEqual(self.share(folder, "--trust-server").returncode, 0)

    def test_info_shows_the_leader_and_the_epoch(self):
        (leader,) = self.start_group(1)
        self.assertRegex(
            tool("info", *self.source).stdout,
            rf"Leader +{leader.name} \(at-{leader.name}\)\nEpoch +1\n",
        )
        self.assertIn("is a replica's cache", tool("status", "-f", leader.cache).stderr)
        leader.kill()
        wait_until(lambda: ask("info", *self.source)["leader"] is None, "its lease has run out")

    def test_timeline_follows_a_shared_journal(self):
        self.start_group(1)
        with (self.scratch / "out").open("w") as out:
            follower = subprocess.Popen(
                [PROGRAMS / "recount", "timeline", *self.source, "--follow"], stdout=out, stderr=out
            )
        self.addCleanup(follower.kill)
        for name in ("first", "second"):
            self.send(1, name)
            wait_until(
                lambda name=name: name in (self.scratch / "out").read_text(), "it shows the send"
            )
            self.database.primary.stop()
            self.database.primary.start()
        follower.send_signal(signal.SIGINT)
        self.assertEqual(follower.wait(), 0)

    def test_a_reader_needs_only_the_right_to_select(self):
        self.start_group(1)
        self.sql(
            "CREATE ROLE reader LOGIN PASSWORD 'a/b@c'; GRANT USAGE ON SCHEMA recount TO reader;"
            "GRANT SELECT ON ALL TABLES IN SCHEMA recount TO reader;"
            "ALTER ROLE reader SET default_transaction_read_only = on"
        )
        url = self.database.url.replace(f"recount:{self.database.password}", "reader:a%2Fb%40c")
        self.assertEqual(ask("info", "-f", url, "--name", self.journal)["epoch"], 1)

    def test_errors_of_the_server_name_the_cause_and_hide_the_password(self):
        for url, cause in (
            (
                self.database.url.replace(self.database.password, "hunter2"),
                "password authentication failed",
            ),
            (self.database.url + "x", 'database "postgresx" does not exist'),
            (f"{self.database.standbys[0].connection} dbname=postgres", "hot standby mode"),
            (self.database.url, "no journal of that name"),
        ):
            done = tool("why", "-f", url, "--name", "a'; --")
            self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1))
            self.assertIn(cause, done.stderr)
            self.assertNotRegex(done.stderr, f"hunter2|{self.database.password}")

    def test_the_benchmark_checks_its_results(self):
        if not (PROGRAMS / "recount_bench").exists():
            self.skipTest("the benchmark is not built")
        options = ("--tiny", "--only", "shared", "--print-json", "--folder", self.scratch)
        done = tool(*options, "--postgres", self.database.url, program=("recount_bench",))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(
            list(json.loads(done.stdout)["ratios"]),
            ["shared_send_vs_postgres", "shared_send32_vs_postgres"],
        )

    def test_the_example(self):
        done = subprocess.run(
            [sys.executable, "-B", ROOT / "docs/examples/cluster/run.py", PROGRAMS],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("No deposit was lost or doubled.", done.stdout)


harness.main()
