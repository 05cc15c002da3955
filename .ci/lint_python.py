"""Runs ruff on the Python files that ruff.toml does not exclude, and mypy on all but the tests."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OPTIONS = ["--config", ".ci/ruff.toml", "--no-cache"]


def succeeds(*command: str) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def main() -> int:
    listing = ["ruff", "check", "--show-files", *OPTIONS]
    paths = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    files = [str(Path(path).relative_to(ROOT)) for path in paths if path.endswith(".py")]
    typed = [file for file in files if not file.startswith("tests/")]
    results = [
        succeeds("ruff", "check", *OPTIONS, *files),
        succeeds("ruff", "format", "--diff", *OPTIONS, *files),
        succeeds("mypy", "--strict", "--follow-imports=silent", "--cache-dir=build/mypy", *typed),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
