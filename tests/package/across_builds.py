"""Each of the builds that are named writes journals, and all must find the same digests in them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

CAPTURES = Path(__file__).resolve().parents[1] / "frozen/captures.tar.gz"


def digest_of(build: Path, journal: Path) -> str:
    command = [build / "bin/frozen_host", "tool", "verify", "-f", journal, "-o", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["digest"]


def main(builds: list[Path], scratch: Path) -> int:
    digests: dict[str, set[str]] = {"host": set(), "captures": set()}
    for writer in builds:
        host, captures = (scratch / f"{writer.name}-{name}" for name in digests)
        subprocess.run([writer / "bin/frozen_host", "write", host, "pruned"], check=True)
        subprocess.run([writer / "bin/recount", "import", "-f", CAPTURES, "--into", captures],
                       check=True, capture_output=True)
        for reader in builds:
            for name, journal in zip(digests, (host, captures)):
                digests[name].add(digest := digest_of(reader, journal))
                print(f"{digest}  {name}, written by {writer.name} and read by {reader.name}")
    return 0 if all(len(found) == 1 for found in digests.values()) else 1


with tempfile.TemporaryDirectory() as folder:
    sys.exit(main([Path(build) for build in sys.argv[1:]], Path(folder)))
