"""Runs clang-format and clang-tidy on all code. A file that passed is not tidied again until it,
a header that it includes, its flags or the configuration changes."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/lint"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "recount/tidy"
# The flags are g++'s, and to clang libstdc++ 12's stable_sort uses a deprecated function.
QUIET = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations",
         "--extra-arg=-Qunused-arguments"]
TIDY = ["clang-tidy-22", "-p", str(BUILD), "--quiet", *QUIET]


def output_of(command: list[str], folder: Path = ROOT) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def sources_of(unit: dict[str, str]) -> list[Path]:
    """The files that a unity unit includes, or else the unit's own file."""
    file = Path(unit["file"])
    if file.parent.name != "Unity":
        return [file.resolve()]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text())]


def fingerprint(unit: dict[str, str], tidy_version: str) -> str:
    """Hashes all that decides the result, but not where the checkout is."""
    command = shlex.split(unit["command"])
    compiler_and_flags = command[: command.index("-o")]
    rule = output_of([*compiler_and_flags, "-M", unit["file"]], BUILD)
    inputs = [Path(name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    settings = " ".join([tidy_version, *TIDY, *command]).replace(str(ROOT), "")
    digest = hashlib.sha256(settings.encode())
    for path in [ROOT / ".clang-tidy", ROOT / "tests/.clang-tidy", *inputs]:
        digest.update((BUILD / path).read_bytes().replace(bytes(ROOT), b""))
    return digest.hexdigest()


def tidy(unit: dict[str, str], tidy_version: str) -> bool:
    mark = PASSED / fingerprint(unit, tidy_version)
    if mark.exists():
        return True
    # A unity unit is in the build folder, where clang-tidy would not find the tests' configuration.
    folder = ROOT / "tests" if sources_of(unit)[0].is_relative_to(ROOT / "tests") else ROOT
    command = [*TIDY, f"--config-file={folder}/.clang-tidy", unit["file"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    sources = output_of(["git", "ls-files", "-co", "--exclude-standard", "*.cpp", "*.hpp"]).split()
    formatting = subprocess.run(["clang-format-19", "-n", "-Werror", *sources], cwd=ROOT, check=False)

    units: list[dict[str, str]] = json.loads((BUILD / "compile_commands.json").read_text())
    built = {source for unit in units for source in sources_of(unit)}
    unbuilt = [name for name in sources if name.endswith(".cpp") and ROOT / name not in built]
    for name in unbuilt:
        print(f"{name} is in no target, so it cannot be tidied")

    PASSED.mkdir(parents=True, exist_ok=True)
    version = output_of([TIDY[0], "--version"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda unit: tidy(unit, version), units))
    print(f"clang-tidy: {sum(clean)} of {len(units)} units are clean")
    return 0 if formatting.returncode == 0 and all(clean) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main())
