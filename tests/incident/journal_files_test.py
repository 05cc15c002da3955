"""Who may read the files that the command writes, and which files a report may replace."""

import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import tool
from objects import pod


def modes_in(folder):
    return {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [folder, *folder.rglob("*")]
    }


class Case(tool.Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0))
        self.journal = self.scratch / "journal"
        self.dump = self.write("dump.json", pod("web"))

    def add(self, name):
        tool.ask("import", "--into", self.journal, sources=[self.write(f"{name}.json", pod(name))])


class Permissions(Case):
    def test_new_journals_are_private_even_in_an_existing_folder(self):
        self.add("web")
        self.add("db")
        for command in ("backup", "repair", "import"):
            (self.scratch / command).mkdir()
            tool.ask(command, "--into", self.scratch / command, sources=[self.journal])
        for name in ("journal", "backup", "repair", "import"):
            self.assertEqual(modes_in(self.scratch / name), {(True, 0o700), (False, 0o600)}, name)

    def test_the_documented_recipe_keeps_a_journal_shared_with_a_group(self):
        self.add("web")
        recipe = re.search(
            r"```sh\n(chgrp .*?)```", Path("docs/durability.md").read_text(), re.DOTALL
        )[1]
        group = max([os.getgid(), *os.getgroups()]) if os.getuid() else 4242
        subprocess.run(
            ["sh", "-ec", recipe.replace("oncall", str(group)).replace("JOURNAL", "journal")],
            cwd=self.scratch,
            check=True,
        )
        os.umask(0o077)
        self.add("db")
        tool.ask("prune", "--keep-size", "1B", sources=[self.journal])
        self.assertEqual(modes_in(self.journal), {(True, 0o2750), (False, 0o640)})
        self.assertEqual({path.stat().st_gid for path in self.journal.rglob("*")}, {group})


class ReportOut(Case):
    def report(self, out):
        return tool.run("report", "--out", out, sources=[self.dump])

    def assert_is_page(self, text):
        self.assertTrue(
            text.startswith("<!doctype html>") and text.rstrip().endswith("</html>"), text[-200:]
        )

    def test_it_replaces_an_empty_file_and_an_earlier_report_with_a_new_private_file(self):
        page = self.write("out/page.html", "")
        for _ in range(2):
            with page.open() as earlier:
                self.assertEqual(self.report(page).returncode, 0)
                self.assertNotEqual(os.fstat(earlier.fileno()).st_ino, page.stat().st_ino)
            self.assert_is_page(page.read_text())
        self.assertEqual(stat.S_IMODE(page.stat().st_mode), 0o600)
        self.assertEqual(list(page.parent.iterdir()), [page])

    def test_it_replaces_nothing_else(self):
        content = "<!doctype html><title>notes</title>"
        notes = self.write("notes.html", content)
        (self.scratch / "link").symlink_to(notes)
        for out in (notes, self.scratch / "link", self.scratch):
            done = self.report(out)
            self.assertEqual(done.returncode, 2)
            self.assertIn("is not an earlier report", done.stderr)
        self.assertEqual(notes.read_text(), content)

    def test_a_link_stays_a_link(self):
        link = self.scratch / "latest.html"
        link.symlink_to("page.html")
        for _ in range(2):
            self.assertEqual(self.report(link).returncode, 0)
            self.assertTrue(link.is_symlink())
            self.assert_is_page((self.scratch / "page.html").read_text())

    def test_standard_output_gets_only_the_page(self):
        self.assert_is_page(self.report("/dev/stdout").stdout)
        with (self.scratch / "page.html").open("w+") as page:
            subprocess.run(
                [sys.argv[1], "report", "-f", self.dump, "--out", "/dev/stdout"],
                stdout=page,
                check=True,
            )
            page.seek(0)
            self.assert_is_page(page.read())

    def test_a_pipe_is_written_to(self):
        pipe = self.scratch / "pipe"
        os.mkfifo(pipe)
        with subprocess.Popen(
            [sys.argv[1], "report", "-f", self.dump, "--out", pipe], stdout=subprocess.DEVNULL
        ):
            self.assert_is_page(pipe.read_text())
        self.assertTrue(pipe.is_fifo())


if __name__ == "__main__":
    tool.main(needs_corpus=False)
