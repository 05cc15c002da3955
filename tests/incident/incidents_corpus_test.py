"""`why` on incidents that were staged on a real control plane, each with its true cause."""

import gzip
import json

from tool import CORPUS, Case, ask, main

LEFT_OUT = ("evidence", "path", "next", "exposedBy", "recentChanges")


def incidents():
    folders = sorted(path.parent for path in (CORPUS / "incidents").glob("*/truth.json"))
    assert folders
    return [(folder, json.loads((folder / "truth.json").read_text())) for folder in folders]


def name_of(entry):
    return entry and f"{entry['kind']}/{entry['name']}"


def as_eks_logs_it(record):
    """EKS logs no Events, and no response to a kubelet's write of a status."""
    target = record.get("objectRef", {})
    if target.get("resource") == "events":
        return ""
    if target.get("subresource") == "status" and record["user"]["username"].startswith(
        "system:node:"
    ):
        record = {**record, "level": "Request", "responseObject": None}
    return json.dumps(record) + "\n"


class Incidents(Case):
    def check_cause(self, truth, causes):
        self.assertEqual(len(causes), truth["distinct_causes"])
        if truth["healthy"]:
            return
        said = " ".join([name_of(causes[0]), causes[0]["message"], *causes[0]["remarks"]])
        self.assertTrue(any(root in said for root in truth["root"]), said)
        text = json.dumps(
            [[value for key, value in cause.items() if key not in LEFT_OUT] for cause in causes]
        )
        for words in truth["must_mention"]:
            self.assertTrue(any(word.lower() in text.lower() for word in words), words)

    def test_an_audit_log_gives_the_cause_the_change_and_its_author(self):
        for folder, truth in incidents():
            with self.subTest(folder.name):
                causes = ask("why", sources=[folder / "audit.jsonl.gz"])["causes"]
                self.check_cause(truth, causes)
                edit = causes[0]["edit"] if causes else None
                self.assertEqual(
                    (name_of(edit), edit and edit["by"]), (truth["change"], truth["actor"])
                )

    def test_a_dump_gives_the_cause_and_never_a_wrong_change(self):
        for folder, truth in incidents():
            with self.subTest(folder.name):
                causes = ask("why", sources=[folder / "dump.yaml.gz"])["causes"]
                self.check_cause(truth, causes)
                self.assertIn(
                    name_of(causes[0]["edit"] if causes else None), (None, truth["change"])
                )

    def test_a_log_without_events_gives_no_wrong_change_and_no_false_all_clear(self):
        for folder, truth in incidents():
            with self.subTest(folder.name), gzip.open(folder / "audit.jsonl.gz", "rt") as lines:
                log = self.write(
                    "eks.log", "".join(as_eks_logs_it(json.loads(line)) for line in lines)
                )
                answer = ask("why", sources=[log])
                causes = answer["causes"]
                self.assertEqual(bool(causes), not truth["healthy"])
                self.assertIn(
                    name_of(causes[0]["edit"] if causes else None), (None, truth["change"])
                )


main(needs_corpus=True)
