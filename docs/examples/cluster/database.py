"""Runs a PostgreSQL primary and two standbys on this machine, in a temporary folder.

As a program, it runs a command with the connection string in RECOUNT_POSTGRES.
"""

from __future__ import annotations

import ctypes
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

PROGRAMS = Path(os.environ.get("RECOUNT_POSTGRES_BIN", "/usr/lib/postgresql/15/bin"))
# The server refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)

# A commit is acknowledged once the primary and one of the standbys have synced it.
SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
synchronous_standby_names = 'ANY 1 (node0, node1, node2)'
wal_keep_size = 1GB
wal_retrieve_retry_interval = 100ms
"""


def is_installed() -> bool:
    return (PROGRAMS / "postgres").exists()


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited a minute until {what}")
        time.sleep(0.02)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        ports = [each.getsockname()[1] for each in sockets]
    return ports


class Node:
    """One server."""

    def __init__(self, folder: Path, port: int, password: str) -> None:
        self.folder = folder
        self.port = port
        self.connection = f"host=127.0.0.1 port={port} user=recount password={password}"
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, statement: str) -> subprocess.CompletedProcess[str]:
        command = [
            str(PROGRAMS / "psql"),
            "-XAtqc",
            statement,
            f"{self.connection} dbname=postgres",
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)

    def sql(self, statement: str) -> str:
        result = self.run(statement)
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        return result.stdout.strip()

    def configure(self, setting: str, value: str) -> None:
        self.sql(f"ALTER SYSTEM SET {setting} = '{value}'")
        self.sql("SELECT pg_reload_conf()")
        wait_until(lambda: self.sql(f"SHOW {setting}") == value, f"{setting} has changed")

    def start(self, primary: Node | None = None) -> None:
        """Starts a primary, or a standby of `primary`. It cannot outlive this program."""
        if primary:
            (self.folder / "standby.signal").touch()
            with (self.folder / "postgresql.auto.conf").open("a") as settings:
                settings.write(f"primary_conninfo = '{self.following(primary)}'\n")
        with self.folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(
                [str(PROGRAMS / "postgres"), "-D", str(self.folder), "-p", str(self.port)],
                user=OWNER,
                cwd="/",
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGQUIT),  # noqa: PLW1509
            )
        wait_until(lambda: self.run("SELECT 1").returncode == 0, f"{self.folder} has started")

    def following(self, primary: Node) -> str:
        return f"{primary.connection} application_name={self.folder.name}"

    def processes(self) -> list[int]:
        if not self.process:
            return []
        # Each of the server's processes has a process group of its own.
        found = [self.process.pid]
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                if f"\nPPid:\t{self.process.pid}\n" in status.read_text():
                    found.append(int(status.parent.name))
            except OSError:
                continue
        return found

    def send_signal(self, number: int) -> None:
        """Signals all its processes. The first is stopped meanwhile, so that it starts no more."""
        if not self.process:
            return
        self.process.send_signal(signal.SIGSTOP)
        for process in reversed(self.processes()):
            try:
                os.kill(process, number)
            except ProcessLookupError:
                continue

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        if self.process:
            self.process.wait()
        self.process = None

    def stop(self) -> None:
        """Ends it without a checkpoint. Unlike `kill`, this frees its shared memory."""
        self.send_signal(signal.SIGCONT)
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()
        self.process = None


class Database:
    """Leaving its `with` block stops the servers, and deletes their files."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="recount-postgres-"))
        self.password = secrets.token_hex(12)
        self.nodes = [
            Node(self.folder / f"node{n}", port, self.password)
            for n, port in enumerate(free_ports(3))
        ]
        self.primary = self.nodes[0]

    def __enter__(self) -> Database:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.stop()
        shutil.rmtree(self.folder)

    @property
    def url(self) -> str:
        """It names all the servers, and libpq picks the primary."""
        hosts = ",".join(f"127.0.0.1:{node.port}" for node in self.nodes)
        return f"postgresql://recount:{self.password}@{hosts}/postgres"

    @property
    def standbys(self) -> list[Node]:
        return [node for node in self.nodes if node is not self.primary]

    def start(self) -> None:
        if OWNER:
            shutil.chown(self.folder, OWNER)
        (self.folder / "password").write_text(self.password)
        options = [
            "-U",
            "recount",
            "--auth=scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(
            [str(PROGRAMS / "initdb"), *options, "node0"],
            user=OWNER,
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        with (self.primary.folder / "postgresql.conf").open("a") as settings:
            settings.write(SETTINGS)
        for node in self.standbys:
            subprocess.run(["cp", "-a", self.primary.folder, node.folder], check=True)
        self.primary.start()
        for node in self.standbys:
            node.start(self.primary)
        self.await_standbys()

    def await_standbys(self) -> None:
        running = str(sum(node.process is not None for node in self.standbys))
        streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"
        wait_until(lambda: self.primary.sql(streaming) == running, "the standbys follow")

    def fail_over(self) -> None:
        """Does a manager's job once the primary is dead: it promotes the standby that has the most.

        Only one of the standbys is sure to have an acknowledged commit, so both must be compared.
        """
        receiving = "SELECT count(*) FROM pg_stat_wal_receiver WHERE status = 'streaming'"
        wait_until(
            lambda: all(node.sql(receiving) == "0" for node in self.standbys),
            "the standbys have read all",
        )
        received = "SELECT greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) - '0/0'"
        self.promote(max(self.standbys, key=lambda node: int(node.sql(received))))

    def promote(self, node: Node) -> None:
        node.sql("SELECT pg_promote()")
        self.primary = node
        for other in self.standbys:
            if other.process and (other.folder / "standby.signal").exists():
                other.configure("primary_conninfo", other.following(node))


def exit_on_sigterm() -> None:
    """Makes SIGTERM leave the `with` blocks, as Ctrl-C does."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


if __name__ == "__main__":
    exit_on_sigterm()
    with Database() as database:
        status = subprocess.call(sys.argv[1:], env={**os.environ, "RECOUNT_POSTGRES": database.url})
    sys.exit(status)
