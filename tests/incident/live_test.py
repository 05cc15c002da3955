"""Questions without -f, and `record --once`, against a stand-in for kubectl."""

import json
import subprocess
import sys
from pathlib import Path

import fake_cluster
import recorder
import tool
from objects import metadata, pod, replica_set

FORBIDDEN_PODS = "pods could not be listed, so their state is unknown: access is forbidden"


class Live(fake_cluster.Case):
    def run_live(self, *words):
        return subprocess.run(
            [sys.argv[1], *map(str, words)],
            env=self.environment,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            check=False,
        )

    def ask_live(self, *words):
        done = self.run_live(*words, "-o", "json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def error(self, *words):
        done = self.run_live(*words)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        return done.stderr

    def test_it_finds_a_cause_and_cites_the_list(self):
        self.happen("MODIFIED", pod("web-2", "web", {"reason": "ImagePullBackOff"}))
        self.write("a file", "")
        done = self.run_live(
            "why", "-n", "shop", "--context", "staging", "--kubeconfig", "a file", "-o", "json"
        )
        self.assertEqual(
            done.stderr, "Reading the context staging (staging.example), the namespace shop.\n"
        )
        answer = json.loads(done.stdout)
        self.assertEqual(answer["cluster"], {"context": "staging", "server": "staging.example"})
        (cause,) = answer["causes"]
        self.assertEqual(
            (cause["name"], cause["reason"], answer["limits"]), ("web-2", "ImagePullBackOff", [])
        )
        self.assertEqual(
            tool.pick(cause["evidence"], "file", "line"), [("the list of pods in staging", 3)]
        )
        for words in self.calls():
            self.assertIn(
                words[:2],
                (["config", "view"], ["api-resources", "--output=wide"], ["get", "--raw"]),
            )
            self.assertEqual(words[-2:], ["--context=staging", "--kubeconfig=a file"])
        self.assertEqual(
            sorted(self.requests("limit=")),
            [
                "/api/v1/namespaces/shop/events?limit=500",
                "/api/v1/namespaces/shop/pods?limit=500",
                "/api/v1/namespaces/shop/pods?limit=500&continue=2%2F%2B",
                "/api/v1/nodes?limit=500",
                "/apis/apps/v1/namespaces/shop/replicasets?limit=500",
            ],
        )
        self.assertEqual(self.requests("watch") + self.requests("secrets"), [])

    def test_described_kinds_are_read_but_secrets_never(self):
        self.tell(
            "kinds",
            "configmaps cm v1 true ConfigMap list,watch -\n"
            "roles - rbac.authorization.k8s.io/v1 true Role list,watch -\n",
        )
        self.write("config/recount/kinds/mine.yaml", "{kind: Gadget, group: a.example}")
        self.environment["XDG_CONFIG_HOME"] = str(self.scratch / "config")
        given = self.write(
            "given.yaml", '[{kind: Gadget, group: b.example}, {kind: Secret, group: ""}]'
        )
        saved = self.ask_live("record", "--once", "--into", self.journal, "--kinds", given)
        self.assertEqual(
            saved["kinds"],
            [
                "configmaps",
                "events",
                "gadgets.a.example",
                "gadgets.b.example",
                "nodes",
                "pods",
                "replicasets.apps",
            ],
        )
        self.ask_live("why", "--kinds", given)
        self.assertEqual(len(self.requests("b.example/v1/gadgets")), 2)
        process = self.start("--kinds", given)
        self.await_watches(1, "b.example/v1/gadgets")
        self.stop(process)
        self.assertEqual(self.requests("secrets") + self.requests("roles"), [])

    def test_custom_kinds_are_read_by_category_or_by_name(self):
        self.tell(
            "kinds",
            "buckets - s3.example/v1 false Bucket list,watch crossplane,managed\n"
            "widgets wi c.example/v1 true Widget list,watch -\n",
        )
        self.happen(
            "ADDED", {"apiVersion": "c.example/v1", "kind": "Widget", "metadata": metadata("one")}
        )
        self.assertEqual(
            tool.pick(self.ask_live("status", "widget/one")["resources"], "name"), [("one",)]
        )
        self.assertEqual((len(self.requests("buckets")), self.requests("gadgets")), (1, []))

    def test_mistakes_contact_nothing(self):
        self.write("audit.log", "")
        self.assertIn("Secrets are never read", self.error("status", "secret/key"))
        self.assertIn("put -f before it", self.error("why", "audit.log"))
        self.assertIn("use --context", self.error("why", "--cluster", "prod"))
        self.assertIn("--payload needs -f", self.error("why", "--payload", "."))
        self.assertIn(
            "cannot be combined with -f", self.error("why", "-f", "audit.log", "--context", "prod")
        )
        self.assertIn("--out is required", self.error("report"))
        self.assertIn("-f is required", self.error("timeline"))
        self.assertIn('"nofile" does not exist', self.error("why", "--kubeconfig", "nofile"))
        self.assertIn("must be between", self.error("why", "--request-timeout", "0"))
        self.assertIn("cannot locate context unknown", self.error("why", "--context", "unknown"))
        self.tell("server", " ")
        self.assertIn("its cluster has no server", self.error("why"))
        self.tell("context", "")
        self.assertIn("no context is set", self.error("record", "--into", self.journal))
        self.environment["KUBERNETES_SERVICE_HOST"] = "made-up.invalid"
        for words in (
            ["why"],
            ["status"],
            ["audit"],
            ["report", "--out", "-"],
            ["record", "--once", "--into", self.journal],
        ):
            self.assertIn("no context is set", self.error(*words))
        self.assertEqual({words[0] for words in self.calls()}, {"config"})
        self.assertFalse(self.journal.exists())

    def test_a_forbidden_kind_is_unknown_in_every_answer(self):
        self.tell("forbidden", "pods")
        said = self.run_live("why").stdout
        self.assertRegex(
            said.splitlines()[0], r"nothing is wrong in 1 resource; pods could not be read\.$"
        )
        self.assertIn(FORBIDDEN_PODS, said)
        audit = self.ask_live("audit", "--complete")
        self.assertEqual(
            (audit["findings"], audit["unread"], audit["warnings"]),
            ([], ["pods"], [FORBIDDEN_PODS]),
        )
        self.assertIn(
            "no such resources are known; pods could not be read",
            self.run_live("status", "pods").stdout,
        )
        self.assertIn("because pods could not be listed", self.error("why", "pod/web-0"))
        page = recorder.data_of_page(self.run_live("report", "--out", "-").stdout)
        self.assertEqual(
            (page["sources"], page["gapWarnings"], page["episodes"][0]["unread"]),
            (["the context prod (prod.example)"], [FORBIDDEN_PODS], ["pods"]),
        )
        self.tell("forbidden", "pods\nnodes\nevents\nreplicasets")
        self.assertIn("try one namespace, with -n", self.error("why"))

    def test_each_broken_kind_is_a_limit_that_a_journal_remembers(self):
        self.tell("fault-pods", "second page")
        self.tell("fault-nodes", "hang")
        self.tell("fault-events", "garbage")
        self.tell("broken-group", "metrics.k8s.io")
        self.tell(
            "discovery-error",
            "error: unable to retrieve the complete list of server APIs: "
            "x.example/v1: the server is down, sorry, y.example/v2: stale",
        )
        saved = self.ask_live("record", "--once", "--into", self.journal, "--request-timeout", "5s")
        self.assertEqual(saved["kinds"], ["replicasets.apps"])
        why = self.ask("why")
        self.assertEqual(
            [
                limit.split(" could not be listed, so their state is unknown: ")
                for limit in why["limits"]
            ],
            [
                ["pods", "Error from server: conversion webhook failed: no endpoints available"],
                [
                    "the kinds of x.example, the kinds of y.example, the kinds of metrics.k8s.io",
                    "the API group is unavailable",
                ],
                ["nodes", "the cluster does not answer"],
                ["events", "the response is not a list of objects"],
            ],
        )
        self.assertEqual((why["causes"], why["underWay"], self.pods()), ([], [], []))
        merged = tool.ask("why", sources=[self.journal, self.write("pod.json", pod("other"))])
        self.assertEqual(merged["unread"], why["unread"])

    def test_an_empty_namespace_is_the_same_as_none(self):
        self.happen("MODIFIED", pod("web-2", "web", {"reason": "ImagePullBackOff"}))
        self.ask_live("record", "--once", "--into", self.journal, "-n", "")
        for answer in (self.ask_live("why", "-n", ""), self.ask("why", "-n", "")):
            self.assertEqual(tool.pick(answer["causes"], "name"), [("web-2",)])

    def test_objects_go_with_their_definition_but_not_with_a_broken_group(self):
        def record_buckets(*kinds):
            self.ask_live("record", *kinds, "--once", "--into", self.journal)
            return len(self.ask("status", "buckets")["resources"])

        self.tell("kinds", "buckets - s3.example/v1 true Bucket list,watch managed\n")
        self.happen(
            "ADDED", {"apiVersion": "s3.example/v1", "kind": "Bucket", "metadata": metadata("logs")}
        )
        self.assertEqual((record_buckets(), record_buckets("pods")), (1, 1))
        self.tell("kinds", "")
        self.tell("broken-group", "s3.example")
        self.assertEqual(record_buckets("pods"), 1)
        self.tell("broken-group", "")
        self.assertEqual((record_buckets(), self.ask("why")["unread"]), (0, []))

    def test_a_plugin_that_waits_for_a_login_is_quoted_and_ended(self):
        self.tell("login", "To sign in, open https://me:swordfish@login.example")
        said = self.error("why", "--request-timeout", "1s")
        self.assertIn("To sign in", said)
        self.assertNotRegex(said, "swordfish|does not answer")
        for pid in (self.scratch / "cluster/plugin").read_text().split():
            recorder.eventually(
                lambda pid=pid: not Path("/proc", pid, "exe").exists(), "the plugin has ended"
            )

    def test_a_limit_survives_a_prune(self):
        self.tell("forbidden", "nodes")
        for _ in range(3):
            self.ask_live("record", "--once", "--into", self.journal)
        self.assertGreater(self.ask("prune", "--before", "0s")["base"], 0)
        self.assertEqual(self.ask("why")["unread"], ["nodes"])

    def test_a_forbidden_kind_removes_nothing_from_an_older_capture(self):
        older = {
            "kind": "List",
            "items": [replica_set("web", 3), replica_set("old", 0), pod("web-0", "web")],
        }
        self.happen("MODIFIED", *older["items"])
        self.happen("DELETED", replica_set("old", 0))
        self.happen("MODIFIED", replica_set("web", 3))
        self.tell("forbidden", "pods")
        self.ask_live("record", "--once", "--into", self.journal)
        merged = tool.ask("status", sources=[self.journal, self.write("dump.json", older)])
        self.assertEqual(tool.pick(merged["resources"], "name"), [("web-0",), ("web",)])

    def test_a_saved_journal_gives_the_same_answers(self):
        def timeless(answer):
            return json.dumps(
                {key: value for key, value in answer.items() if key not in ("at", "cluster")}
            )

        self.happen("MODIFIED", pod("web-2", "web", {"reason": "CrashLoopBackOff"}))
        self.tell("forbidden", "nodes")
        self.ask_live("record", "--once", "--into", self.journal)
        self.assertEqual(timeless(self.ask("why")), timeless(self.ask_live("why")))
        self.assertEqual(self.requests("watch"), [])
        # The lists are known to be complete, but one moment cannot show that a difference lasts.
        self.assertIn(
            ("readyReplicas", "unconfirmed"),
            tool.pick(self.ask("audit")["findings"], "field", "verdict"),
        )
        self.assertNotIn("--at asks", tool.run("why", "pod/web-0", sources=[self.journal]).stdout)

        self.happen("DELETED", pod("web-2", "web"))
        self.tell("forbidden", "")
        later = self.scratch / "later"
        self.ask_live("record", "--once", "--into", later)
        merged = tool.ask("status", "pods", sources=[later, self.journal])
        self.assertEqual(tool.pick(merged["resources"], "name"), [("web-0",), ("web-1",)])
        self.ask_live("record", "--once", "--into", self.journal)
        self.assertEqual((self.pods(), self.ask("why")["unread"]), (["web-0", "web-1"], []))
        self.assertTrue(self.ask("verify")["sound"])

    def test_no_credential_is_printed_or_stored(self):
        with_password = pod("web-0", "web")
        with_password["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "swordfish"}]
        self.happen("MODIFIED", with_password)
        self.tell("server", "https://me:sword fish@prod.example/k8s?pass=swordfish")
        done = self.run_live("record", "--once", "--into", self.journal)
        self.assertIn("(https://prod.example/k8s)", done.stderr)
        self.assertNotIn("sword", done.stderr + json.dumps(self.ask("get", "pod/web-0")))
        self.tell("down", "yes")
        self.assertRegex(self.error("why"), r"^[^@]*prod.example/k8s\? was refused\n$")


def load_tests(_loader, tests, _pattern):
    return recorder.SideBySide(tests)


tool.main(needs_corpus=False)
