"""What follows from hiding values. Every capture and credential here is made up."""

import contextlib
import json
import os
import re
import tarfile
from pathlib import Path

import tool
from tool import ask, pick, run

PASSWORD = "spec.template.spec.containers[app].env[DB_PASSWORD].value"
HERE = Path(__file__).parent


def made(api, kind, name, version, owner=None, annotations=None, generation=1, **rest):
    metadata = {
        "name": name,
        "namespace": "shop",
        "uid": f"uid-{name}",
        "resourceVersion": str(version),
        "creationTimestamp": "2026-01-01T09:00:00Z",
        "labels": {"app": "web"},
        "annotations": annotations or {},
        "managedFields": [{"manager": "m", "time": f"2026-01-01T10:{version:02}:00Z"}],
    }
    if generation:
        metadata["generation"] = generation
    if owner:
        metadata["ownerReferences"] = [
            {
                "apiVersion": owner[0],
                "kind": owner[1],
                "name": owner[2],
                "uid": f"uid-{owner[2]}",
                "controller": True,
            }
        ]
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **rest}


def secret(version, **data):
    return made("v1", "Secret", "login", version, generation=None, data=data)


def workload_spec(password, replicas):
    container = {
        "name": "app",
        "image": "web:v1",
        "env": [
            {"name": "API_TOKEN", "value": "LEAK-token"},
            {"name": "DB_PASSWORD", "value": password},
        ],
    }
    return {
        "replicas": replicas,
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container]}},
    }


def revision_annotation(revision):
    return {"deployment.kubernetes.io/revision": str(revision)} if revision else {}


def deployment(version, password, generation=1, revision=None):
    return made(
        "apps/v1",
        "Deployment",
        "web",
        version,
        None,
        revision_annotation(revision),
        generation,
        spec=workload_spec(password, 3),
        status={"observedGeneration": generation},
    )


def replica_set(version, name, password, replicas, revision=None):
    return made(
        "apps/v1",
        "ReplicaSet",
        name,
        version,
        ("apps/v1", "Deployment", "web"),
        revision_annotation(revision),
        spec=workload_spec(password, replicas),
        status={"observedGeneration": 1},
    )


def pod(version, name, owner):
    waiting = {"reason": "CrashLoopBackOff", "message": "login refused, password: LEAK-message"}
    return made(
        "v1",
        "Pod",
        name,
        version,
        ("apps/v1", "ReplicaSet", owner),
        generation=None,
        spec=workload_spec("LEAK-pod", 1)["template"]["spec"],
        status={
            "phase": "Running",
            "containerStatuses": [{"name": "app", "state": {"waiting": waiting}}],
            "conditions": [
                {
                    "type": "Ready",
                    "status": "False",
                    "message": "Authorization: Bearer LEAK-status",
                    "lastTransitionTime": "2026-01-01T09:00:00Z",
                }
            ],
        },
    )


def rollout(version, password, generation=1, revisions=(None, None, None)):
    """web-a has two Pods, and web-b has one. Their templates differ only in a hidden value."""
    return [
        deployment(version, password, generation, revisions[0]),
        replica_set(version, "web-a", "LEAK-a", 2, revisions[1]),
        replica_set(version, "web-b", "LEAK-b", 1, revisions[2]),
        pod(version, "a1", "web-a"),
        pod(version, "a2", "web-a"),
        pod(version, "b1", "web-b"),
    ]


def config_map(version, text):
    return made(
        "v1",
        "ConfigMap",
        "app",
        version,
        generation=None,
        data={"start.sh": f"#!/bin/sh\nlogin {text}\n"},
    )


def control_plane(version, script, token, generation=1):
    """m1 was made from the values "a". m2 has another file, and m3 another serverConfig."""

    def bootstrap(text):
        return {
            "files": [{"path": "/etc/x", "content": f"line\nLEAK-{text}\n"}],
            "preRKE2Commands": ["sh /etc/x | tee log"],
        }

    def server(text):
        return {"kubeAPIServer": {"extraArgs": [f"cookie-secret=LEAK-{text}"]}}

    api, bootstrap_api = (
        "controlplane.cluster.x-k8s.io/v1beta1",
        "bootstrap.cluster.x-k8s.io/v1beta1",
    )
    objects = [
        made(
            api,
            "RKE2ControlPlane",
            "edge",
            version,
            generation=generation,
            spec={
                "replicas": 3,
                "version": "v1.30.4",
                "serverConfig": server(token),
                **bootstrap(script),
            },
        )
    ]
    for name, own_script, own_token in (("m1", "a", "a"), ("m2", "b", "a"), ("m3", "a", "b")):
        reference = {"apiVersion": bootstrap_api, "kind": "RKE2Config", "name": f"{name}-config"}
        annotation = {
            "controlplane.cluster.x-k8s.io/rke2-server-configuration": json.dumps(server(own_token))
        }
        objects += [
            made(bootstrap_api, "RKE2Config", f"{name}-config", 1, spec=bootstrap(own_script)),
            made(
                "cluster.x-k8s.io/v1beta1",
                "Machine",
                name,
                1,
                (api, "RKE2ControlPlane", "edge"),
                annotation,
                spec={"version": "v1.30.4", "bootstrap": {"configRef": reference}},
            ),
        ]
    return objects


def objects_of_format_1():
    """The two dumps that release 1.0 imported into secrets-format-1.tar.gz, from home/alice."""
    return [
        [
            *rollout(n, "LEAK-a"),
            *control_plane(n, "a", "a"),
            config_map(n, f"LEAK-{n}"),
            secret(n, a="LEAK-secret"),
        ]
        for n in (1, 2)
    ]


class Case(tool.Case):
    def dump(self, *objects, name=None):
        name = name or f"{len(list(self.scratch.iterdir())):02}.json"
        return self.write(name, {"apiVersion": "v1", "items": objects, "kind": "List"})

    def journal(self, *imports, into=None):
        """Each import is a source, or a list of a source and flags."""
        into = into or self.scratch / f"journal-{len(list(self.scratch.iterdir()))}"
        for words in imports:
            ask("import", "--into", into, "-f", *(words if isinstance(words, list) else [words]))
        return into

    def changes(self, target, *sources):
        differences = ask("diff", target, sources=sources)["differences"]
        return [
            (field["field"], field.get("hidden"))
            for entry in differences
            for field in entry["fields"]
            if field["field"] not in ("metadata.generation", "status.observedGeneration")
        ]

    def updated(self, *sources):
        (web,) = ask("status", "deploy/web", sources=sources)["resources"]
        return web["derived"]["counts"]["updatedReplicas"]

    def outdated(self, *sources, flags=()):
        (edge,) = ask("status", "rke2controlplane/edge", *flags, sources=sources)["resources"]
        return {
            row["machine"]: row["outdatedBy"]
            for row in edge["detail"]["machines"]
            if row["outdatedBy"]
        }

    def page(self, *sources, flags=()):
        done = run("report", "--out", "-", *flags, sources=sources)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.split('type="application/json">')[1].split("</script>")[0]

    def everything(self, journal, *flags):
        questions = [
            ["why"],
            ["status"],
            ["status", "pod/a1"],
            ["audit"],
            ["diff"],
            ["timeline", "--events"],
            ["get", "cm/app"],
            ["get", "pod/a1"],
            ["get", "secret/login"],
            ["replay"],
        ]
        runs = [
            run(*words, *flags, *output, sources=[journal])
            for words in questions
            for output in ([], ["-o", "json"])
        ]
        self.assertEqual([done.stderr for done in runs if done.returncode > 1], [])
        return "".join(done.stdout + done.stderr for done in runs)


class Changes(Case):
    def test_only_the_key_that_changed_is_named(self):
        dumps = [
            self.dump(secret(1, a="one", b="two", c="x")),
            self.dump(secret(2, b="three", a="one", c="x")),
        ]
        for sources in (dumps, dumps[::-1], [self.journal([dumps[0], "-f", dumps[1]])]):
            self.assertEqual(self.changes("secret/login", *sources), [("data.b", "changed")])
        self.assertIn("data.b: its hidden value changed", run("diff", sources=dumps).stdout)

    def test_a_value_that_changed_back_is_no_difference(self):
        dumps = [
            self.dump(secret(version, a=value))
            for version, value in enumerate(("one", "two", "one"), 1)
        ]
        self.assertEqual(self.changes("secret/login", *dumps), [])

    def test_across_imports_a_value_only_may_have_changed(self):
        dumps = [self.dump(secret(1, a="one")), self.dump(secret(2, a="one"))]
        for sources in ([self.journal(*dumps)], [self.journal(dumps[0]), self.journal(dumps[1])]):
            self.assertEqual(
                self.changes("secret/login", *sources), [("data.a", "may have changed")]
            )

    def test_a_merged_journal_keeps_what_its_import_knew(self):
        journal = self.journal(
            [self.dump(secret(1, a="one", b="x")), "-f", self.dump(secret(2, a="two", b="x"))]
        )
        self.assertEqual(
            self.changes("secret/login", self.journal(journal)), [("data.a", "changed")]
        )

    def test_an_unchanged_generation_proves_that_the_spec_is_unchanged(self):
        journal = self.journal(self.dump(*rollout(1, "LEAK-a")), self.dump(*rollout(2, "LEAK-a")))
        self.assertEqual(self.changes("deploy/web", journal), [])
        self.assertEqual(
            [field for field, _ in self.changes("pod/a1", journal) if field.startswith("spec")], []
        )

    def test_why_and_the_page_name_the_value_in_which_two_replica_sets_differ(self):
        dump = self.dump(
            deployment(1, "LEAK-b", 2, 2),
            replica_set(1, "web-a", "LEAK-a", 0, 1),
            replica_set(1, "web-b", "LEAK-b", 3, 2),
            pod(1, "b1", "web-b"),
        )
        for answer in (ask("why", sources=[dump]), json.loads(self.page(dump))["episodes"][0]):
            self.assertEqual(
                pick(answer["causes"][0]["edit"]["fields"], "field", "hidden"),
                [(PASSWORD, "changed")],
            )

    def test_a_duplicate_that_differs_only_in_a_hidden_value_is_a_conflict(self):
        first = self.dump(secret(1, a="one"))
        self.assertIn(
            "conflict", run("status", sources=[first, self.dump(secret(1, a="two"))]).stderr
        )
        self.assertNotIn("conflict", run("status", sources=[first, self.journal(first)]).stderr)

    def test_no_answer_depends_on_what_the_hidden_values_are(self):
        answers = set()
        for value in ("a", "b", "a"):
            objects = [
                *rollout(1, "LEAK-a"),
                *control_plane(1, "a", "a"),
                secret(1, a="LEAK-a", b=f"LEAK-{value}"),
            ]
            dump = self.write(
                "dump.json",
                json.dumps({"items": objects, "kind": "List"}).replace("LEAK", f"LEAK{value}"),
            )
            answers.add(
                run("timeline", "--events", sources=[dump]).stdout
                + run("replay", sources=[dump]).stdout
            )
        self.assertEqual(len(answers), 1)


class Identities(Case):
    def test_a_deployment_matches_the_replica_set_that_has_its_hidden_value(self):
        for password, pods in (("LEAK-a", 2), ("LEAK-b", 1), ("LEAK-c", 0)):
            self.assertEqual(self.updated(self.dump(*rollout(1, password))), pods)

    def test_it_still_does_after_a_later_import_or_a_merge(self):
        first = rollout(1, "LEAK-a", 1, (1, 1, 2))
        cases = {
            "only its status has changed": ([deployment(2, "LEAK-a")], 2),
            "it was scaled, and has the same revision": ([deployment(2, "LEAK-a", 2, 1)], 2),
            "it has the revision of the other set": ([deployment(2, "LEAK-b", 2, 2)], 1),
            "it has a new revision": ([deployment(2, "LEAK-c", 2, 3)], 0),
            "the unchanged sets are read again": ([deployment(2, "LEAK-b", 2), *first[1:]], 1),
            "no set that is read again has its value": (
                [deployment(2, "LEAK-c", 2), *first[1:]],
                0,
            ),
            "nothing shows a change": ([deployment(2, "LEAK-a", 2)], 2),
        }
        earlier = self.dump(*first)
        other = self.journal(earlier)
        for reason, (objects, pods) in cases.items():
            with self.subTest(reason):
                later = self.dump(*objects)
                self.assertEqual(self.updated(self.journal(earlier, later)), pods)
                self.assertEqual(self.updated(other, self.journal(later)), pods)

    def test_a_control_plane_compares_its_hidden_configuration(self):
        first = self.dump(*control_plane(1, "a", "a"))
        wanted = {"m2": "bootstrap config", "m3": "server config"}
        self.assertEqual(self.outdated(first), wanted)
        self.assertEqual(self.outdated(first, flags=["--keep-values"]), wanted)
        self.assertEqual(
            self.outdated(self.journal(first, self.dump(control_plane(2, "a", "a", 2)[0]))), wanted
        )
        edited = self.journal(first, self.dump(*control_plane(2, "b", "a", 2)))
        for journal in (edited, self.journal(edited)):
            self.assertEqual(
                self.outdated(journal), {"m1": "bootstrap config", "m3": "server config"}
            )


class KeptValues(Case):
    def setUp(self):
        super().setUp()
        self.dumps = [self.dump(*objects) for objects in objects_of_format_1()]
        self.kept = self.journal([self.dumps[0], "-f", self.dumps[1], "--keep-values"])

    def test_the_journal_shows_all_but_the_data_of_a_secret(self):
        self.assertTrue(ask("info", "-f", self.kept)["keepsValues"])
        everything = self.everything(self.kept)
        for value in ("LEAK-2", "LEAK-pod", "LEAK-message"):
            self.assertIn(value, everything)
        self.assertNotIn("LEAK-secret", everything)

    def test_a_page_hides_them_unless_it_is_told_to_keep_them(self):
        self.assertNotIn("LEAK", self.page(self.kept))
        self.assertIn("LEAK-message", self.page(self.kept, flags=["--keep-values"]))

    def test_a_merge_hides_them(self):
        merged = self.journal(self.kept)
        self.assertFalse(ask("info", "-f", merged)["keepsValues"])
        self.assertNotIn("LEAK", self.everything(merged, "--keep-values"))
        self.assertEqual(self.changes("cm/app", merged), [("data[start.sh]", "changed")])
        self.assertEqual(self.changes("secret/login", merged), [])

    def test_an_import_without_the_flag_hides_its_own_values_and_warns_of_the_others(self):
        later = self.dump(config_map(3, "LEAK-3"), *rollout(3, "LEAK-a"))
        self.assertIn(
            "still holds the values", run("import", "--into", self.kept, sources=[later]).stderr
        )
        self.assertTrue(ask("info", "-f", self.kept)["keepsValues"])
        self.assertNotIn("LEAK-3", run("get", "cm/app", sources=[self.kept]).stdout)
        self.assertEqual(self.changes("deploy/web", self.kept), [])
        self.assertEqual(self.updated(self.kept), 2)

    def test_a_page_hides_the_values_that_a_later_import_kept(self):
        self.assertNotIn(
            "LEAK", self.page(self.journal(self.dumps[0], [self.dumps[1], "--keep-values"]))
        )


class Format1(Case):
    def setUp(self):
        super().setUp()
        with tarfile.open(HERE / "secrets-format-1.tar.gz") as files:
            files.extractall(self.scratch)
        self.old = self.scratch / "journal"

    def hashes_in(self, text):
        return re.findall(r"(?:pod_template|_config)=(\d{5,})", text)

    def test_no_command_shows_its_values_or_hashes(self):
        everything = self.everything(self.old) + self.page(self.old)
        self.assertNotIn("LEAK", everything)
        self.assertIn("login refused, password: <hidden>", everything)
        self.assertEqual(self.hashes_in(everything), [])
        self.assertNotIn("alice", self.page(self.old))

    def test_a_prune_changes_nothing_about_that(self):
        ask("prune", "-f", self.old, "--before", "0s")
        self.assertTrue(ask("info", "-f", self.old)["hasValuesOfFormat1"])
        self.assertNotIn("LEAK", self.everything(self.old) + self.page(self.old))

    def test_nor_does_a_prune_by_release_1_that_left_no_observation(self):
        """The journal had 2,048 Pods, each with a message that holds a password."""
        with tarfile.open(HERE / "secrets-format-1-pruned.tar.gz") as files:
            files.extractall(self.scratch)
        pruned = self.scratch / "pruned"
        self.assertIn("LEAK", run("why", "--keep-values", sources=[pruned]).stdout)
        self.assertNotIn("LEAK", run("why", sources=[pruned]).stdout)
        self.journal(self.dump(secret(30, a="x")), into=pruned)
        self.assertTrue(ask("info", "-f", pruned)["hasValuesOfFormat1"])
        self.assertNotIn("LEAK", run("why", sources=[pruned]).stdout + self.page(pruned))

    def test_keeping_values_shows_them_but_no_hash(self):
        everything = self.everything(self.old, "--keep-values")
        self.assertIn("LEAK-message", everything)
        self.assertEqual(self.hashes_in(everything), [])

    def test_importing_it_again_stores_neither(self):
        merged = self.journal(self.old)
        self.assertFalse(ask("info", "-f", merged)["hasValuesOfFormat1"])
        everything = self.everything(merged, "--keep-values")
        self.assertNotIn("LEAK", everything)
        self.assertEqual(self.hashes_in(everything), [])
        self.assertEqual(
            (self.updated(merged), self.outdated(merged)), (2, self.outdated(self.old))
        )

    def test_what_it_holds_in_clear_is_compared(self):
        self.assertEqual(self.changes("cm/app", self.old), [("data[start.sh]", "changed")])
        self.assertEqual(self.changes("secret/login", self.old), [("data.a", "may have changed")])
        self.assertEqual(self.changes("deploy/web", self.old), [])

    def test_a_later_import_continues_it(self):
        later = self.dump(
            deployment(3, "LEAK-b", 2), *rollout(2, "")[1:], *control_plane(3, "b", "a", 2)
        )
        self.journal(later, into=self.old)
        self.assertEqual(self.updated(self.old), 1)
        self.assertEqual(self.outdated(self.old), {"m1": "bootstrap config", "m3": "server config"})
        everything = self.everything(self.old)
        self.assertNotIn("LEAK", everything)
        self.assertEqual(self.hashes_in(everything), [])


class Paths(Case):
    def cited(self, *sources):
        page = self.page(*sources)
        for private in (self.scratch.name, "alice", "bob"):
            self.assertNotIn(private, page)
        return {
            citation["file"]
            for cause in json.loads(page)["episodes"][0]["causes"]
            for citation in cause["evidence"]
        }

    def test_a_file_is_cited_by_its_path_in_the_source(self):
        self.dump(pod(1, "a1", "a"), name="home/alice/my dumps/shop/pods.json")
        self.write("home/alice/my dumps/some notes.txt", "not a capture")
        folder = self.scratch / "home/alice/my dumps"
        for source in (folder, self.journal(folder)):
            self.assertEqual(self.cited(source), {"shop/pods.json"})

    def test_a_warning_about_a_file_in_an_archive_shows_no_home_folder(self):
        self.dump(pod(1, "a1", "a"), name="home/alice/shop/pods.json")
        self.write("home/alice/shop/notes.txt", "not a capture")
        with contextlib.ExitStack() as stack:
            stack.callback(os.chdir, os.getcwd())
            os.chdir(self.scratch)
            with tarfile.open("ticket.tgz", "w:gz") as archive:
                archive.add("home")
            self.assertIn("shop/notes.txt: not a capture", self.page("ticket.tgz"))
            self.assertEqual(self.cited("ticket.tgz"), {"shop/pods.json"})

    def test_two_files_of_one_name_stay_apart(self):
        for folders, wanted in (
            (("home/alice/x", "home/alice/y"), {"x/pods.json", "y/pods.json"}),
            (("home/alice", "home/bob"), {"pods.json (1)", "pods.json (2)"}),
        ):
            dumps = [
                self.dump(pod(1, f"p{n}", f"set{n}"), name=f"{folder}/pods.json")
                for n, folder in enumerate(folders)
            ]
            self.assertEqual(self.cited(*dumps), wanted)


if __name__ == "__main__":
    tool.main(needs_corpus=False)
