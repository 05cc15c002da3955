"""Archives, bundles and secrets. Every capture here is made up, but for the shipped recording."""

import gzip
import io
import json
import tarfile
import zipfile
from datetime import datetime, timezone
from pathlib import Path

from tool import Case, ask, main, pick, run

DEMO = Path("docs/examples/rollout")
NOON = "2026-01-01T12:00:00Z"


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()


def tar(files, compression="", time=0):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:" + compression) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(as_bytes(content)), time
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def thing(kind, name, api="v1", metadata=None, **rest):
    return {"apiVersion": api, "kind": kind, **rest,
            "metadata": {"name": name, "uid": name, "resourceVersion": "1", **(metadata or {})}}


def condition(kind, status, time=NOON, **rest):
    return {"type": kind, "status": status, "lastTransitionTime": time, **rest}


def version(uid="home", **conditions):
    return thing("ClusterVersion", "version", "config.openshift.io/v1", {"uid": uid},
                 status={"conditions": [condition(kind, "True", message=text)
                                        for kind, text in conditions.items()]})


def operator(name, *conditions, cluster="home", **status):
    owners = {"ownerReferences": [{"kind": "ClusterVersion", "name": "version", "uid": cluster}]}
    return thing("ClusterOperator", name, "config.openshift.io/v1", owners,
                 status={"conditions": list(conditions), **status})


class Archives(Case):
    def digest(self, content):
        return ask("replay", sources=[self.write("capture", content)])["digest"]

    def test_any_packing_gives_the_same_state(self):
        files = {path.name: path.read_bytes() for path in sorted(DEMO.glob("*.gz"))}
        clean = ask("replay", sources=sorted(DEMO.glob("*.gz")))["digest"]
        for packed in (tar(files), tar(files, "gz"), tar(files, "xz"), tar(files, "bz2"), zipped(files),
                       zipped({"a/b.tgz": tar({"c.zip": zipped(files)}, "gz"), "notes.txt": b"hello"})):
            self.assertEqual(self.digest(packed), clean)

    def test_a_journal_can_be_packed_too(self):
        journal = self.scratch / "journal"
        ask("import", "--into", journal, sources=[DEMO / "audit.jsonl.gz"])
        files = {str(path.relative_to(self.scratch)): path.read_bytes()
                 for path in journal.rglob("*") if path.is_file()}
        files[f"journal/../..{self.scratch}/escaped"] = files[f"journal/{self.scratch}/escaped"] = b"x"
        for packed in (tar(files, "gz"), zipped(files)):
            self.assertEqual(self.digest(packed), ask("replay", sources=[journal])["digest"])
            self.assertEqual(len(ask("why", "--at", "14:23:30", sources=[self.scratch / "capture"])["causes"]), 1)
        self.assertFalse((self.scratch / "escaped").exists())
        self.assertIn("it holds a journal", run("why", sources=[self.scratch / "capture", DEMO]).stderr)

    def test_evidence_names_the_file_within(self):
        packed = self.write("a.zip", zipped({"b.tar": tar({"log.gz": (DEMO / "audit.jsonl.gz").read_bytes()})}))
        (cause,) = ask("why", "--at", "14:23:30", sources=[packed])["causes"]
        self.assertEqual(cause["evidence"][0]["file"], f"{packed}/b.tar/log.gz")

    def test_nothing_reaches_outside(self):
        outside = self.write("outside.json", thing("Pod", "outside"))
        packed = io.BytesIO(tar({"../escaped.json": thing("Pod", "inside")}))
        with tarfile.open(fileobj=packed, mode="a") as archive:
            for sort in (tarfile.SYMTYPE, tarfile.LNKTYPE):
                link = tarfile.TarInfo("link.json")
                link.type, link.linkname = sort, str(outside)
                archive.addfile(link)
        found = ask("status", sources=[self.write("in/a.tar", packed.getvalue())])["resources"]
        self.assertEqual(pick(found, "name"), [("inside",)])
        self.assertEqual(sorted(path.name for path in self.scratch.rglob("*")), ["a.tar", "in", "outside.json"])

    def test_limits(self):
        nested = tar({"pod.json": thing("Pod", "a")})
        for _ in range(3):
            nested = tar({"in.tar": nested})
        self.assertEqual(run("status", sources=[self.write("four", nested)]).returncode, 0)
        bomb = gzip.compress(bytes(8 << 20)) * 40
        for content, words in ((tar({"in.tar": nested}), "nested more than 4 deep"),
                               (bomb, "unpacks to more than 256 MiB"),
                               (zipped({"bomb.gz": bomb}), "unpacks to more than 256 MiB"),
                               (tar({"notes.txt": b"hello"}), "no file in the archive is a capture")):
            done = run("status", sources=[self.write("capture", content)])
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)
            self.assertIn(str(self.scratch / "capture"), done.stderr)

    def test_a_cut_archive_keeps_what_came_before(self):
        packed = tar({"a.json": thing("Pod", "a"), "b.gz": (DEMO / "audit.jsonl.gz").read_bytes()}, "gz")
        done = run("status", "pod/a", sources=[self.write("cut.tgz", packed[:-2000])])
        self.assertEqual(done.returncode, 0)
        self.assertIn("the rest of the archive cannot be read", done.stderr)


class Bundles(Case):
    def test_a_must_gather_leads_from_the_version_to_a_pod(self):
        space = "openshift-ingress"
        crash = {"phase": "Running", "conditions": [condition("Ready", "False", "2026-01-01T11:00:00Z")],
                 "containerStatuses": [{"name": "router", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}
        pod = thing("Pod", "router", metadata={"namespace": space}, status=crash)
        later = thing("Pod", "router", metadata={"namespace": space, "resourceVersion": "2"}, status=crash)
        quiet = thing("Pod", "quiet", metadata={"namespace": space, "creationTimestamp": "2025-01-01T00:00:00Z"},
                      status={"phase": "Succeeded"})
        root = "must-gather/image/"
        done = run("why", "-o", "json", sources=[self.write("mg.tgz", tar({
            "must-gather/timestamp": b"2026-01-01 13:30:00.5 +0100 CET m=+0.1\n",
            root + "cluster-scoped-resources/config.openshift.io/clusterversions.yaml":
                version(Failing="Cluster operator ingress is degraded"),
            root + "cluster-scoped-resources/config.openshift.io/clusteroperators/ingress.yaml":
                operator("ingress", condition("Degraded", "True"),
                         relatedObjects=[{"resource": "namespaces", "name": space}]),
            root + f"namespaces/{space}/core/pods.yaml": {"kind": "PodList", "items": [pod]},
            root + f"namespaces/{space}/pods/router/router.yaml": later,
            root + f"namespaces/{space}/pods/quiet/quiet.yaml": quiet,
            root + f"namespaces/{space}/pods/router/router/router/logs/current.log": thing("Pod", "logged"),
            root + "version": b"4.20\n",
        }, "gz"))])
        answer = json.loads(done.stdout)
        self.assertEqual((done.stderr, answer["at"], answer["examined"]), ("", "2026-01-01T12:30:00Z", 4))
        self.assertEqual([[step["name"] for step in cause["path"]] for cause in answer["causes"]],
                         [["version", "ingress", "router"]])
        self.assertNotIn("lost track", json.dumps(answer["limits"]))

    def test_an_insights_archive_is_dated_by_its_files_unless_they_were_copied(self):
        bare = {key: value for key, value in version(Failing="Cluster operator dns is degraded").items()
                if key not in ("kind", "apiVersion")}
        files = {"config/version.json": bare,
                 "config/node/a.json": {"metadata": {"name": "a"}},
                 "config/clusteroperator/dns.json":
                     operator("dns", condition("Available", "True"), condition("Degraded", "False"))}
        bare["status"]["history"] = [{"state": "Partial", "version": "4.20.0"}]
        bare["status"]["desired"] = {"version": "4.20.0"}
        noon = datetime(2026, 1, 1, 12, tzinfo=timezone.utc).timestamp()
        for later, verdict in ((180, "unconfirmed"), (3600, "contradiction"), (90 * 86400, "unconfirmed")):
            source = self.write("insights.tgz", tar(files, "gz", noon + later))
            self.assertEqual(pick(ask("audit", sources=[source])["findings"], "verdict"), [(verdict,)])
        self.assertEqual(pick(ask("status", "nodes", sources=[source])["resources"], "name"), [("a",)])

    def test_an_operator_of_another_cluster_is_no_evidence(self):
        sources = [self.write("a.json", [version(), operator("dns", condition("Available", "True"))]),
                   self.write("b.json", operator("etcd", condition("Degraded", "True"), cluster="away"))]
        self.assertEqual(ask("why", sources=sources)["causes"], [])
        self.assertRegex(run("why", sources=sources).stderr, r"b.json is from a different cluster than .*a.json")
        self.assertEqual(pick(ask("why", sources=sources[1:])["causes"], "name"), [("etcd",)])

    def test_yaml_in_braces(self):
        text = '---\n{\n  apiVersion: "v1",\n  items: [{\n    kind: "Pod",\n    metadata: {name: "a",},\n  }],\n  kind: "List",\n}\n'
        self.assertEqual(pick(ask("status", sources=[self.write("k.yaml", text)])["resources"], "name"), [("a",)])


class Secrets(Case):
    def objects(self, secret):
        stamp = {"namespace": "demo", "resourceVersion": secret[-1], "creationTimestamp": NOON}
        copied = {**stamp, "annotations": {"kubectl.kubernetes.io/last-applied-configuration": secret}}
        template = {"spec": {"containers": [{"name": "app", "env": [{"name": "KEY", "value": secret}],
                                             "args": [f"--db=postgres://app:{secret}@db", "--token", secret]}]},
                    "parameters": [{"name": "db.apiKey", "value": secret}, {"PASSWORD": secret}]}
        return [
            thing("Secret", "s", metadata={**stamp, "annotations": {"openshift.io/token-secret.value": secret}},
                  data={"key": secret}, stringData={"key": secret}),
            thing("MachineConfig", "m", "machineconfiguration.openshift.io/v1", stamp, spec={"config": {"a": secret}}),
            thing("Deployment", "d", "apps/v1", copied, spec={"template": template}),
            thing("Route", "r", "route.openshift.io/v1", stamp, spec={"tls": {"key": secret}}),
            thing("Object", "o", "kubernetes.crossplane.io/v1", stamp,
                  spec={"forProvider": {"masterPassword": secret, "manifest": thing("Secret", "in", data={"key": secret})}}),
        ]

    def formats(self):
        versions = self.objects("hunter-1") + self.objects("hunter-2")
        times = [f"2026-01-01T12:00:{second:02}Z" for second in range(len(versions))]
        kindless = {key: value for key, value in versions[0].items() if key != "kind"}
        return {
            "dump": versions,
            "typed list": {"kind": "SecretList", "apiVersion": "v1", "items": [kindless]},
            "watch": [{"type": "MODIFIED", "object": one} for one in versions],
            "trace": {"object": versions[2], "children": [{"object": versions[0]}]},
            "audit": [{"auditID": time, "stage": "ResponseComplete", "verb": "update", "stageTimestamp": time,
                       "requestObject": one, "responseObject": one} for time, one in zip(times, versions)],
            "gke": [{"insertId": time, "timestamp": time, "protoPayload": {
                "serviceName": "k8s.io", "methodName": "io.k8s.core.v1.things.update",
                "resourceName": "core/v1/namespaces/demo/things/x", "request": one, "response": one}}
                for time, one in zip(times, versions)],
            "archive": zipped({"all.json": versions}),
        }

    def test_none_reaches_a_journal_or_an_answer(self):
        for name, content in self.formats().items():
            with self.subTest(name):
                journal = self.scratch / (name + ".journal")
                printed = [run("import", "--into", journal, sources=[self.write(name, content)])]
                # A journal compresses the objects, so they are searched through `get`, whole.
                names = ask("status", sources=[journal])["resources"]
                self.assertIn("Secret", [one["kind"] for one in names])
                questions = [("why",), ("audit",), ("status",), ("timeline", "--events"), ("diff",)]
                questions += [("get", f"{one['kind']}/{one['name']}") for one in names]
                for question in questions:
                    printed += [run(*question, *output, sources=[journal]) for output in ((), ("-o", "json"))]
                everything = "".join(done.stdout + done.stderr for done in printed)
                self.assertEqual({done.returncode for done in printed}, {0})
                self.assertIn("<hidden>", everything)
                self.assertNotIn("hunter", everything)
                for file in filter(Path.is_file, journal.rglob("*")):
                    self.assertNotIn(b"hunter", file.read_bytes())

    def test_a_warning_quotes_no_credential(self):
        error = {"kind": "Status", "code": 500, "message": "refused token=swordfish"}
        events = [{"type": "ADDED", "object": thing("T", "t")}, {"type": "ERROR", "object": error}]
        done = run("status", sources=[self.write("watch", events)])
        self.assertIn("refused token=<hidden>", done.stderr)

    def test_labels_and_selectors_are_never_hidden(self):
        labels = {"reset-password": "yes"}
        spec = {"selector": {"matchLabels": labels}, "service": {"selector": labels}, "nodeSelector": labels}
        source = self.write("thing.json", thing("Thing", "t", metadata={"labels": labels}, spec=spec))
        stored = ask("get", "thing/t", sources=[source])
        self.assertEqual((stored["metadata"]["labels"], stored["spec"]), (labels, spec))

    def test_a_change_of_a_hidden_value_is_still_seen(self):
        source = self.write("audit", self.formats()["audit"])
        (difference,) = ask("diff", "deploy/d", "--since", "12:00:05", sources=[source])["differences"]
        self.assertIn(("spec.template.spec.containers[app].env[KEY].value", "changed"),
                      pick(difference["fields"], "field", "hidden"))


main(needs_corpus=False)
