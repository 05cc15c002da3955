"""Two clusters are never merged, and one is never refused. Every capture here is made up."""

import itertools
import json
import re
import tarfile

from tool import Case, ask, main, run


def at(time):
    return f"2026-03-01T{time}:00Z"


def thing(kind, name, uid, created="08:00", seen="10:00", version=1, **metadata):
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": at(seen)}
    return {
        "apiVersion": "v1",
        "kind": kind,
        "status": {"conditions": [ready]},
        "metadata": {
            "name": name,
            "uid": uid,
            "resourceVersion": str(version),
            "creationTimestamp": at(created),
            **metadata,
        },
    }


def system(cluster, name="kube-system"):
    return thing("Namespace", name, f"{cluster}-{name}")


def node(name, uid=None, **rest):
    return thing("Node", name, uid or "uid-" + name, **rest)


def pod(name, uid=None, on="", **rest):
    return {
        **thing("Pod", name, uid or "uid-" + name, namespace="shop", **rest),
        "spec": {"nodeName": on},
    }


def openshift(kind, name, uid, **rest):
    return {**thing(kind, name, uid, **rest), "apiVersion": "config.openshift.io/v1"}


def dump(*items):
    return json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=1) + "\n"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def watch(*objects):
    return lines(*({"type": "MODIFIED", "object": one} for one in objects))


def audit(body, time="10:00", verb="update", **extra):
    metadata = body["metadata"]
    target = {
        "resource": body["kind"].lower() + "s",
        "name": metadata["name"],
        "namespace": metadata.get("namespace"),
    }
    return {
        "auditID": metadata["uid"] + time,
        "stage": "ResponseComplete",
        "verb": verb,
        "objectRef": target,
        "stageTimestamp": at(time),
        "responseStatus": {"code": 200},
        "responseObject": body,
        **extra,
    }


def gke(body, cluster, project="shop"):
    labels = {"cluster_name": cluster, "project_id": project, "location": "europe-west1"}
    call = {
        "serviceName": "k8s.io",
        "methodName": "io.k8s.core.v1.pods.update",
        "response": body,
        "resourceName": "core/v1/namespaces/shop/pods/" + body["metadata"]["name"],
    }
    return {
        "insertId": body["metadata"]["uid"],
        "timestamp": at("10:00"),
        "resource": {"labels": labels},
        "protoPayload": call,
    }


PROD = dump(system("prod"), pod("a"))
STAGE = dump(system("stage"), pod("b", seen="10:05"))
CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}


class Clusters(Case):
    def files(self, *contents):
        return [self.write(f"{number}.json", content) for number, content in enumerate(contents)]

    def pods(self, sources, *words):
        return sorted(
            one["name"] for one in ask("status", "pods", *words, sources=sources)["resources"]
        )

    def refused(self, sources, *words):
        """The identifiers that the refusal lists."""
        done = run(*(words or ["status"]), sources=sources)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        return re.findall(r"^  (\S+): \d+ objects? in ", done.stderr, re.MULTILINE)

    def assert_apart(self, sources):
        """Pod a is in one cluster and Pod b in the other, and each identifier chooses its own."""
        chosen = [
            set(self.pods(sources, "--cluster", name)) & {"a", "b"}
            for name in self.refused(sources)
        ]
        self.assertCountEqual(chosen, [{"a"}, {"b"}])

    def journal(self, name, *sources):
        ask("import", "--into", self.scratch / name, sources=sources)
        return self.scratch / name


class Evidence(Clusters):
    def test_what_tells_two_clusters_apart(self):
        a, b = pod("a"), pod("b")
        cases = {
            "the default Namespace": (
                dump(system("x", "default"), a),
                dump(system("y", "default"), b),
            ),
            "the ClusterVersion": (
                dump(openshift("ClusterVersion", "version", "x"), a),
                dump(openshift("ClusterVersion", "version", "y"), b, pod("c")),
            ),
            "kube-system outweighs a shared uid": (
                dump(system("x"), pod("c"), a),
                dump(system("y"), pod("c"), b),
            ),
            "Nodes of one name": (
                dump(node("n", "x"), a),
                dump(node("n", "y", created="09:00"), b),
            ),
            "Nodes outweigh a uid that is a name": (
                dump(node("n", "x"), pod("c", "c"), a),
                dump(node("n", "y"), pod("c", "c"), b),
            ),
            "lists of other Nodes": (dump(node("m"), node("n"), a), dump(node("o"), node("p"), b)),
            "clusters of one Node": (
                dump(node("m", labels=CONTROL_PLANE), a),
                dump(node("n", labels=CONTROL_PLANE), b),
            ),
            "one worker each": (dump(node("m"), a), dump(node("n"), b)),
            "Pods of one name": (
                dump(pod("db-0", "x"), a),
                dump(pod("db-0", "y", created="09:00"), b),
            ),
            "a watch and a dump": (watch(node("n", "x"), a), dump(node("n", "y"), b)),
            "two audit logs": (
                lines(audit(node("n", "x")), audit(a)),
                lines(audit(node("n", "y")), audit(b)),
            ),
            "GKE's labels": (lines(gke(a, "blue"), gke(b, "green")),),
            "one name in two projects": (lines(gke(a, "blue"), gke(b, "blue", "other")),),
            "a shipper's field": (lines(audit(a, cluster="x"), audit(b, cluster="y")),),
            "an annotation": (
                lines(
                    audit(a, annotations={"cluster": "x"}), audit(b, annotations={"cluster": "y"})
                ),
            ),
        }
        for reason, contents in cases.items():
            with self.subTest(reason):
                self.assert_apart(self.files(*contents))

    def test_what_happens_in_one_cluster(self):
        late = {"created": "11:00", "seen": "12:00", "version": 2}
        owned = {"ownerReferences": [{"kind": "StatefulSet", "name": "db", "uid": "uid-db"}]}
        version = openshift("ClusterVersion", "version", "x")
        cases = {
            "all Nodes are replaced": (
                dump(node("m"), node("n")),
                dump(node("o", **late), node("p", **late)),
            ),
            "a Node registers again": (dump(node("n", "x")), dump(node("n", "y", **late))),
            "a Node registers again in a watch": (watch(node("n", "x"), node("n", "y", **late)),),
            "a Pod keeps its name": (dump(pod("db-0", "x")), dump(pod("db-0", "y", **late))),
            "one absurd time": (
                dump(pod("db-0", "x"), pod("c")).replace(at("10:00"), "2099-01-01T00:00:00Z", 1),
                dump(pod("db-0", "y", **late)),
            ),
            "an owner outweighs a fast clock": (
                dump(pod("db-0", "x", seen="11:30", **owned)),
                dump(pod("db-0", "y", **late, **owned)),
            ),
            "one Node, and later another": (
                dump(node("m"), pod("a")),
                dump(node("n", seen="11:00"), pod("b")),
            ),
            "Nodes by selector": tuple(
                dump(*(node(pool + n, labels={"pool": pool}) for n in "12")) for pool in "xy"
            ),
            "Nodes by name, with a Pod in common": (
                dump(node("m"), node("n"), pod("a")),
                dump(node("o"), node("p"), pod("a")),
            ),
            "rotated audit logs": (
                lines(audit(node("m")), audit(node("n"))),
                lines(audit(node("o")), audit(node("p"))),
            ),
            "dumps by kind": (dump(system("x")), dump(node("m"), node("n")), dump(pod("a"))),
            "labels of two shippers": (
                lines(audit(pod("a"), cluster="x"), audit(pod("b"), cluster_id="y")),
            ),
            "a ClusterVersion is created again": (
                lines(
                    audit(version),
                    audit(version, "10:30", "delete"),
                    audit(openshift("ClusterVersion", "version", "y", **late), "12:00"),
                ),
            ),
        }
        for reason, contents in cases.items():
            with self.subTest(reason):
                done = run("status", sources=self.files(*contents))
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertNotIn("cluster", done.stderr.replace(str(self.scratch), ""))

    def test_a_log_that_cannot_be_divided_is_refused(self):
        turns = [audit(pod("db-0", uid), time) for time in ("10:00", "10:10") for uid in "xy"]
        for content in (lines(audit(system("x")), audit(system("y"))), lines(*turns)):
            done = run("status", sources=self.files(content))
            self.assertEqual(done.returncode, 2)
            self.assertIn("0.json: it holds more than one cluster", done.stderr)


class Routes(Clusters):
    def test_the_refusal_lists_the_clusters_in_any_order(self):
        prod, stage = self.files(PROD, STAGE)
        for sources in itertools.permutations([prod, stage]):
            self.assertEqual(
                run("why", sources=sources).stderr.splitlines(),
                [
                    "error: the sources come from more than one cluster; choose one with --cluster",
                    f"  prod-kube-system: 2 objects in {prod}",
                    "    the Namespace kube-system has the uid prod-kube-system",
                    f"  stage-kube-system: 2 objects in {stage}",
                    "    the Namespace kube-system has the uid stage-kube-system",
                ],
            )

    def test_every_command(self):
        sources = self.files(PROD, STAGE)
        for words in (
            ["why"],
            ["audit"],
            ["timeline"],
            ["replay"],
            ["get", "pod/a"],
            ["diff", "--since", "@1"],
            ["report", "--out", self.scratch / "page.html"],
            ["import", "--into", self.scratch / "j"],
        ):
            with self.subTest(words[0]):
                self.assertEqual(len(self.refused(sources, *words)), 2)
                done = run(*words, "--cluster", "prod-kube-system", sources=sources)
                self.assertIn(done.returncode, (0, 1), done.stderr)

    def test_a_folder_and_an_archive(self):
        folder = self.write("all/prod.json", PROD).parent
        self.write("all/stage.json", STAGE)
        with tarfile.open(self.scratch / "all.tar", "w") as archive:
            archive.add(folder, "all")
        self.assert_apart([folder])
        self.assert_apart([self.scratch / "all.tar"])

    def test_a_folder_for_each_cluster(self):
        for name in "ab":
            self.write(f"{name}/namespaces.json", dump(system(name)))
            self.write(f"{name}/pods.json", dump(pod(name)))
        self.assert_apart([self.scratch])
        self.assertEqual(self.pods([self.scratch], "--cluster", self.scratch / "b"), ["b"])

    def test_dumps_appended_to_one_file(self):
        self.assert_apart(self.files(PROD + STAGE))
        self.assert_apart(
            self.files(dump(node("n", "x"), pod("a")) + dump(node("n", "y"), pod("b")))
        )

    def test_journals_whose_files_had_one_name(self):
        for kind, contents in {
            "dumps": (PROD, STAGE),
            "logs": (lines(gke(pod("a"), "blue")), lines(gke(pod("b"), "green"))),
            "nodes": (dump(node("m"), node("n"), pod("a")), dump(node("o"), node("p"), pod("b"))),
        }.items():
            with self.subTest(kind):
                first, second = (
                    self.journal(f"{kind}{n}", *self.files(one)) for n, one in enumerate(contents)
                )
                self.assert_apart([first, second])
                self.assert_apart([first, *self.files(contents[1])])

    def test_the_lists_of_another_journal_remove_nothing(self):
        own = dump(system("prod"), pod("a"), pod("c", "c"))
        other = [
            dump(
                system("stage"), pod("b"), pod("c", "c"), pod("d", seen=time, version=int(time[:2]))
            )
            for time in ("11:00", "12:00")
        ]
        self.journal("stage", *self.files(*other))
        ask(
            "import",
            "--into",
            self.scratch / "stage",
            "--captured-at",
            at("13:00"),
            sources=self.files(other[1]),
        )
        sources = [self.scratch / "stage", self.write("own.json", own)]
        self.assertEqual(self.pods(sources, "--cluster", "prod-kube-system"), ["a", "c"])

    def test_a_later_import_of_another_cluster_changes_nothing(self):
        journal = self.journal("j", *self.files(PROD))
        before = {path: path.read_bytes() for path in journal.rglob("*") if path.is_file()}
        for words in ([], ["--cluster", "stage-kube-system"]):
            done = run("import", "--into", journal, *words, sources=self.files(STAGE))
            self.assertEqual(done.returncode, 2)
            self.assertIn("j: it holds a different cluster", done.stderr)
        self.assertEqual(
            {path: path.read_bytes() for path in journal.rglob("*") if path.is_file()}, before
        )
        later = dump(system("prod"), pod("a"), pod("c", seen="11:00"))
        ask(
            "import",
            "--into",
            journal,
            "--cluster",
            "prod-kube-system",
            sources=self.files(STAGE, later),
        )
        self.assertEqual(self.pods([journal]), ["a", "c"])


class Choice(Clusters):
    def test_files_follow_their_evidence(self):
        owner = {"ownerReferences": [{"kind": "Pod", "name": "a", "uid": "uid-a"}]}
        sources = self.files(
            dump(system("prod"), node("m"), pod("a")),
            dump(system("stage"), node("n")),
            dump(pod("owned", **owner)),
            dump(pod("on-m", on="m")),
            dump(pod("on-n", on="n")),
            dump(pod("unknown")),
        )
        self.assertEqual(
            self.pods(sources, "--cluster", "prod-kube-system"), ["a", "on-m", "owned"]
        )
        self.assertEqual(self.pods(sources, "--cluster", sources[1]), ["on-n"])
        self.assertIn(
            "5.json: records are left out",
            run("status", "--cluster", sources[1], sources=sources).stderr,
        )

    def test_a_file_that_fits_both_clusters_joins_neither(self):
        sources = self.files(
            dump(system("prod"), pod("c", "c")),
            dump(system("stage"), pod("d", "d")),
            dump(pod("c", "c"), pod("d", "d"), pod("e")),
        )
        self.assertEqual(self.pods(sources, "--cluster", "prod-kube-system"), ["c"])

    def test_the_name_must_fit_even_one_cluster(self):
        files = self.files(PROD, dump(pod("c", seen="09:00")))
        for sources in (files, [self.journal("j", *files)]):
            self.assertEqual(self.pods(sources, "--cluster", "prod-kube-system"), ["a", "c"])
            self.assertEqual(
                self.refused(sources, "status", "--cluster", "stage"), ["prod-kube-system"]
            )

    def test_a_name_that_fits_two_clusters(self):
        sources = self.files(lines(gke(pod("a"), "blue"), gke(pod("b"), "blue", "other")))
        self.assertEqual(
            self.refused(sources, "status", "--cluster", "blue"),
            ["shop/europe-west1/blue", "other/europe-west1/blue"],
        )


main(needs_corpus=False)
