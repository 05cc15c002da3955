"""Kills the leader and then the database's primary under load, and checks that nothing was lost.

usage: run.py FOLDER, where FOLDER has the programs `accounts` and `recount`
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from database import Database, exit_on_sigterm, wait_until

ACCOUNTS = ("alice", "bob", "carol", "dave")


class Replica:
    """A running `accounts`, which answers one request at a time."""

    def __init__(self, name: str, process: subprocess.Popen[str]) -> None:
        self.name = name
        self.process = process
        self.lock = threading.Lock()

    def ask(self, request: str) -> str:
        """Returns an empty answer if the replica is dead."""
        assert self.process.stdin and self.process.stdout
        with self.lock:
            try:
                print(request, file=self.process.stdin, flush=True)
            except BrokenPipeError:
                return ""
            return self.process.stdout.readline().strip()


@contextmanager
def start_replica(program: Path, name: str, folder: Path, url: str) -> Iterator[Replica]:
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen(
            [program, name, folder / name, url],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        )
    try:
        yield Replica(name, process)
    finally:
        process.communicate()  # The end of its input stops it.


class Clients:
    """One client for each account, which deposits 1 again and again."""

    def __init__(self, replicas: list[Replica]) -> None:
        self.replicas = replicas
        self.leader = replicas[0]
        self.acknowledged = dict.fromkeys(ACCOUNTS, 0)
        self.done = threading.Event()

    def ask_leader(self, request: str) -> int:
        """Repeats the request, with the same key, until some replica answers it."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for replica in [self.leader, *self.replicas]:
                word, _, balance = replica.ask(request).partition(" ")
                if word == "ok":
                    self.leader = replica
                    return int(balance)
            time.sleep(0.02)
        raise TimeoutError("no replica has led for a minute")

    def keep_depositing(self, account: str) -> None:
        while not self.done.is_set():
            self.ask_leader(f"deposit {account} 1 {account}-{self.acknowledged[account]}")
            self.acknowledged[account] += 1

    def total(self) -> int:
        return sum(self.acknowledged.values())

    def await_deposits(self, count: int) -> None:
        wanted = self.total() + count
        wait_until(lambda: self.total() >= wanted, "deposits are acknowledged")

    def report(self, since: float | None = None) -> None:
        if since is not None:
            self.await_deposits(2 * len(ACCOUNTS))
            print(f"  Deposits went on after {time.monotonic() - since:.1f} s.")
        self.await_deposits(1000)
        print(f"  {self.leader.name} leads, and {self.total()} deposits have been acknowledged.")


def cause_failures(clients: Clients, database: Database) -> None:
    clients.report()
    print(f"Killing the leader, {clients.leader.name}. Its lease is 3 s.")
    clients.leader.process.kill()
    clients.report(since=time.monotonic())
    print("Killing the primary, and promoting the standby that has the most.")
    since = time.monotonic()
    database.primary.kill()
    database.fail_over()
    clients.report(since)


def main(programs: Path) -> int:
    with ExitStack() as stack:
        print("Starting a PostgreSQL primary, two standbys, and three replicas.")
        database = stack.enter_context(Database())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clients = Clients(
            [
                stack.enter_context(
                    start_replica(programs / "accounts", f"replica-{n}", folder, database.url)
                )
                for n in range(3)
            ]
        )
        with ThreadPoolExecutor(len(ACCOUNTS)) as threads:
            running = [threads.submit(clients.keep_depositing, account) for account in ACCOUNTS]
            try:
                cause_failures(clients, database)
            finally:
                clients.done.set()
        for client in running:
            client.result()

        balances = {account: clients.ask_leader(f"balance {account}") for account in ACCOUNTS}
        print(f"\n{'ACCOUNT':9}{'ACKNOWLEDGED':14}BALANCE")
        for account, balance in balances.items():
            print(f"{account:9}{clients.acknowledged[account]:<14}{balance}")
        print("\n$ recount info -f postgresql://... --name accounts", flush=True)
        subprocess.run(
            [str(programs / "recount"), "info", "-f", database.url, "--name", "accounts"],
            check=True,
        )
    is_whole = balances == clients.acknowledged
    print("\nNo deposit was lost or doubled." if is_whole else "\nThe balances are wrong.")
    return 0 if is_whole else 1


if __name__ == "__main__":
    exit_on_sigterm()
    sys.exit(main(Path(sys.argv[1])))
