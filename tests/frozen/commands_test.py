"""A script that uses every command, flag and JSON field of release 1.0. The argument is the tool.

fields.json has, for each command below, the place and the type of every value that it printed.
"""

import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import unittest
from pathlib import Path

TOOL = sys.argv[1]
HERE = Path(__file__).resolve().parent
ROLLOUT = "-f captures/rollout.jsonl"
INSTALL = "-f captures/install --payload payload --year 2018"
DUMPS = "-f captures/dumps --captured-at 2026-01-01T12:00:00Z"

# With their exit status. They run in this order.
ANSWERS = {
    f"why {ROLLOUT} deploy/web -n shop --at 14:23:30": 0,
    f"why {ROLLOUT} deploy web --namespace shop --at 14:23:19": 0,
    f"why {DUMPS} -A": 0,
    f"status {ROLLOUT} --all-namespaces --at @63 --rules terminating-replicas": 0,
    f"status {INSTALL} --at 08:10:00 --rules serial": 0,
    "status -f captures/install/audit.jsonl --level console=20": 0,
    "status --filename captures/rke2.jsonl --at 10:05:00": 0,
    "status -f captures/edit.jsonl --at 20m": 0,
    f"status {DUMPS}": 0,
    "status -f host --recorded": 0,
    f"timeline {ROLLOUT} --since 14:23:18 --until 14:23:30 --events": 0,
    f"timeline {ROLLOUT} --field Progressing --recorded": 0,
    f"timeline {DUMPS}": 0,
    "audit -f captures/rke2.jsonl --settle 10s --complete": 1,
    f"get {ROLLOUT} deploy/web --at 14:23:30": 0,
    f"diff {ROLLOUT} --since @43 --until 14:23:30": 0,
    f"report {ROLLOUT} deploy/web --out page.html --at 14:23:30 --since @1 --until @70 --settle 1s --complete --recorded": 0,
    f"import {ROLLOUT} --into rollout": 0,
    f"import {ROLLOUT} --into rollout --rules terminating-replicas": 0,
    "replay -f imported --rules legacy --until 2026-01-01": 0,
    "plan -f payload --mode install --rules namespace-gate": 0,
    "plan --payload payload": 0,
    "describe": 0,
    "describe deploy": 0,
    "info -f host": 0,
    "verify -f host": 0,
    "verify --filename imported --rules fixed": 0,
    "backup -f host --into copy --rules fixed": 0,
    "prune -f copy --before @9000 --keep-size 1kB --dry-run": 0,
    "prune -f copy --before @9000": 0,
    "verify -f damaged": 1,
    "repair -f damaged --into saved": 1,
    "bench .": 0,
    "record --into flight pods -n shop --context test --kubeconfig none --keep-for 1h --keep-size 1GB": 0,
    "timeline -f flight --follow": 0,
}
TEXTS = {
    "--version": "recount ",
    "--help": "why",
    f"status {ROLLOUT} --output table": "Complete",
    "status -f - <": "Complete",
    f"get {ROLLOUT} deploy/web -o yaml": "kind: Deployment",
    f"report {ROLLOUT} --out -": "<!doctype html>",
    "describe deploy -o mermaid": "stateDiagram",
    "describe deploy -o dot": "digraph",
    "plan -f payload -o dot": "digraph",
}
KUBECTL = """#!/bin/sh
case "$*" in
  api-resources*) printf 'NAME APIVERSION NAMESPACED KIND\\npods v1         true       Pod\\n' ;;
  *watch=*) exec sleep 600 ;;
  get*) echo '{"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"name": "a", "namespace": "shop"}}]}' ;;
esac
"""


def fields_in(value, place=""):
    if isinstance(value, dict):
        return {field for key, inner in value.items() for field in fields_in(inner, f"{place}.{key}")}
    if isinstance(value, list):
        return {f"{place}: list"}.union(*(fields_in(inner, f"{place}[]") for inner in value))
    kinds = {str: "text", bool: "boolean", int: "number", float: "number"}
    return {f"{place}: {kinds[type(value)]}" if value is not None else place}


def prepare(folder):
    for name in ("captures", "payload", "format-1/host", "format-1/imported", "format-1/host-unclosed"):
        with tarfile.open(HERE / f"{name}.tar.gz") as files:
            files.extractall(folder)
    # Work that is under way, and has a time.
    (folder / "captures/dumps/starting.yaml").write_text(
        "apiVersion: v1\nkind: Pod\nstatus: {phase: Pending}\n"
        "metadata: {name: starting, namespace: late, creationTimestamp: '2026-01-01T11:59:50Z'}\n"
    )
    for log in (folder / "host-unclosed").rename(folder / "damaged").glob("rocksdb/*.log"):
        log.write_bytes(b"")
    (folder / "kubectl").write_text(KUBECTL)
    (folder / "kubectl").chmod(0o755)


def catches(process, number):
    caught = Path(f"/proc/{process.pid}/status").read_text().split("SigCgt:")[1].split()[0]
    return int(caught, 16) >> (number - 1) & 1


def run(command, folder):
    with open(folder / "captures/rollout.jsonl") as capture:
        process = subprocess.Popen([TOOL, *command.removesuffix("<").split()], cwd=folder, text=True,
                                   stdin=capture, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   env={**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"})
    start = ""
    if command.startswith("record"):
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
    elif "--follow" in command:
        start = os.read(process.stdout.fileno(), 1).decode()
        while process.poll() is None and not catches(process, signal.SIGTERM):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    out, err = process.communicate()
    return process.returncode, start + out, err


class Commands(unittest.TestCase):
    def test_they_keep_working(self):
        wanted = json.loads((HERE / "fields.json").read_text())
        with tempfile.TemporaryDirectory() as scratch:
            prepare(Path(scratch))
            for command, status in ANSWERS.items():
                with self.subTest(command):
                    ended, out, err = run(f"{command} -o json", Path(scratch))
                    self.assertEqual(ended, status, err)
                    found = fields_in(json.loads(out))
                    # What was null may now be known.
                    found |= {field.split(": ")[0] for field in found}
                    self.assertEqual(set(wanted[command]) - found, set())
            for command, text in TEXTS.items():
                ended, out, err = run(command, Path(scratch))
                self.assertTrue(ended == 0 and text in out, f"{command}: {err}")
            self.assertEqual(run("status -f nothing", Path(scratch))[:2], (2, ""))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
