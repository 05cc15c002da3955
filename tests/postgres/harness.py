"""Runs replicas against a real PostgreSQL, under load. The argument is the programs' folder."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "docs/examples/cluster"))

from database import Database, is_installed, wait_until  # noqa: E402
from proxy import Proxy  # noqa: E402

PROGRAMS = Path(sys.argv[1])
LEASE = 1.5
SKIPPED = 77
slow = unittest.skipUnless(os.environ.get("RECOUNT_SLOW_TESTS"), "./dev faults runs it")
names = (f"n{number}" for number in itertools.count())


def tool(*words, program=("recount",)):
    command = [PROGRAMS / program[0], *program[1:], *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def ask(*words, **options):
    done = tool(*words, "-o", "json", **options)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return json.loads(done.stdout)


class Replica:
    """A running replica_host."""

    def __init__(self, options):
        self.options = options
        self.name = options["name"]
        self.cache = Path(options["cache"])
        self.ids = itertools.count(1)
        self.answers = {}
        self.problems = []
        self.error = None
        self.has_ended = False
        self.changed = threading.Condition()
        self.process = subprocess.Popen(
            [PROGRAMS / "replica_host", json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        threading.Thread(target=self.read, daemon=True).start()
        self.await_answer(0, 60)

    def read(self):
        with open(self.process.stdout.fileno(), closefd=False) as lines:
            for line in map(json.loads, lines):
                with self.changed:
                    if "problem" in line:
                        self.problems.append(line["problem"])
                    elif "error" in line:
                        self.error = line
                    else:
                        self.answers[line["id"]] = line
                    self.changed.notify_all()
        self.process.stdout.close()
        with self.changed:
            self.has_ended = True
            self.changed.notify_all()

    def await_answer(self, number, timeout):
        with self.changed:
            self.changed.wait_for(lambda: number in self.answers or self.has_ended, timeout)
            return self.answers.get(number, {})

    def ask(self, verb, timeout=20, **fields):
        number = next(self.ids)
        with suppress(OSError, ValueError):
            self.process.stdin.write(
                json.dumps({"id": number, "do": verb, **fields}).encode() + b"\n"
            )
        return self.await_answer(number, timeout)

    def status(self, **fields):
        return self.ask("status", timeout=0.5, **fields).get("status", {})

    def await_error(self):
        wait_until(lambda: self.has_ended, f"{self.name} has given up")
        return self.error

    def await_problem(self, text):
        wait_until(
            lambda: any(text in problem for problem in self.problems), f"{self.name} reports {text}"
        )

    def stop(self):
        self.process.stdin.close()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.stop()

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)


class Case(unittest.TestCase):
    """Each test has a journal of its own. The tests of a class share a database."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.database = stack.enter_context(Database())

    def setUp(self):
        self.cleanup = ExitStack()
        self.addCleanup(self.cleanup.close)
        self.scratch = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.journal = next(names)
        self.source = ("-f", self.database.url, "--name", self.journal)
        self.replicas = []
        self.sums = {}  # how many sends have been acknowledged, by resource

    def sql(self, statement):
        this = f"(SELECT id FROM recount.journals WHERE name = '{self.journal}')"
        return self.database.primary.sql(statement.replace("THIS", this))

    def proxy(self):
        proxy = Proxy(self.database)
        self.cleanup.callback(proxy.close)
        return proxy

    def start(self, name=None, **options):
        name = name or next(names)
        defaults = {
            "database": self.database.url,
            "journal": self.journal,
            "lease_ms": int(LEASE * 1000),
        }
        replica = Replica({"name": name, "cache": str(self.scratch / name), **defaults, **options})
        self.cleanup.callback(replica.kill)
        self.replicas.append(replica)
        return replica

    def restart(self, replica, **options):
        return self.start(**{**replica.options, **options})

    def start_group(self, count=3, leader_options=None, **options):
        """Returns the leader first."""
        leader = self.start(**{**options, **(leader_options or {})})
        self.await_leader(leader)
        self.send(3)
        group = [leader, *(self.start(**options) for _ in range(count - 1))]
        self.await_ready(*group)
        return group

    def running(self):
        return [replica for replica in self.replicas if not replica.has_ended]

    def await_ready(self, *replicas):
        wait_until(
            lambda: all(replica.status().get("ready") for replica in replicas), "all are ready"
        )

    def await_leader(self, *among):
        leaders = []

        def find():
            leaders.extend(
                replica for replica in among or self.running() if replica.status().get("leads")
            )
            return leaders

        wait_until(find, "a replica leads")
        return leaders[0]

    def call(self, verb, **fields):
        """Repeats the request until some replica answers it."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for replica in self.running():
                if "result" in (answer := replica.ask(verb, timeout=0.5, **fields)):
                    return answer["result"]
            time.sleep(0.01)
        raise TimeoutError(
            f"nobody answers: {[(each.error, each.problems) for each in self.replicas]}"
        )

    def send(self, count, name="sum"):
        for _ in range(count):
            self.call("add", name=name, key=f"{name}-{self.sums.get(name, 0)}")
            self.sums[name] = self.sums.get(name, 0) + 1

    @contextmanager
    def load(self, resources=("sum",)):
        """Sends throughout the block, and some more after it."""
        done = threading.Event()

        def keep_sending():
            while not done.wait(0.002):
                for name in resources:
                    self.send(1, name)

        def await_progress():
            before = self.sums.get(resources[-1], 0)
            wait_until(
                lambda: self.sums.get(resources[-1], 0) >= before + 10, "sends are acknowledged"
            )

        thread = threading.Thread(target=keep_sending, daemon=True)
        thread.start()
        try:
            await_progress()
            yield
            await_progress()
        finally:
            done.set()
        thread.join()

    def prune(self):
        """The leader must have a small retention."""
        before = self.call("state")["base"]
        while self.call("state")["base"] == before:
            self.send(20)
            self.call("snapshot")

    def check_sums_and_terms(self):
        self.assertEqual({name: self.call("sum", name=name) for name in self.sums}, self.sums)
        served = {}
        for replica in self.replicas:
            for answer in list(replica.answers.values()):
                if (
                    "result" in answer
                    and answer["status"]["epoch"] == answer["status_after"]["epoch"]
                ):
                    term = (answer["status"].get("partition"), answer["status"]["epoch"])
                    served.setdefault(term, []).append(
                        (answer["began"], answer["ended"], replica.name)
                    )
        self.assertTrue(served)
        for answers in served.values():
            self.assertEqual(len({name for _, _, name in answers}), 1)
        for earlier, later in itertools.combinations(sorted(served), 2):
            if earlier[0] == later[0]:
                self.assertLess(
                    max(served[earlier])[0], min(ended for _, ended, _ in served[later])
                )

    def check(self):
        """Nothing is lost or doubled, no terms overlap, and all have the same state.

        Each replica leads in turn, which also shows that its cache has the log's chain of sums.
        """
        self.check_sums_and_terms()
        state = self.call("state")
        in_log = ask("verify", *self.source)
        self.assertEqual((in_log["faults"], in_log["sequence"]), ([], state["head"]))
        while self.running():
            leader = self.await_leader()
            self.assertEqual(self.call("state")["digest"], state["digest"])
            self.assertEqual(leader.stop(), 0)
            wait_until(lambda replica=leader: replica.has_ended, "it has ended")
            self.assertEqual(ask("verify", "-f", leader.cache)["digest"], in_log["digest"])
        self.assertEqual([replica.error for replica in self.replicas if replica.error], [])


def main():
    if not is_installed():
        print("PostgreSQL 15 is not installed")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
