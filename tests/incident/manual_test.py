"""The manual's commands run, and its samples of code are from files that the tests run.

Its transcripts are checked by tests/cli, and its CMake by tests/package.
"""

import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path

import tool

PAGES = [Path("README.md"), *Path("docs").rglob("*.md")]
# By tests/package; and last, those that take a capture from the reader's own cluster.
# journal_files_test.py runs the commands that share a journal.
RUN_ELSEWHERE = ("./dev ", "sudo apt ", "cmake ", "ctest ", "build/first_machine ", "recount record ",
                 "kubectl get ", "for kind in ", "oc ", "aws ", "az ", "gcloud ", "crossplane ", "chgrp ", "chmod ")
READS_CLUSTER = re.compile(r"recount (why|status|audit|report)(?!.* -f )")  # run by live_test.py


def blocks(language):
    return [(page, block) for page in PAGES
            for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)]


def bare(code):
    return re.sub(r"//.*|\s", "", code)


class Manual(tool.Case):
    def test_samples_are_from_code_that_runs(self):
        sources = [bare(path.read_text()) for top in ("docs/examples", "tests", "engine/kinds")
                   for path in Path(top).rglob("*.?pp")]
        self.assertTrue(blocks("cpp"))
        for page, block in blocks("cpp"):
            for paragraph in block.split("\n\n"):
                with self.subTest(str(page)):
                    self.assertTrue(any(bare(paragraph) in source for source in sources), paragraph)

    def test_commands_run(self):
        shutil.copytree("docs/examples", self.scratch / "docs/examples")
        rollout = self.scratch / "docs/examples/rollout"
        self.write("earlier.log", gzip.decompress((rollout / "audit.jsonl.gz").read_bytes()))
        tool.ask("import", "--into", self.scratch / "old.journal", sources=[rollout / "final.yaml.gz"])
        version = tool.run("get", "clusterversion/version", sources=["docs/examples/stalled-install/capture"])
        self.write("release.yaml", version.stdout)
        lines = [line for _, block in blocks("sh") for line in block.replace("\\\n", "").splitlines()]
        own = [line for line in lines if not line.startswith(RUN_ELSEWHERE) and not READS_CLUSTER.match(line)
               and "postgresql://" not in line]  # tests/postgres runs those commands
        self.assertTrue(own)
        for line in own:
            done = subprocess.run(line, shell=True, cwd=self.scratch, capture_output=True, text=True, check=False,
                                  env={"PATH": str(Path(sys.argv[1]).parent)})
            self.assertEqual(done.returncode, 0, f"{line}\n{done.stderr}")

    def test_each_command_has_an_example_and_is_in_the_manual(self):
        commands = re.findall(r"^  ([a-z]+)  ", tool.run("--help").stdout, re.MULTILINE)
        self.assertIn("why", commands)
        manual = Path("docs/commands.md").read_text()
        for command in commands:
            flags, example = tool.run(command, "--help").stdout.split(f"Example: recount {command} ")
            self.assertIn(f"\nrecount {command} ", manual)
            for flag in re.findall(r"(?<!\S)--?[a-z-]+", example.split("|")[0]):
                self.assertIn(flag, flags, command)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, slugs, f"{page}: {path}")


tool.main(needs_corpus=False)
