"""Captures as people save them: joined, cut, decorated, mistyped or endless. All are made up."""

import bz2
import gzip
import io
import json
import lzma
import re
import subprocess
import sys
import tarfile

from objects import metadata, pod, replica_set
from tool import Case, ask, main, pick, run


def pods(*names):
    return {
        "apiVersion": "v1",
        "items": [pod(name) for name in names],
        "kind": "List",
        "metadata": {"resourceVersion": ""},
    }


def as_json(value):
    return json.dumps(value, indent=4) + "\n"


def as_yaml(value):
    if isinstance(value, list):
        return "".join("- " + indented(as_yaml(item))[2:] for item in value)
    if not isinstance(value, dict):
        return json.dumps(value) + "\n"
    text = ""
    for key, member in sorted(value.items()):
        nested = as_yaml(member)
        if isinstance(member, (dict, list)):
            text += f"{key}:\n" + (indented(nested) if isinstance(member, dict) else nested)
        else:
            text += f"{key}: " + (member + "\n" if key in ("apiVersion", "kind") else nested)
    return text


def as_kyaml(value):
    def flow(node):
        if isinstance(node, list):
            return "[" + ", ".join(map(flow, node)) + "]"
        if isinstance(node, dict):
            members = "".join(f"{key}: {flow(member)},\n" for key, member in sorted(node.items()))
            return "{\n" + indented(members) + "}"
        return json.dumps(node)

    return f"---\n{flow(value)}\n"


def indented(text, prefix="  "):
    return re.sub("(?m)^(?=.)", prefix, text)


SYNTAXES = (as_json, as_yaml, as_kyaml)


class Files(Case):
    def read(self, content):
        """The names of the objects that an import keeps, and its warnings."""
        source = self.write("capture", content)
        found = ask("status", sources=[source])["resources"]
        return "".join(sorted(one["name"] for one in found)), self.imported(source)["warnings"]

    def assert_refused(self, content, cause):
        done = run("status", sources=[self.write("capture", content)])
        self.assertEqual(done.returncode, 2, done.stdout)
        self.assertIn(cause, done.stderr)
        self.assertIn(str(self.scratch / "capture"), done.stderr)


class Joined(Files):
    def test_any_two_syntaxes(self):
        for first in SYNTAXES:
            for second in SYNTAXES:
                with self.subTest(first=first.__name__, second=second.__name__):
                    text = (
                        first(pods("a", "b"))
                        + second(pod("c"))
                        + first(pod("d"))
                        + second(pods("e"))
                    )
                    self.assertEqual(self.read(text), ("abcde", []))

    def test_each_part_has_a_byte_order_mark(self):
        for syntax in SYNTAXES:
            self.assertEqual(
                self.read("".join("\ufeff" + syntax(pods(name)) for name in "ab")), ("ab", [])
            )

    def test_indented_yaml(self):
        self.assertEqual(self.read(indented(as_yaml(pods("a")) + as_yaml(pods("b")))), ("ab", []))

    def test_a_key_that_sorts_before_the_api_version(self):
        storage = {
            "allowVolumeExpansion": True,
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": "fast"},
        }
        source = self.write("capture", as_yaml(pod("a")) + as_yaml(storage))
        self.assertNotIn("allowVolumeExpansion", run("get", "pod/a", sources=[source]).stdout)
        self.assertIn(
            "allowVolumeExpansion", run("get", "storageclass/fast", sources=[source]).stdout
        )

    def test_a_dump_after_a_cut_dump(self):
        for first in SYNTAXES:
            whole = first(pods("a", "b"))
            cut = whole[: whole.index("\n", whole.index("uid-b")) + 1]
            for second in SYNTAXES:
                with self.subTest(first=first.__name__, second=second.__name__):
                    names, warnings = self.read(cut + second(pods("c", "d")))
                    self.assertEqual((names, len(warnings)), ("acd", 1))
                    self.assertIn("cut short", warnings[0])
            for broken in (cut[:-4], cut + "    "):
                names, warnings = self.read(broken + first(pods("c", "d")))
                self.assertEqual((names, len(warnings)), ("acd", 1), warnings)


class Damaged(Files):
    def test_an_item_is_not_read_without_its_line_that_has_a_tab(self):
        names, warnings = self.read(
            as_yaml(pods("a", "b")).replace("  status:\n", "\tstatus:\n", 1)
        )
        self.assertEqual((names, len(warnings)), ("b", 1))


class Kyaml(Files):
    def test_each_item_is_cited_by_its_own_line(self):
        dump = pods("a")
        dump["items"].append(pod("b", waiting={"reason": "CrashLoopBackOff"}))
        text = as_kyaml(dump)
        line = text.splitlines().index("  }, {") + 1
        self.assertRegex(
            run("why", sources=[self.write("capture", text)]).stdout, rf"capture:{line}\b"
        )

    def test_a_damaged_item_loses_no_other(self):
        names, warnings = self.read(as_kyaml(pods("a", "b", "c")).replace('"uid-b",', '["uid-b,'))
        self.assertEqual((names, len(warnings)), ("ac", 1))

    def test_a_list_may_be_larger_than_a_record(self):
        dump = pods("a", "b", "c")
        comment = "    # " + "x" * (22 << 20) + "\n"
        text = as_kyaml(dump).replace('    kind: "Pod",\n', '    kind: "Pod",\n' + comment)
        self.assertEqual(self.imported(self.write("capture", text))["kept"], 3)

    def test_other_layouts(self):
        text = as_kyaml(pods("a", "b"))
        apart = text.replace("items: [{", "items: [\n  # first\n  {").replace(
            "\n  }, {", "\n  },\n  {"
        )
        for layout in (apart, text.replace("\n", "\r\n"), text.replace("\n", " ") + "\n"):
            self.assertEqual(self.read(layout), ("ab", []))


class FinalNewline(Files):
    def test_yaml_is_read_whole_with_a_warning(self):
        kind_first = "kind: List\nitems:\n" + as_yaml([pod("a"), pod("b")])
        for text in (
            as_yaml(pod("a")) + "---\n" + as_yaml(pod("b")),
            as_yaml(pods("a", "b")),
            kind_first,
        ):
            names, warnings = self.read(text[:-1])
            self.assertEqual((names, len(warnings)), ("ab", 1))
            self.assertIn(
                f"capture:{text.count(chr(10))}: the file does not end in a newline", warnings[0]
            )

    def test_a_closing_brace_shows_that_nothing_is_missing(self):
        for syntax in (as_json, as_kyaml):
            self.assertEqual(self.read(syntax(pods("a"))[:-1]), ("a", []))


class Decorated(Files):
    def test_the_cause_is_named(self):
        forms = (
            ("colours", lambda text: re.sub(r'("?\w+"?):', "\x1b[34m\\1\x1b[0m:", text).encode()),
            ("prefix", lambda text: indented(text, "2026-03-01T11:00:00Z ").encode()),
            ("no-break spaces", lambda text: text.replace("  ", "\xa0 ").encode()),
            ("UTF-16", lambda text: text.encode("utf-16-le")),
            ("UTF-16", lambda text: text.encode("utf-16-be")),
        )
        for syntax in SYNTAXES:
            for cause, saved in forms:
                for before in (b"", syntax(pods("a")).encode()):
                    with self.subTest(syntax=syntax.__name__, cause=cause, before=bool(before)):
                        self.assert_refused(before + saved(syntax(pods("b", "c"))), cause)

    def test_a_prefix_that_looks_like_yaml(self):
        for prefix in ("web-1: ", "     1\t"):
            self.assert_refused(indented(as_yaml(pods("a")), prefix), "prefix")

    def test_cr_line_ends(self):
        self.assertEqual(self.read(as_json(pods("a", "b")).replace("\n", "\r")), ("ab", []))
        for syntax in (as_yaml, as_kyaml):
            self.assert_refused(syntax(pods("a", "b")).replace("\n", "\r"), "end in CR")

    def test_harmless_decoration_is_not_refused(self):
        dump = pods("a")
        dump["items"][0]["status"]["message"] = "Erreur:\xa0plein"
        for syntax in SYNTAXES:
            text = syntax(dump).replace("\\u00a0", "\xa0")
            self.assertEqual(self.read("\x1b[33;1mWarning:\x1b[0m v1 is old\n" + text)[0], "a")


class Limits(Files):
    def test_aliases_are_counted_over_documents_and_archived_files(self):
        def heavy(name):  # its aliases add 10 MB
            return (
                f"---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n"
                f"data:\n  a: &a {'x' * 10_000}\n  b: [{','.join(['*a'] * 1000)}]\n"
            ).encode()

        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name in "ab":
                member = tarfile.TarInfo(name)
                member.size = len(heavy(name))
                archive.addfile(member, io.BytesIO(heavy(name)))
        for content in (heavy("a") + heavy("b"), packed.getvalue()):
            summary = self.imported(self.write("capture", content))
            self.assertEqual(summary["kept"], 1)
            self.assertIn("aliases expand", summary["warnings"][0])

    def test_an_endless_pipe_is_refused_after_a_few_megabytes(self):
        record = json.dumps({**pod("a"), "padding": "x" * 20_000}) + "\n"
        for piece, cause in (
            ("y\n", "bad records in a row"),
            ("#" * 99 + "\n", "repeats the same text"),
            (record, "repeats the same text"),
        ):
            block = piece.encode() * (1 + 65536 // len(piece))
            with subprocess.Popen(
                [sys.argv[1], "status", "-f", "-"],
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
            ) as command:
                with self.assertRaises(BrokenPipeError):
                    for _ in range((4 << 20) // len(block)):
                        command.stdin.write(block)
                self.assertIn(cause, command.stderr.read().decode())
                self.assertEqual(command.wait(), 2)

    def test_a_compressed_repetition_is_refused_and_a_plain_one_is_read(self):
        text = as_yaml(pod("a")).encode() + (b"#" * 999 + b"\n") * 1000
        more = (b"#" * 999 + b"\n") * 1000
        self.assertEqual(self.read(text + more * 3), ("a", []))
        for module in (gzip, lzma, bz2):
            self.assert_refused(
                module.compress(text) + module.compress(more) * 3, "repeats the same text"
            )


def workload(kind, replicas, group="apps/v1"):
    return {**replica_set("web", replicas, reported=1), "apiVersion": group, "kind": kind}


class WrongTypes(Case):
    def dump(self, *items):
        return [self.write("dump.json", {"apiVersion": "v1", "items": items, "kind": "List"})]

    def assert_not_judged(self, sources, words):
        (web,) = (
            one for one in ask("status", sources=sources)["resources"] if one["name"] == "web"
        )
        self.assertEqual(web["health"], "Unknown")
        self.assertIn(words, " ".join(web["notes"]))
        why = ask("why", "--at", "2026-01-02T00:00:00Z", sources=sources)
        self.assertEqual(why["causes"], [])
        self.assertIn(words, " ".join(why["limits"]))
        return web

    def test_replicas_are_unknown(self):
        objects = [workload("Deployment", value) for value in ("three", True, 2.5, [3], -1)]
        objects += [
            workload("ReplicaSet", "three"),
            workload("StatefulSet", "three"),
            workload("KubeadmControlPlane", "three", "controlplane.cluster.x-k8s.io/v1beta1"),
        ]
        for made in objects:
            with self.subTest(kind=made["kind"], replicas=made["spec"]["replicas"]):
                self.assertIsNone(
                    self.assert_not_judged(self.dump(made), "spec.replicas")["desired"]
                )

    def test_pods_are_still_counted_and_blamed(self):
        sources = self.dump(
            replica_set("web", "three", reported=2),
            pod("a", "web"),
            pod("b", "web", waiting={"reason": "CrashLoopBackOff"}),
        )
        self.assertEqual(pick(ask("why", sources=sources)["causes"], "name"), [("b",)])
        (web,) = ask("status", "rs/web", sources=sources)["resources"]
        self.assertEqual((web["derived"]["counts"]["replicas"], web["desired"]), (2, None))

    def test_audit_finds_nothing_in_unknown_replicas(self):
        deployment = workload("Deployment", "three")
        deployment["status"] = {
            "observedGeneration": 1,
            "conditions": [{"type": "Available", "status": "True"}],
        }
        self.assertEqual(ask("audit", sources=self.dump(deployment))["findings"], [])

    def test_a_machine_config_pool(self):
        def said(total, updated, is_paused=False):
            updating = {
                "type": "Updating",
                "status": "True",
                "lastTransitionTime": "2026-01-01T10:00:00Z",
            }
            pool = {
                "apiVersion": "machineconfiguration.openshift.io/v1",
                "kind": "MachineConfigPool",
                "metadata": {"name": "worker", "uid": "uid-worker"},
                "spec": {"paused": is_paused},
                "status": {
                    "machineCount": total,
                    "updatedMachineCount": updated,
                    "conditions": [updating],
                },
            }
            return run("why", "--at", "2026-01-09T00:00:00Z", sources=self.dump(pool)).stdout

        self.assertIn("1 of 3 Nodes are updated", said(3, 1))
        self.assertIn("its 3 Nodes will not update", said(3, 1, is_paused=True))
        for counts in (("three", 1), (3, "three")):
            self.assertIn("counts of Nodes are unknown", said(*counts))
            self.assertNotIn("will not update", said(*counts, is_paused=True))

    def test_a_scale(self):
        def write(second, verb, body, **reference):
            time = f"2026-01-01T10:00:0{second}Z"
            return (
                json.dumps(
                    {
                        "kind": "Event",
                        "apiVersion": "audit.k8s.io/v1",
                        "auditID": time,
                        "stage": "ResponseComplete",
                        "verb": verb,
                        "requestReceivedTimestamp": time,
                        "stageTimestamp": time,
                        "objectRef": {
                            "resource": "replicasets",
                            "apiGroup": "apps",
                            "namespace": "shop",
                            "name": "web",
                            **reference,
                        },
                        "responseStatus": {"code": 200},
                        "responseObject": body,
                    }
                )
                + "\n"
            )

        for spec, desired in (({"replicas": "three"}, None), ({}, 0)):
            scale = {
                "apiVersion": "autoscaling/v1",
                "kind": "Scale",
                "metadata": metadata("web"),
                "spec": spec,
            }
            log = write(1, "create", replica_set("web", 2)) + write(
                2, "update", scale, subresource="scale"
            )
            found = ask("status", sources=[self.write("audit.log", log)])["resources"]
            self.assertEqual(pick(found, "desired"), [(desired,)])

    def test_a_reported_count_is_unknown(self):
        made = replica_set("web", 3)
        made["status"]["readyReplicas"] = "all"
        self.assertEqual(
            self.assert_not_judged(self.dump(made), "a count in its status")["desired"], 3
        )
        self.assertEqual(ask("audit", sources=self.dump(made))["findings"], [])

    def test_another_setting_gets_a_warning(self):
        made = workload("Deployment", 1)
        made["spec"].update(
            progressDeadlineSeconds="10m", strategy={"rollingUpdate": {"maxSurge": "25%"}}
        )
        (warning,) = self.imported(*self.dump(made))["warnings"]
        self.assertIn("spec.progressDeadlineSeconds", warning)


if __name__ == "__main__":
    main(needs_corpus=False)
