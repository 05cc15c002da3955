"""Runs the recount command, whose path is the first argument, as an operator's script would."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
CORPUS = Path(os.environ.get("RECOUNT_CORPUS", ""))
# A command without -f reads the current context, which must never be that of this machine.
os.environ["KUBECONFIG"] = os.devnull
# Nor may a test read the kinds that this machine's user has described.
os.environ["XDG_CONFIG_HOME"] = os.devnull
os.environ.pop("KUBERNETES_SERVICE_HOST", None)


def run(*words, sources=()):
    flags = [word for source in sources for word in ("-f", source)]
    command = [sys.argv[1], *map(str, words), *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def ask(*words, sources=()):
    done = run(*words, "-o", "json", sources=sources)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return json.loads(done.stdout)


def pick(entries, *keys):
    return [tuple(entry[key] for key in keys) for entry in entries]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def write(self, name, content):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def imported(self, *sources):
        return ask("import", "--into", tempfile.mkdtemp(dir=self.scratch), sources=sources)


def main(needs_corpus):
    if needs_corpus and not os.environ.get("RECOUNT_CORPUS"):
        print("RECOUNT_CORPUS is not set")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
