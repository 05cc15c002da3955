"""Audit logs that lack bodies, as managed clusters write them. The captures are made up."""

import copy

import tool
from audit_log import CONTROLLER, KUBELET, Log, at, pod_status, thing, workload
from tool import ask, pick

SECRET = "hunter2-Zq81xK"


class Policy(tool.Case):
    def setUp(self):
        super().setUp()
        self.objects = workload([{"name": "PASSWORD", "value": SECRET}])
        self.deployment, self.set, self.pod = self.objects
        self.log = Log()

    def ask(self, *words, also=()):
        return ask(*words, sources=[self.write("audit.log", self.log.text()), *also])

    def health(self, **options):
        resources = self.ask("status", **options)["resources"]
        return {one["name"]: one["health"] for one in resources if one["name"] != "end"}

    def requests(self):
        return [(one["name"], one["what"]) for one in self.ask("timeline")["clues"] if "by" in one]

    def dump(self, *objects):
        items = copy.deepcopy(objects)
        for item in items:
            item["metadata"].setdefault("resourceVersion", "1")
        return self.write("dump.json", {"apiVersion": "v1", "kind": "List", "items": items})


class Patches(Policy):
    def test_a_healthy_rollout_and_a_bad_image_differ(self):
        self.log.create(*self.objects).report(5, self.pod).end()
        self.assertEqual(set(self.health().values()), {"Current"})
        self.assertEqual(self.ask("why")["warnings"], [])
        self.log = Log().create(*self.objects).report(5, self.pod, "ImagePullBackOff").end()
        (cause,) = self.ask("why")["causes"]
        self.assertEqual((cause["name"], cause["reason"]), ("web-a-1", "ImagePullBackOff"))
        self.assertEqual(cause["evidence"][0]["line"], 4)

    def test_a_binding_sets_the_node(self):
        binding = {"kind": "Binding", "target": {"kind": "Node", "name": "n7"}}
        self.log.create(*self.objects).add(1, "create", self.pod, sub="binding", request=binding)
        self.log.report(5, self.pod)
        pod = self.ask("get", "pod/web-a-1")
        self.assertEqual(pod["spec"]["nodeName"], "n7")
        self.assertEqual(
            {one["type"] for one in pod["status"]["conditions"]}, {"PodScheduled", "Ready"}
        )

    def test_a_patch_is_applied_before_hiding(self):
        path = "/spec/template/spec/containers/0/env/0/value"
        patch = [
            {"op": "test", "path": path, "value": SECRET},
            {"op": "replace", "path": path, "value": "other-" + SECRET},
        ]
        self.log.create(*self.objects).report(5, self.pod)
        self.log.add(10, "patch", self.deployment, request={"spec": {"replicas": 2}})
        self.log.add(20, "patch", self.deployment, user="bob", request=patch)
        (difference,) = self.ask("diff", "deploy/web", "--since", at(6))["differences"]
        self.assertEqual(
            [(one["field"].split(".")[-1], one["by"]) for one in difference["fields"]],
            [("generation", "bob"), ("replicas", "alice"), ("value", "bob")],
        )
        shown = self.ask("get", "deploy/web")
        self.assertEqual(shown["metadata"]["generation"], 3)
        self.assertNotIn(SECRET, str(shown) + str(difference))

    def test_a_later_import_patches_what_the_journal_hides(self):
        self.log.create(*self.objects).report(5, self.pod)
        journal = self.scratch / "journal"
        self.ask("import", "--into", journal)
        self.log.add(10, "patch", self.deployment, request={"spec": {"minReadySeconds": 1}})
        self.log.report(15, self.pod, "CrashLoopBackOff").end()
        for kept in (3, 0):
            self.assertEqual(self.ask("import", "--into", journal)["kept"], kept)
        for words in (["status"], ["diff", "--since", at(6)]):
            whole, appended = self.ask(*words), ask(*words, sources=[journal])
            key = "resources" if words == ["status"] else "differences"
            self.assertEqual(appended[key], whole[key])

    def test_a_pod_that_is_only_patched_can_be_a_cause_but_is_not_blamed_for_silence(self):
        quiet = thing("Pod", "quiet")
        status = {"containerStatuses": pod_status(1)["containerStatuses"]}
        self.log.add(1, "patch", quiet, user=KUBELET, sub="status", request={"status": status})
        self.log.report(5, self.pod, "CrashLoopBackOff").end()
        answer = self.ask("why")
        self.assertEqual(
            pick(answer["causes"], "name", "reason"), [("web-a-1", "CrashLoopBackOff")]
        )
        self.assertEqual(answer["unknown"], 1)
        self.log.store(3700, "delete", self.pod, user=KUBELET)
        self.assertEqual(self.health(), {"quiet": "Unknown"})

    def test_a_merge_with_an_earlier_log_applies_the_patches_of_a_journal(self):
        node = thing("Node", "n1", metadata={"namespace": None})
        node["status"] = {"conditions": [{"type": "Ready", "status": "False"}]}
        earlier = self.write("earlier.log", self.log.create(*self.objects, node).text())
        recovery = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
        self.log.add(4, "patch", node, user=KUBELET, sub="status", request=recovery)
        self.log.report(5, self.pod, "ContainerCreating").report(6, self.pod).end()
        del self.log.records[:4]
        self.ask("import", "--into", self.scratch / "later")
        answer = ask("status", sources=[self.scratch / "later", earlier])
        self.assertEqual(answer["resources"], self.ask("status", also=[earlier])["resources"])
        self.assertEqual({one["health"] for one in answer["resources"]}, {"Current"})

    def test_patches_without_times_are_applied_in_the_order_of_the_file(self):
        self.log.create(*self.objects).report(5, self.pod)
        for record in self.log.records:
            del record["requestReceivedTimestamp"], record["stageTimestamp"]
        self.assertEqual(self.health()["web-a-1"], "Current")

    def test_a_default_that_a_later_version_shows_is_nobodys_edit(self):
        self.log.create(self.deployment)
        self.log.add(
            5, "patch", self.deployment, request={"spec": {"strategy": {"type": "RollingUpdate"}}}
        )
        self.deployment["spec"]["strategy"] = {
            "type": "RollingUpdate",
            "rollingUpdate": {"maxSurge": "25%"},
        }
        self.deployment["metadata"]["generation"] = 2
        self.log.store(6, "update", self.deployment, sub="status", user="controller")
        self.assertEqual(
            {one["by"] for one in self.ask("diff")["differences"][0]["fields"]}, {"alice"}
        )

    def test_a_dump_is_the_base_and_may_lag_its_own_time(self):
        self.pod["status"] = pod_status(1)
        self.log.report(95, self.pod, "CrashLoopBackOff")
        dump = self.dump(*self.objects)
        answer = self.ask("why", "--captured-at", at(100), also=[dump])
        self.assertEqual(pick(answer["causes"], "reason"), [("CrashLoopBackOff",)])
        self.assertEqual(len(answer["causes"][0]["path"]), 3)

    def test_a_patch_that_does_not_fit_leaves_the_object_unknown(self):
        self.log.create(*self.objects).report(5, self.pod, "ContainerCreating")
        patch = [{"op": "remove", "path": "/status/absent"}]
        self.log.add(9, "patch", self.pod, user=KUBELET, sub="status", request=patch).end()
        answer = self.ask("why")
        self.assertEqual(answer["causes"], [])
        self.assertGreater(answer["unknown"], 0)

    def test_the_patch_of_the_last_finalizer_removes_the_object(self):
        deleting = {
            "deletionTimestamp": at(1),
            "deletionGracePeriodSeconds": 0,
            "finalizers": ["a/b"],
        }
        claim = thing("PersistentVolumeClaim", "data", metadata=deleting)
        self.log.store(1, "delete", claim)
        self.assertEqual(self.health(), {"data": "Terminating"})
        self.log.add(2, "patch", claim, request={"metadata": {"finalizers": None}})
        self.assertEqual(self.health(), {})

    def test_a_repeated_key_puts_no_hidden_value_in_another_field(self):
        self.pod["metadata"]["annotations"] = {"a": SECRET, "b": SECRET}
        self.pod["spec"]["containers"][0]["image"] = "<hidden>"
        self.log.create(self.pod).report(5, self.pod)
        log = self.write("audit.log", self.log.text().replace('"b":', '"a":'))
        shown = ask("get", "pod/web-a-1", sources=[log])
        self.assertEqual(shown["status"]["phase"], "Running")
        self.assertNotIn(SECRET, str(shown))

    def test_an_update_shows_the_whole_object(self):
        widget = thing(
            "Widget", "w", "example.test/v1", metadata={"resourceVersion": "7"}, spec={"size": 2}
        )
        self.log.add(1, "update", widget, request=widget)
        self.assertEqual(self.ask("get", "widget/w")["spec"], {"size": 2})

    def test_a_log_that_starts_late_derives_no_counts(self):
        self.deployment["spec"]["replicas"] = 3
        counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), 3)
        self.deployment["status"] = {"observedGeneration": 1, **counts}
        self.log.store(0, "update", self.deployment, sub="status").store(1, "update", self.set)
        self.log.store(2, "create", self.pod).report(5, self.pod).end()
        self.assertEqual(self.health()["web"], "Current")
        self.assertEqual(self.ask("why")["causes"], [])


class NoStatus(Policy):
    def test_readiness_is_unknown_and_the_advice_names_the_setting(self):
        self.log.create(*self.objects).end()
        journal = self.scratch / "journal"
        ask(
            "import",
            "--into",
            journal,
            sources=[self.write("gke.json", self.log.as_cloud_logging())],
        )
        answer = ask("why", sources=[journal])
        self.assertEqual((answer["causes"], answer["underWay"], answer["unknown"]), ([], [], 3))
        self.assertIn("turn on the DATA_WRITE", answer["warnings"][0])
        first_line = tool.run("why", sources=[journal]).stdout.splitlines()[0]
        self.assertIn("the health of 3 of 4 resources is unknown", first_line)
        self.assertEqual(set(self.health().values()), {"Unknown"})

    def test_the_status_in_a_spec_write_is_not_taken_for_the_present(self):
        self.log.create(*self.objects)
        stall = {"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}
        self.deployment["status"] = {"observedGeneration": 1, "conditions": [stall]}
        failing = {"type": "Ready", "status": "False", "lastTransitionTime": at(0)}
        widget = thing("Widget", "w", "example.test/v1", spec={}, status={"conditions": [failing]})
        self.log.store(700, "patch", self.deployment).store(700, "patch", widget).end()
        self.assertEqual(self.ask("why")["causes"], [])
        self.assertEqual(self.health()["w"], "Unknown")

    def test_a_refused_creation_is_still_a_cause(self):
        self.log.create(*self.objects)
        refusal = {"code": 403, "message": "exceeded quota"}
        self.log.add(9, "create", self.set, request=self.set, responseStatus=refusal).end()
        self.assertEqual(
            pick(self.ask("why")["causes"], "name", "message"), [("web", "exceeded quota")]
        )

    def test_a_failed_pod_may_have_been_retried(self):
        self.pod["status"] = {"phase": "Failed"}
        self.log.store(1, "patch", self.pod).end()
        self.assertEqual(pick([self.ask("why")], "causes", "unknown"), [([], 1)])

    def test_a_spec_write_is_not_credited_with_the_status_that_it_shows(self):
        self.log.create(*self.objects)
        self.deployment["spec"]["paused"], self.deployment["status"] = True, {"replicas": 1}
        self.log.store(9, "patch", self.deployment, user="bob")
        (difference,) = self.ask("diff", "deploy/web")["differences"]
        self.assertEqual(
            pick(difference["fields"], "field", "by"),
            [("spec.paused", "bob"), ("status.replicas", None)],
        )

    def test_a_node_is_a_cause_only_while_it_is_tainted(self):
        lost = {
            "conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": at(600)}]
        }
        taints = {"taints": [{"key": "node.kubernetes.io/unreachable"}]}
        node = thing("Node", "n1", metadata={"namespace": None}, spec=taints, status=lost)
        self.log.create(*self.objects).store(600, "patch", node)
        self.log.store(900, "patch", node | {"spec": {}}).end()
        self.assertEqual(pick(self.ask("why", "--at", at(800))["causes"], "name"), [("n1",)])
        self.assertEqual(self.ask("why")["causes"], [])

    def test_a_later_dump_settles_it_even_at_the_same_version(self):
        self.log.create(*self.objects)
        answer = self.ask("why", "--captured-at", at(900), also=[self.dump(*self.objects)])
        self.assertEqual((pick(answer["causes"], "name"), answer["unknown"]), ([("web-a-1",)], 0))

    def test_an_earlier_dump_is_judged_at_its_own_time(self):
        self.pod["status"] = pod_status(1, "ContainerCreating")
        dump = self.dump(*self.objects)
        self.log.store(
            60, "create", thing("Pod", "new", spec={}, status={"phase": "Pending"})
        ).end()
        self.assertEqual(self.ask("why", also=[dump])["causes"], [])

    def test_the_controller_of_a_readiness_gate_is_no_kubelet(self):
        user = CONTROLLER.format("aws-load-balancer")
        self.log.create(*self.objects).store(5, "patch", self.pod, sub="status", user=user).end()
        self.assertEqual(self.ask("why")["causes"], [])

    def test_status_writes_at_level_metadata(self):
        self.log.create(*self.objects).add(5, "patch", self.pod, user=KUBELET, sub="status")
        self.set["status"] = {
            "observedGeneration": 1,
            "replicas": 1,
            "readyReplicas": 1,
            "availableReplicas": 1,
        }
        self.log.store(6, "update", self.set, sub="status").end()
        self.assertEqual(self.ask("why")["causes"], [])
        self.assertEqual(self.ask("audit")["findings"], [])
        self.assertEqual(self.health()["web-a-1"], "Unknown")

    def test_the_placeholder_of_aks(self):
        self.log.create(self.deployment, self.set)
        self.log.add(1, "create", self.pod, response="skipped-too-big-size-object")
        self.log.report(5, self.pod).end()
        answer = self.ask("why")
        self.assertEqual(answer["causes"], [])
        self.assertIn("AKS left out", answer["warnings"][0])
        self.assertEqual(self.ask("status", "rs/web-a")["resources"][0]["derived"]["counts"], {})


class Metadata(Policy):
    def test_who_changed_and_deleted_what(self):
        gone = {"code": 200, "status": "Success", "details": {"uid": "uid-web"}}
        self.log.add(100, "patch", self.deployment, user="bob")
        self.log.add(200, "delete", self.deployment, user="eve", responseStatus=gone)
        self.assertEqual(self.requests(), [("web", "patched by bob"), ("web", "deleted by eve")])
        for also in ([], [self.dump(*self.objects)]):
            (difference,) = self.ask("diff", "deploy/web", also=also)["differences"]
            self.assertEqual(pick([difference], "change", "by"), [("removed", "eve")])
            self.assertEqual(pick(difference["requests"], "what", "by"), [("patched", "bob")])

    def test_a_change_between_two_dumps_gets_its_user(self):
        before = self.write("before.json", self.dump(*self.objects).read_text())
        self.deployment["spec"]["paused"] = True
        self.deployment["metadata"]["resourceVersion"] = "9"
        self.pod["status"] = pod_status(300)
        self.pod["metadata"]["resourceVersion"] = "10"
        self.log.add(100, "patch", self.deployment, user="bob")
        self.log.add(101, "update", self.deployment, user=CONTROLLER.format("deployment"))
        answer = self.ask("diff", "deploy/web", also=[before, self.dump(*self.objects)])
        self.assertEqual(
            pick(answer["differences"][0]["fields"], "field", "by"), [("spec.paused", "bob")]
        )

    def test_an_object_that_is_only_named_is_not_called_well(self):
        refusal = {"code": 403, "message": "exceeded quota"}
        self.log.add(1, "create", self.deployment).add(1, "create", thing("Secret", "db"))
        self.log.add(2, "create", self.pod, request=self.pod, responseStatus=refusal).end()
        answer = self.ask("why")
        self.assertEqual((answer["examined"], answer["unknown"]), (3, 2))
        self.assertIn("exceeded quota", answer["limits"][0])
        self.assertEqual(self.ask("why", "secret/db")["unknown"], 1)

    def test_the_advice_is_for_the_platform(self):
        for sign, setting in (
            (
                {"user": "system:serviceaccount:openshift-etcd:a"},
                "apiserver/cluster to WriteRequestBodies",
            ),
            ({"userAgent": "k3s/v1.33.1+k3s1"}, "--kube-apiserver-arg"),
            ({"userAgent": "kubelet/v1.33.1+rke2r1"}, "/etc/rancher/rke2/config.yaml"),
            ({"user": "eks:node-manager"}, "its policy cannot be changed"),
        ):
            with self.subTest(setting):
                self.log = Log().add(1, "patch", self.deployment, **sign)
                (warning,) = self.ask("timeline")["warnings"]
                self.assertIn(setting, warning)

    def test_secrets_and_leases_need_no_body(self):
        self.log.add(1, "update", thing("Lease", "lock", "coordination.k8s.io/v1"))
        self.log.add(2, "update", thing("Secret", "db"), user="bob")
        self.log.add(3, "patch", thing("Secret", "db"), request={"data": {"key": SECRET}})
        self.assertEqual(self.requests(), [("db", "updated by bob"), ("db", "patched by alice")])
        answer = self.ask("timeline", "--events", "secret/db")
        self.assertEqual(answer["warnings"], [])
        self.assertNotIn(SECRET, str(answer))

    def test_a_later_source_names_the_kind(self):
        widget = thing("Widget", "w", "example.test/v1", spec={})
        self.log.add(100, "delete", widget, user="bob")
        journal = self.scratch / "journal"
        self.ask("import", "--into", journal)
        self.assertEqual(
            pick(ask("timeline", "widget/w", sources=[journal])["clues"], "kind"), [("widgets",)]
        )
        answer = ask("diff", sources=[journal, self.dump(widget)])
        self.assertEqual(
            pick(answer["differences"], "kind", "change", "by"), [("Widget", "removed", "bob")]
        )
        ask("import", "--into", journal, "--captured-at", at(200), sources=[self.dump(widget)])
        self.assertEqual(ask("get", "widget/w", sources=[journal])["kind"], "Widget")


class Deletions(Policy):
    def running(self, name, **metadata):
        return thing("Pod", name, metadata=metadata, spec={"nodeName": "n1"}, status=pod_status(0))

    def test_an_eviction_removes_only_a_pod_that_has_nothing_to_wait_for(self):
        pods = [self.running(name) for name in ("running", "done", "unbound")]
        pods.append(self.running("held", finalizers=["a/b"]))
        pods[1]["status"]["phase"] = pods[3]["status"]["phase"] = "Succeeded"
        pods[2]["spec"] = {}
        self.log.create(*pods)
        for pod in pods:
            self.log.add(
                9, "create", pod, sub="eviction", response={"kind": "Status", "status": "Success"}
            )
        self.assertEqual(self.health(), {"running": "Terminating", "held": "Terminating"})
        self.log.end()
        causes = self.ask("why", "pod/running")["causes"]
        self.assertEqual(
            pick(causes, "reason", "since"), [("Terminating", "2026-01-01T10:00:09.010Z")]
        )

    def test_a_collection_without_a_response(self):
        pods = [
            self.running("plain"),
            self.running("slow"),
            self.running("held", finalizers=["a/b"]),
        ]
        self.log.create(*pods, self.running("far", namespace="other"))
        options = {"kind": "DeleteOptions"}
        self.log.add(
            9, "deletecollection", pods[0], user=CONTROLLER.format("namespace"), request=options
        )
        self.log.report(12, pods[1]).store(20, "create", self.running("new"))
        expected = {
            "slow": "Terminating",
            "held": "Terminating",
            "far": "Current",
            "new": "Current",
        }
        self.assertEqual(self.health(), expected)
        for kept in (True, False):
            self.assertEqual(
                self.ask("import", "--into", self.scratch / "journal")["kept"] > 0, kept
            )

    def test_a_collection_with_a_selector_removes_nothing_for_certain(self):
        pod = self.running("plain")
        self.log.create(pod).add(9, "deletecollection", pod, requestURI="/pods?labelSelector=a%3Db")
        (resource,) = self.ask("status")["resources"]
        self.assertIn("may be out of date", resource["notes"][0])

    def test_many_collections_with_a_selector_mark_each_object_once(self):
        pods = [self.running(f"p{number}") for number in range(20)]
        self.log.create(*pods)
        for second in range(10, 30):
            self.log.add(second, "deletecollection", pods[0], requestURI="/pods?labelSelector=a")
        self.assertEqual(self.ask("import", "--into", self.scratch / "journal")["kept"], 60)

    def test_a_log_that_grows_after_a_namespace_is_emptied(self):
        service = thing("Service", "web")
        self.log.add(1, "deletecollection", service, user=CONTROLLER.format("namespace")).end(5)
        self.ask("import", "--into", self.scratch / "journal")
        self.log.store(9, "create", service)
        self.assertEqual(self.ask("import", "--into", self.scratch / "journal")["kept"], 1)

    def test_a_delete_at_level_metadata_may_have_been_forced(self):
        pods = [self.running("collected"), self.running("deleted")]
        self.log.create(*pods).add(9, "delete", pods[1])
        self.log.add(
            9, "delete", pods[0], user="system:serviceaccount:kube-system:pod-garbage-collector"
        ).end()
        self.assertEqual(self.health(), {"deleted": "Terminating"})
        self.assertEqual(pick([self.ask("why")], "causes", "unknown"), [([], 1)])

    def test_neither_a_late_patch_nor_a_refusal_brings_an_object_back(self):
        pod, service = self.running("p"), thing("Service", "web")
        self.log.create(pod, service).add(9, "delete", pod, request={"gracePeriodSeconds": 0})
        self.log.report(9.002, pod, "CrashLoopBackOff").add(10, "delete", service)
        self.log.add(11, "delete", service, responseStatus={"code": 403})
        self.assertEqual(self.health(), {})

    def test_a_namespace_and_a_definition_end_with_their_last_finalizer(self):
        deleting = {"namespace": None, "deletionTimestamp": at(1)}
        space = thing("Namespace", "ci", metadata=deleting, spec={"finalizers": ["kubernetes"]})
        definition = thing(
            "CustomResourceDefinition",
            "toys",
            "apiextensions.k8s.io/v1",
            metadata=deleting | {"finalizers": ["a/b"]},
        )
        self.log.store(1, "delete", space).store(1, "delete", definition)
        self.assertEqual(self.health(), {"ci": "Terminating", "toys": "Terminating"})
        space["spec"], definition["metadata"]["finalizers"] = {}, []
        self.log.add(2, "update", space, sub="finalize", response=space)
        self.log.add(2, "update", definition, sub="status", response=definition)
        self.assertEqual((self.health(), self.ask("why")["warnings"]), ({}, []))

    def test_a_refused_eviction_is_kept_and_changes_nothing(self):
        self.log.create(*self.objects).report(5, self.pod)
        refusal = {
            "code": 429,
            "message": "Cannot evict.",
            "details": {"causes": [{"message": "Budget web needs 1."}]},
        }
        self.log.add(9, "create", self.pod, sub="eviction", responseStatus=refusal)
        self.assertEqual(
            self.requests(),
            [
                (
                    "web-a-1",
                    "eviction refused; requested by alice: Cannot evict. Budget web needs 1.",
                )
            ],
        )
        self.assertEqual(set(self.health().values()), {"Current"})


class Records(Policy):
    def test_only_an_access_review_is_dropped(self):
        review = {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SubjectAccessReview",
            "metadata": {"name": "r"},
        }
        self.log.add(1, "create", review, response=review)
        self.log.store(2, "create", thing("Preview", "p", "example.test/v1"))
        self.assertEqual(list(self.health()), ["p"])

    def test_impersonation(self):
        self.log.create(self.deployment)
        self.deployment["spec"]["replicas"] = 2
        self.log.store(
            9, "patch", self.deployment, user="proxy", impersonatedUser={"username": "carol"}
        )
        self.assertEqual(pick(self.ask("diff")["differences"], "by"), [("carol (through proxy)",)])

    def test_two_api_versions_are_no_conflict(self):
        widget = thing("Widget", "w", "example.test/v1", spec={"size": 1})
        self.log.create(widget)
        for api, conflicts in (("example.test/v2", 0), ("example.test/v1", 1)):
            dump = self.dump(widget | {"apiVersion": api, "spec": {"count": 1}})
            self.assertEqual(len(self.ask("status", also=[dump])["warnings"]), conflicts)


if __name__ == "__main__":
    tool.main(needs_corpus=False)
