"""A prune changes no answer about the present."""

import gzip
import json
import shutil
from pathlib import Path

import tool
from objects import pod, replica_set

RECORDINGS = Path("tests/recordings")


def present(journal):
    answers = {question: tool.ask(question, sources=[journal]) for question in ("status", "why")}
    for resource in answers["status"]["resources"][:3]:
        name = f"{resource['kind']}/{resource['name']}"
        answers[name] = tool.run("get", name, "-n", resource["namespace"], sources=[journal]).stdout
    return answers


def prune(journal, before):
    return tool.ask("prune", "--before", f"@{before}", sources=[journal])["base"]


def watch(change, item, minute):
    item["metadata"] |= {
        "resourceVersion": str(minute),
        "creationTimestamp": f"2026-01-01T10:{minute:02}:00Z",
    }
    return json.dumps({"type": change, "object": item}) + "\n"


class Prune(tool.Case):
    def journal_of(self, *sources):
        journal = self.scratch / "journal"
        shutil.rmtree(journal, ignore_errors=True)
        return journal, tool.ask("import", "--into", journal, sources=sources)["sequence"]

    def prune_all(self, journal):
        return tool.ask("prune", "--keep-size", "1B", sources=[journal])["base"]

    def test_real_recordings_at_several_points(self):
        for name, share in (("bad-image-rollback", 0.6), ("quota-forms", 0.5), ("sts-forms", 1)):
            records = gzip.decompress(
                (RECORDINGS / name / "audit.jsonl.gz").read_bytes()
            ).splitlines(True)
            journal, head = self.journal_of(
                self.write("audit.log", b"".join(records[: int(len(records) * share)]))
            )
            before = present(journal)
            for point in (head // 3, head * 2 // 3, head):
                with self.subTest(name=name, point=point):
                    self.assertGreater(prune(journal, point), 0)
                    self.assertEqual(present(journal), before)

    def test_damage_to_any_file_costs_no_more_after_a_prune_than_before(self):
        journal, head = self.journal_of(RECORDINGS / "quota-forms" / "audit.jsonl.gz")
        readable = 0
        for table in (journal / "rocksdb").glob("*.sst"):
            copy = shutil.copytree(journal, self.scratch / table.stem)
            with (copy / "rocksdb" / table.name).open("r+b") as file:
                file.seek(200)
                file.write(b"damage")
            before = tool.run("status", sources=[copy])
            if before.returncode != 0:
                continue
            readable += 1
            tool.run("prune", "--before", f"@{head // 2}", sources=[copy])
            self.assertEqual(tool.run("status", sources=[copy]).stdout, before.stdout)
            faults = tool.pick(tool.ask("verify", sources=[copy])["faults"], "message")
            self.assertEqual(len(faults), len(set(faults)))
        self.assertGreater(readable, 0)

    def test_why_still_names_the_edit_that_came_before_the_problem(self):
        journal, _ = self.journal_of(*Path("docs/examples/invalid-edit").glob("*.jsonl"))
        before = present(journal)
        self.assertTrue(before["why"]["causes"][0]["edit"])
        self.prune_all(journal)
        self.assertEqual(present(journal), before)

    def test_audit_still_compares_what_no_longer_changes(self):
        journal, head = self.journal_of(
            self.write(
                "dump.json",
                {"kind": "List", "items": [replica_set("web", 1, reported=0), pod("web-0", "web")]},
            )
        )
        before = tool.ask("audit", "--complete", sources=[journal])
        self.assertTrue(before["findings"])
        self.assertEqual(self.prune_all(journal), head)
        self.assertEqual(tool.ask("audit", "--complete", sources=[journal]), before)

    def test_copies_and_later_imports(self):
        first = self.write(
            "first.json",
            watch("ADDED", replica_set("web", 1), 1)
            + watch("ADDED", pod("web-0", "web"), 2)
            + watch("DELETED", pod("web-0", "web"), 3),
        )
        second = self.write("second.json", watch("MODIFIED", replica_set("web", 2), 4))
        journal, _ = self.journal_of(first)
        whole = self.scratch / "whole"
        shutil.copytree(journal, whole)
        self.prune_all(journal)
        for command in ("backup", "repair"):
            tool.ask(command, "--into", self.scratch / command, sources=[journal])
            self.assertEqual(present(self.scratch / command), present(whole))
        for target in (journal, whole):
            tool.ask("import", "--into", target, sources=[second])
        self.assertEqual(present(journal), present(whole))
        self.assertTrue(tool.ask("verify", sources=[journal])["sound"])

    def test_a_later_dump_counts_as_it_would_without_the_prune(self):
        def dump(minute, *names):
            pods = [json.loads(watch("", pod(name, "web"), 1))["object"] for name in names]
            marker = json.loads(watch("", pod("clock", "web"), minute))["object"]
            return self.write(f"{minute}.json", {"kind": "List", "items": [*pods, marker]})

        journal, _ = self.journal_of(dump(2, "a", "b", "c"), dump(3, "a", "b"))
        whole = self.scratch / "whole"
        shutil.copytree(journal, whole)
        self.prune_all(journal)
        for target in (journal, whole):
            tool.ask("import", "--into", target, sources=[dump(4, "a")])
        self.assertEqual(
            tool.pick(present(journal)["status"]["resources"], "name"), [("a",), ("clock",)]
        )
        self.assertEqual(present(journal), present(whole))


if __name__ == "__main__":
    tool.main(needs_corpus=False)
