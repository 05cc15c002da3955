"""Journals that earlier releases wrote open whole. The arguments are the tool and the host."""

import json
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

TOOL, HOST = sys.argv[1:3]


def ask(*words, tool=(TOOL,)):
    done = subprocess.run([*tool, *words, "-o", "json"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def as_far_as(wanted, found):
    """A later release may add fields."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return {key: as_far_as(wanted[key], found[key]) for key in wanted if key in found}
    if isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        return [as_far_as(*pair) for pair in zip(wanted, found)]
    return found


def has_same_rules(journal):
    return all(ask("describe", machine["name"], tool=(HOST, "tool"))["revision"] == machine["revision"]
               for machine in ask("info", "-f", journal)["rulesets"][-1]["machines"])


class Golden(unittest.TestCase):
    maxDiff = None

    def check(self, journal, wanted):
        for question, answer in wanted["answers"].items():
            self.assertEqual(as_far_as(answer, ask(*question.split(), "-f", journal)), answer, question)
        recorded = ask("timeline", "--recorded", "-f", journal)["transitions"]
        self.assertEqual(len(recorded), wanted["transitions"])
        verified = ask("verify", "-f", journal, *wanted["rules"], tool=(HOST, "tool"))
        self.assertEqual((verified["sound"], verified["unverified"]), (True, []))
        # A machine that has been revised may rightly come to another state.
        if has_same_rules(journal):
            self.assertEqual(verified["digest"], wanted["digest"])

    def check_takes_more(self, journal):
        if journal.name.startswith("host"):
            subprocess.run([HOST, "resume", journal], check=True)
            return
        later = journal.with_name("later.json")
        later.write_text('{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "later"}}')
        self.assertEqual(ask("import", "-f", later, "--captured-at", "2199-01-01T00:00:00Z", "--into", journal)["kept"], 1)
        self.assertTrue(ask("verify", "-f", journal)["sound"])

    def test_every_journal(self):
        archives = sorted(Path(__file__).parent.glob("format-*/*.tar.gz"))
        self.assertGreaterEqual(len(archives), 5)
        for archive in archives:
            name = archive.name.removesuffix(".tar.gz")
            with self.subTest(str(archive)), tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as files:
                files.extractall(folder)
                self.check(Path(folder, name), json.loads(archive.with_name(f"{name}.json").read_text()))
                self.check_takes_more(Path(folder, name))


unittest.main(argv=sys.argv[:1])
