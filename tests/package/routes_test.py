"""Installs and packages the build whose folder is the first argument, and builds the manual's first
host outside the checkout by each route."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))
RECORDING = ROOT / "docs/examples/rollout/audit.jsonl.gz"
MANUAL = (ROOT / "docs/embedding.md").read_text()
PROJECT, SUBDIRECTORY, FETCHED, WITH_CLI = re.findall(r"```cmake\n(.*?)```", MANUAL, re.DOTALL)
(STEPS,) = re.findall(r"```sh\n(cmake -B build.*?)```", MANUAL, re.DOTALL)
FINDING = "find_package(recount 1.0 REQUIRED)\n"
NOT_FOR_A_HOST = ("simdjson", "CLI11", "nlohmann_json", "SQLite3", "GTest", "libarchive", "libyaml")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)
        self.environment = {**os.environ, "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
                            "CCACHE_BASEDIR": folder.name, "CCACHE_NOHASHDIR": "1"}
        if shutil.which("ccache"):
            self.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"

    def run_here(self, *words, folder="."):
        done = subprocess.run(words, cwd=self.scratch / folder, env=self.environment, check=False,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def install(self):
        # Moved afterwards, since nothing in it may depend on where it is.
        self.run_here("cmake", "--install", BUILD, "--prefix", self.scratch / "first")
        prefix = (self.scratch / "first").rename(self.scratch / "prefix")
        self.environment["CMAKE_PREFIX_PATH"] = str(prefix)
        self.environment["PATH"] = f"{prefix / 'bin'}:{os.environ['PATH']}"
        return prefix


class Host(Case):
    def copy_sources(self, name):
        for part in ("journal", "engine", "bench", "tests"):
            shutil.copytree(ROOT / part, self.scratch / name / part)
        shutil.copy(ROOT / "CMakeLists.txt", self.scratch / name)

    def check_builds_and_runs(self, finding):
        self.assertIn(FINDING, PROJECT)
        (self.scratch / "CMakeLists.txt").write_text(PROJECT.replace(FINDING, finding))
        shutil.copy(ROOT / "docs/examples/first_machine.cpp", self.scratch)
        for step in STEPS.splitlines():
            command, _, printed = step.partition("# ")
            self.assertIn(printed, self.run_here("sh", "-c", command))

        build = self.scratch / "build"
        (own,) = [unit["command"] for unit in json.loads((build / "compile_commands.json").read_text())
                  if unit["file"].endswith("first_machine.cpp")]
        self.assertNotIn("libpq", self.run_here("readelf", "--dynamic", build / "first_machine"))
        self.assertEqual(re.findall(r" -[WOfg]\S*", own), [])
        self.assertNotRegex((build / "CMakeCache.txt").read_text(), "|".join(NOT_FOR_A_HOST))
        self.assertEqual([*build.rglob("CTestTestfile.cmake"), *build.rglob("librecount_workload.a")], [])
        self.run_here("cmake", "--install", "build", "--prefix", "installed")
        self.assertFalse((self.scratch / "installed").exists())

    def test_find_package(self):
        self.install()
        self.check_builds_and_runs(FINDING)
        self.assertIn("Open", self.run_here("recount", "status", "-f", "door.journal"))
        self.assertNotIn("libpq", (self.scratch / "build/CMakeCache.txt").read_text())

    def test_a_replicated_host(self):
        self.install()
        (replicated,) = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/replication.md").read_text(), re.DOTALL)
        (self.scratch / "CMakeLists.txt").write_text(PROJECT.split(FINDING)[0] + replicated)
        shutil.copy(ROOT / "docs/examples/cluster/accounts.cpp", self.scratch)
        self.run_here("sh", "-c", STEPS.splitlines()[0])
        self.assertIn("the database is unavailable", self.run_here("sh", "-c", '! build/accounts a cache "host=$PWD" 2>&1'))

    def test_add_subdirectory(self):
        self.copy_sources("recount")
        self.check_builds_and_runs(SUBDIRECTORY)

    def test_fetch_content(self):
        self.copy_sources("origin")
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
            self.run_here("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *words, folder="origin")
        self.check_builds_and_runs(f"set(RECOUNT_URL {(self.scratch / 'origin').as_uri()})\n{FETCHED}")

    def test_a_tool_and_a_shared_library_of_its_own(self):
        prefix = self.install()
        headers = [path.relative_to(prefix / "include") for path in prefix.glob("include/recount/**/*.hpp")]
        (self.scratch / "all.cpp").write_text(
            "".join(f"#include <{header}>\n" for header in headers) +
            'void open() { recount::Engine("j", {recount::Rules::of<recount::workload::Pod>()}); }\n')
        (self.scratch / "tool.cpp").write_text(
            "#include <recount/cli.hpp>\nint main(int argc, char** argv) { return recount::cli::main(argc, argv); }\n")
        (self.scratch / "CMakeLists.txt").write_text(
            PROJECT.split(FINDING)[0] + WITH_CLI +
            "add_library(all_headers SHARED all.cpp)\ntarget_link_libraries(all_headers PRIVATE recount::workload)\n")
        self.run_here("sh", "-c", STEPS.splitlines()[0])
        self.assertIn("Complete", self.run_here("build/my_recount", "status", "-f", RECORDING))


class Tool(Case):
    def test_it_answers_under_both_names(self):
        self.install()
        for name in ("recount", "kubectl-recount"):
            self.assertIn("ImagePullBackOff", self.run_here(name, "why", "-f", RECORDING, "--at", "14:23:30"))
        self.assertRegex(self.run_here("recount", "--version"), r"^recount \d+\.\d+\.\d+, journal format \d+\n$")

    def test_only_the_benchmark_program_links_sqlite(self):
        prefix = self.install()
        self.assertNotIn("sqlite", self.run_here("readelf", "--dynamic", prefix / "bin/recount"))
        self.assertIn("sqlite", self.run_here("readelf", "--dynamic", prefix / "bin/recount_bench"))
        for listing in prefix.glob("lib*/**/cmake/recount/*"):
            self.assertNotIn("SQLite", listing.read_text())

    def test_bench_says_what_to_do_without_its_program(self):
        (self.install() / "bin/recount_bench").unlink()
        self.assertIn("cannot run recount_bench", self.run_here("sh", "-c", "! recount bench 2>&1"))
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["prefix"])

    def test_shells_complete(self):
        share = self.install() / "share"
        bash = f"""source {share}/bash-completion/completions/recount
                   COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                   _recount && printf '%s\\n' "${{COMPREPLY[@]}}" """
        zsh = f"""fpath=({share}/zsh/site-functions) words=("$@") CURRENT=$# PREFIX=$@[-1]
                  compadd() {{ shift; print -l -- $@ }}
                  autoload _recount && _recount"""
        for shell, script in (("bash", bash), ("zsh", zsh)):
            for words, wanted in ((["rep"], "report replay repair"), (["audit", "--s"], "--settle"),
                                  (["record", "--k"], "--kinds --kubeconfig --keep-for --keep-size --keep-values"),
                                  (["describe", "-o", ""], "table json mermaid dot")):
                offered = self.run_here(shell, "-c", script, shell, "recount", *words)
                self.assertEqual(offered.split(), wanted.split(), shell)

    def test_debian_packages(self):
        self.run_here("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.scratch)
        (tool,), (library,) = self.scratch.glob("recount_*.deb"), self.scratch.glob("librecount-dev_*.deb")
        needs = self.run_here("dpkg-deb", "--field", tool, "Depends")
        self.assertRegex(needs, "libarchive.*librocksdb")
        self.assertNotIn("-dev", needs)
        self.assertIn("librocksdb-dev", self.run_here("dpkg-deb", "--field", library, "Depends"))
        self.assertIn("recount-config.cmake", self.run_here("dpkg-deb", "--contents", library))
        self.run_here("dpkg-deb", "--extract", tool, "root")
        self.assertIn("Complete", self.run_here("root/usr/bin/kubectl-recount", "status", "-f", RECORDING))


unittest.main()
