"""`audit` and `why` on recordings of a real control plane, as they are and with a lie put in."""

import gzip
import json
from datetime import datetime, timedelta

from tool import CORPUS, Case, ask, main, pick, run

RECORDINGS = sorted(path.parent for path in CORPUS.glob("cluster/*/audit.jsonl.gz"))
COUNTS = ("readyReplicas", "availableReplicas")


def time_of(record):
    return datetime.strptime(record["stageTimestamp"], "%Y-%m-%dT%H:%M:%S.%fZ")


def with_a_lie(recording, kind):
    """Lowers both counts in all the writes of the workload that can tell that lie for longest."""
    records = [json.loads(line) for line in gzip.open(recording / "audit.jsonl.gz")]
    writes = {}
    for record in records:
        body = record.get("responseObject") or {}
        if body.get("kind") == kind and record["verb"] in ("create", "update", "patch", "delete"):
            writes.setdefault(body["metadata"]["uid"], []).append(record)
    for uid, own in writes.items():
        for first in own:
            start = time_of(first)
            end = start + timedelta(seconds=15)
            told = [record for record in own if start <= time_of(record) <= end]
            bodies = [record["responseObject"] for record in told]
            can_lie = all(
                body["status"].get("availableReplicas") and "deletionTimestamp" not in body["metadata"]
                for body in bodies
            )
            if can_lie and end <= time_of(own[-1]):
                for body in bodies:
                    for count in COUNTS:
                        body["status"][count] -= 1
                return uid, "".join(json.dumps(record) + "\n" for record in records)
    return None


class Recordings(Case):
    def test_real_controllers_do_not_contradict_the_facts(self):
        self.assertEqual(len(RECORDINGS), 10)
        for recording in RECORDINGS:
            for sources in ([recording / "audit.jsonl.gz"], sorted(recording.glob("watch-*"))):
                with self.subTest(sources[0]):
                    answer = ask("audit", "--settle", "10s", sources=sources)
                    self.assertEqual(answer["findings"], [])
                    self.assertGreaterEqual(answer["compared"], 5)

    def test_counts_that_are_lowered_for_15_seconds_are_found(self):
        for recording in RECORDINGS:
            lies = [with_a_lie(recording, kind) for kind in ("Deployment", "ReplicaSet", "StatefulSet")]
            with self.subTest(recording.name):
                self.assertTrue(any(lies))
            for uid, log in filter(None, lies):
                with self.subTest(recording.name, uid=uid):
                    source = self.write("audit.log", log)
                    findings = ask("audit", "--settle", "10s", sources=[source])["findings"]
                    found = {one["field"] for one in findings
                             if one["uid"] == uid and one["verdict"] == "contradiction"
                             and one["field"] in COUNTS and one["reported"] == one["derived"] - 1}
                    self.assertEqual(found, set(COUNTS))
                    self.assertEqual(run("audit", "--settle", "10s", sources=[source]).returncode, 1)

    def test_why_names_the_cause_of_each_stall_and_nothing_when_all_is_well(self):
        for name in ("bad-image-rollback", "quota"):
            recording = CORPUS / "cluster" / name
            stalls = 0
            for checkpoint in json.loads((recording / "expected.json").read_text()):
                causes = ask("why", "--at", checkpoint["time"],
                             sources=[recording / "audit.jsonl.gz"])["causes"]
                reports = json.dumps(checkpoint)
                if "FailedCreate" in reports:
                    expected = [("ReplicaSet", "FailedCreate")]
                    self.assertIn("exceeded quota", causes[0]["message"])
                elif "missing" in checkpoint["step"]:
                    expected = [("Pod", "ImagePullBackOff")]
                    self.assertEqual(causes[0]["change"]["fields"][0]["to"], "web:v2-missing")
                else:
                    expected = [("Pod", "CrashLoopBackOff")] if "crash" in checkpoint["step"] else []
                self.assertEqual(pick(causes, "kind", "reason"), expected, checkpoint["time"])
                stalls += "ProgressDeadlineExceeded" in reports
            self.assertGreater(stalls, 0)


main(needs_corpus=True)
