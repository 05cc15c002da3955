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
    """Lowers both counts in 15 s of one workload's writes, where that bends them for longest."""
    records = [json.loads(line) for line in gzip.open(recording / "audit.jsonl.gz")]
    writes = {}
    for record in records:
        body = record.get("responseObject") or {}
        is_write = record["verb"] in ("create", "update", "patch")
        if body.get("kind") == kind and is_write and "deletionTimestamp" not in body["metadata"]:
            writes.setdefault(body["metadata"]["uid"], []).append(record)
    lies = []
    for own in writes.values():
        for index, first in enumerate(own):
            told = [one for one in own[index:] if time_of(one) <= time_of(first) + timedelta(seconds=15)]
            lasts = time_of(told[-1]) - time_of(first)
            bodies = [one["responseObject"] for one in told]
            zeros = sum(not body["status"].get("availableReplicas") for body in bodies)
            lies.append((lasts > timedelta(seconds=10), lasts, -zeros, bodies))
    if not lies:
        return None
    outlasts, _, _, bodies = max(lies, key=lambda lie: (lie[0], lie[2] if lie[0] else 0, lie[1]))
    for body in bodies:
        for count in COUNTS:
            body["status"][count] = body["status"].get(count, 0) - 1
    return bodies[0]["metadata"]["uid"], outlasts, "".join(json.dumps(one) + "\n" for one in records)


class Recordings(Case):
    def test_real_controllers_do_not_contradict_the_facts(self):
        self.assertEqual(len(RECORDINGS), 10)
        for recording in RECORDINGS:
            for sources in ([recording / "audit.jsonl.gz"], sorted(recording.glob("watch-*"))):
                with self.subTest(sources[0]):
                    settle = "10s" if len(sources) > 1 else "5s"
                    answer = ask("audit", "--settle", settle, sources=sources)
                    self.assertEqual(answer["findings"], [])
                    self.assertGreaterEqual(answer["compared"], 5)

    def test_counts_that_are_lowered_for_15_seconds_are_found(self):
        for recording in RECORDINGS:
            lies = [with_a_lie(recording, kind) for kind in ("Deployment", "ReplicaSet", "StatefulSet")]
            lies = [lie for lie in lies if lie]
            # No workload of this one lives for 10 s, so the lie shows only by going below 0.
            must_outlast = recording.name != "same-name"
            self.assertEqual(any(outlasts for _, outlasts, _ in lies), must_outlast, recording.name)
            for uid, outlasts, log in lies:
                if outlasts != must_outlast:
                    continue
                with self.subTest(recording.name, uid=uid):
                    source = self.write("audit.log", log)
                    findings = ask("audit", "--settle", "10s", sources=[source])["findings"]
                    sign = "controller that had stopped" if outlasts else "less than 0"
                    found = {one["field"] for finding in findings if finding["uid"] == uid
                             for one in (finding, *finding["alsoWrong"])
                             if one["verdict"] == "contradiction"
                             and one["field"] in COUNTS and sign in one["explanation"]}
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
                    expected = [("ResourceQuota", "QuotaExceeded")]
                    self.assertIn("exceeded quota", causes[0]["message"])
                elif "missing" in checkpoint["step"]:
                    expected = [("Pod", "ImagePullBackOff")]
                    self.assertEqual(causes[0]["edit"]["fields"][0]["to"], "web:v2-missing")
                else:
                    expected = [("Pod", "CrashLoopBackOff")] if "crash" in checkpoint["step"] else []
                self.assertEqual(pick(causes, "kind", "reason"), expected, checkpoint["time"])
                stalls += "ProgressDeadlineExceeded" in reports
            self.assertGreater(stalls, 0)


main(needs_corpus=True)
