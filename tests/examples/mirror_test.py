"""Kills the SQLite mirror at random moments, and compares its copy with the journal."""

import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import closing

MIRROR, RECOUNT = sys.argv[1:3]


def in_journal(folder):
    answer = subprocess.check_output(
        [RECOUNT, "status", "--all", "-f", f"{folder}/journal", "-o", "json"]
    )
    return sorted(
        (
            seat["name"],
            seat["state"][0],
            seat["derived"]["conditions"][0]["message"],
            seat["derived"]["counts"]["expiries"],
        )
        for seat in json.loads(answer)["resources"]
    )


def in_copy(folder):
    with closing(sqlite3.connect(f"{folder}/seats.db")) as database:
        return sorted(database.execute("SELECT name, state, holder, expiries FROM seats"))


class Mirror(unittest.TestCase):
    def test_the_copy_catches_up_after_kills(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([MIRROR, folder, "50"], check=True)
            for _ in range(3):
                for _ in range(4):
                    with subprocess.Popen([MIRROR, folder, "100000000"]) as mirror:
                        time.sleep(random.uniform(0.05, 0.3))
                        mirror.kill()
                subprocess.run([MIRROR, folder, "30"], check=True)
                self.assertEqual(in_copy(folder), in_journal(folder))
            self.assertGreater(sum(seat[3] for seat in in_copy(folder)), 0)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
