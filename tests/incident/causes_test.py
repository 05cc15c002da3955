"""The cause that `why` names, and the change that it blames, in made-up incidents."""

import copy
import json

from audit_log import KUBELET, at
from story import SYSTEM, Story, condition, crashing, running, unschedulable, waiting
from tool import Case, ask, main, run

MOUNT = {"volumes": [{"name": "files", "configMap": {"name": "settings"}}]}
OVER_QUOTA = "exceeded quota: compute, requested: limits.memory=1Gi, used: limits.memory=1Gi"
NO_WEBHOOK = 'failed calling webhook "pods.example.com": no endpoints available'
WEBHOOKS = [
    {
        "name": "pods.example.com",
        "failurePolicy": "Fail",
        "clientConfig": {"service": {"namespace": "shop", "name": "policy"}},
    }
]


def title(entry):
    return entry and f"{entry['kind']}/{entry['name']}"


def blame(edit):
    return edit and f"{title(edit)} by {edit['by']}"


def to_service(name, port=80):
    return {"defaultBackend": {"service": {"name": name, "port": {"number": port}}}}


class StoryCase(Case):
    def setUp(self):
        super().setUp()
        self.story = Story()

    def answer(self, *words):
        return ask("why", *words, sources=[self.write("audit.log", self.story.audit_log())])

    def dump_answer(self):
        return ask(
            "why",
            "--captured-at",
            at(self.story.now),
            sources=[self.write("dump.json", self.story.dump())],
        )

    def expect(self, subject, reason, edit, exposed_by=None, answer=None):
        (cause,) = (answer or self.answer())["causes"]
        self.assertEqual(
            (title(cause), cause["reason"], blame(cause["edit"]), blame(cause["exposedBy"])),
            (subject, reason, edit, exposed_by),
        )
        return cause

    def expect_no_cause(self):
        self.assertEqual(self.answer()["causes"], [])
        self.assertEqual(self.dump_answer()["causes"], [])


class Configuration(StoryCase):
    def setUp(self):
        super().setUp()
        self.story.create("ci", "ConfigMap/settings", data={"size": "1", "mode": "fast"}).app(
            "api", MOUNT
        )

    def test_a_deleted_config_map_is_one_cause_for_all_that_mount_it(self):
        s = self.story.app("cart", MOUNT).delete("bob", "ConfigMap/settings").wait(30)
        for name in "api", "cart":
            s.release(name, waiting(s.now, "ContainerCreating"))
            s.event(
                f"Pod/{name}-2-a", "FailedMount", 'volume "files": configmap "settings" not found'
            ).wait(5)
        s.wait(60)
        cause = self.expect(
            "ConfigMap/settings", "NotFound", "ConfigMap/settings by bob", "Deployment/api by ci"
        )
        self.assertIn("Deployment/cart", map(title, cause["victims"]))
        self.expect(
            "ConfigMap/settings", "NotFound", None, "Deployment/api by None", self.dump_answer()
        )

    def test_an_object_that_a_dump_merely_lacks_is_not_called_missing(self):
        s = self.story.delete("bob", "ConfigMap/settings").wait(30)
        s.release("api", waiting(s.now, "ContainerCreating")).wait(400)
        self.expect(
            "Pod/api-2-a", "ContainerCreating", None, "Deployment/api by None", self.dump_answer()
        )
        self.expect(
            "ConfigMap/settings", "NotFound", "ConfigMap/settings by bob", "Deployment/api by ci"
        )

    def test_a_missing_key_is_blamed_on_the_change_of_that_key(self):
        s = self.story.patch("bob", "ConfigMap/settings", data={"size": None}).wait(9)
        s.patch("alice", "ConfigMap/settings", data={"mode": "slow"}).wait(9)
        s.release("api", waiting(s.now, "ContainerCreating"))
        s.event(
            "Pod/api-2-a",
            "FailedMount",
            'for volume "files" : configmap references non-existent config key: size',
        )
        self.expect(
            "ConfigMap/settings", "KeyNotFound", "ConfigMap/settings by bob", "Deployment/api by ci"
        )

    def test_a_crash_after_an_edit_of_its_configuration_names_both_changes(self):
        s = self.story.patch("bob", "ConfigMap/settings", data={"size": "0"}).wait(30)
        s.release("api", crashing(s.now)).wait(300)
        cause = self.expect(
            "Pod/api-2-a", "CrashLoopBackOff", "ConfigMap/settings by bob", "Deployment/api by ci"
        )
        self.assertIn("does not prove which", cause["remarks"][-1])
        self.assertIn("api:v2", cause["message"])
        self.assertEqual(cause["next"], "kubectl -n shop logs pod/api-2-a -c app --previous")

    def test_configuration_that_a_pod_has_started_with_is_no_suspect(self):
        s = self.story.patch("bob", "ConfigMap/settings", data={"size": "2"}).wait(30)
        s.release("api", running(s.now)).wait(60)
        s.release("api", crashing(s.now)).wait(300)
        self.expect("Pod/api-3-a", "CrashLoopBackOff", "Deployment/api by ci")

    def test_an_old_edit_is_blamed_for_a_restart_but_not_for_a_new_image(self):
        s = self.story.patch("bob", "ConfigMap/settings", data={"size": "0"}).wait(3 * 86400)
        unchanged = copy.deepcopy(s)
        s.release("api", crashing(s.now), pod={"hostname": "again"})
        self.expect(
            "Pod/api-2-a", "CrashLoopBackOff", "ConfigMap/settings by bob", "Deployment/api by ci"
        )
        self.story = unchanged.release("api", crashing(s.now))
        self.expect("Pod/api-2-a", "CrashLoopBackOff", "Deployment/api by ci")

    def test_a_new_image_is_blamed_only_if_the_registry_lacks_it(self):
        s = self.story.create("ci", "Secret/login", data={}).app(
            "cart", {"imagePullSecrets": [{"name": "login"}]}
        )
        s.log.add(s.now, "patch", s.objects["Secret/login"], user="bob")
        for answer, edit in (
            ("code = NotFound", "Deployment/cart by ci"),
            ("401 Unauthorized", "Secret/login by bob"),
            ("i/o timeout", None),
        ):
            self.story = copy.deepcopy(s).wait(60)
            self.story.release("cart", waiting(self.story.now, "ImagePullBackOff", answer))
            self.assertEqual(blame(self.answer()["causes"][0]["edit"]), edit)

    def test_a_registrys_answer_is_also_read_from_an_event(self):
        s = self.story.release("api", waiting(120, "ImagePullBackOff", "Back-off pulling image"))
        s.event("Pod/api-2-a", "Failed", "Failed to pull image: i/o timeout")
        self.expect("Pod/api-2-a", "ImagePullBackOff", None, "Deployment/api by ci")

    def test_a_pull_secret_that_was_taken_from_the_service_account(self):
        s = self.story.create("ci", "ServiceAccount/runner", imagePullSecrets=[{"name": "login"}])
        s.app("cart", {"serviceAccountName": "runner"}).patch(
            "bob", "ServiceAccount/runner", imagePullSecrets=None
        )
        s.wait(9).release("cart", waiting(s.now, "ImagePullBackOff", "pull access denied"))
        self.expect(
            "Pod/cart-2-a",
            "ImagePullBackOff",
            "ServiceAccount/runner by bob",
            "Deployment/cart by ci",
        )
        self.assertIsNone(self.dump_answer()["causes"][0]["edit"])

    def test_an_attempt_at_repair_is_not_blamed(self):
        s = self.story
        s.release("api", crashing(s.now)).wait(60).delete(KUBELET, "Pod/api-2-a")
        s.patch(SYSTEM, "ReplicaSet/api-2", spec={"replicas": 0})
        s.release("api", crashing(s.now), user="alice", args=["--debug"]).wait(300)
        self.assertEqual(
            blame(self.answer("pod/api-3-a")["causes"][0]["edit"]), "Deployment/api by ci"
        )

    def test_with_no_change_to_blame_the_last_changes_are_context(self):
        s = self.story.create("bob", "ConfigMap/other").wait(30)
        s.patch(
            KUBELET, "Pod/api-1-a", status={"conditions": [condition("Ready", False, s.now)]}
        ).wait(90)
        cause = self.expect("Pod/api-1-a", "NotReady", None)
        self.assertEqual(blame(cause["recentChanges"][0]), "ConfigMap/other by bob")


class Refusals(StoryCase):
    def with_quota(self, first, then):
        s = self.story.create(
            "bob", "ResourceQuota/compute", spec={"hard": {"limits.memory": first}}
        ).app("api")
        s.patch("bob", "ResourceQuota/compute", spec={"hard": {"limits.memory": then}}).wait(30)
        s.wait(3 * 86400).release("api", refusal=OVER_QUOTA).wait(60)

    def test_a_lowered_quota_is_blamed_and_not_the_release(self):
        self.with_quota("8Gi", "1Gi")
        self.expect(
            "ResourceQuota/compute",
            "QuotaExceeded",
            "ResourceQuota/compute by bob",
            "Deployment/api by ci",
        )

    def test_a_dump_with_no_field_managers_blames_nothing(self):
        self.with_quota("8Gi", "1Gi")
        self.expect(
            "ResourceQuota/compute",
            "QuotaExceeded",
            None,
            "Deployment/api by None",
            self.dump_answer(),
        )

    def test_a_raised_quota_is_sound_so_the_request_is_blamed(self):
        self.with_quota("900Mi", "1Gi")
        self.expect("ResourceQuota/compute", "QuotaExceeded", "Deployment/api by ci")

    def test_a_quota_that_refuses_the_jobs_of_a_cron_job(self):
        s = self.story.create("ci", "CronJob/backup", spec={}).wait(60)
        s.create("bob", "ResourceQuota/jobs", spec={"hard": {"count/jobs.batch": "0"}}).wait(60)
        s.event(
            "CronJob/backup",
            "FailedCreate",
            "exceeded quota: jobs, requested: count/jobs.batch=1, used: none",
        )
        self.expect("ResourceQuota/jobs", "QuotaExceeded", "ResourceQuota/jobs by bob")

    def test_a_log_without_events_shows_the_refused_pod_of_a_job(self):
        s = self.story.create("ci", "Job/migrate", spec={}, status={"startTime": at(0)}).wait(9)
        pod = (
            copy.deepcopy(s).create(SYSTEM, "Pod/migrate-a", "Job/migrate").objects["Pod/migrate-a"]
        )
        s.log.add(
            s.now,
            "create",
            pod,
            user=SYSTEM,
            request=pod,
            responseStatus={"code": 403, "message": OVER_QUOTA},
        )
        self.assertEqual(list(map(title, self.answer()["causes"])), ["ResourceQuota/compute"])

    def test_a_namespace_that_enforces_pod_security(self):
        s = self.story.create("bob", "Namespace/shop").app("api")
        s.patch(
            "bob",
            "Namespace/shop",
            metadata={"labels": {"pod-security.kubernetes.io/enforce": "restricted"}},
        )
        s.wait(9).patch("alice", "Namespace/shop", metadata={"labels": {"team": "web"}}).wait(9)
        s.release("api", refusal='violates PodSecurity "restricted:latest"')
        self.expect(
            "Namespace/shop",
            "PodSecurityViolation",
            "Namespace/shop by bob",
            "Deployment/api by ci",
        )

    def test_a_webhook_is_blamed_on_the_change_that_left_it_without_a_backend(self):
        s = self.story.app("api").app("policy").service("policy")
        s.create("bob", "ValidatingWebhookConfiguration/policy", webhooks=WEBHOOKS).wait(60)
        s.scale_to_zero("alice", "policy").wait(30).release("api", refusal=NO_WEBHOOK).wait(60)
        self.expect(
            "Service/policy", "NoEndpoints", "Deployment/policy by alice", "Deployment/api by ci"
        )

    def test_a_webhook_whose_pods_crash_is_their_victim(self):
        s = self.story.app("api").app("policy").service("policy")
        s.create("bob", "ValidatingWebhookConfiguration/policy", webhooks=WEBHOOKS).wait(60)
        s.patch(KUBELET, "Pod/policy-1-a", status=crashing(s.now)).endpoints("policy", 0).wait(30)
        s.release("api", refusal=NO_WEBHOOK)
        (cause,) = self.answer()["causes"]
        self.assertEqual((title(cause), cause["impact"]), ("Pod/policy-1-a", "outage"))
        self.assertIn("Deployment/api", map(title, cause["victims"]))
        self.assertNotEqual(title(cause["edit"]), "Deployment/api")


class Services(StoryCase):
    def setUp(self):
        super().setUp()
        self.story.app("api", container={"ports": [{"containerPort": 8080}]}).service("api")

    def test_an_app_that_goes_unready_just_after_an_outage_is_a_probable_victim(self):
        before = self.story.app("cart").patch(
            KUBELET, "Pod/api-1-a", status=crashing(self.story.now)
        )
        for lag, subjects in (20, ["Pod/api-1-a"]), (200, ["Pod/api-1-a", "Pod/cart-1-a"]):
            s = self.story = copy.deepcopy(before).endpoints("api", 0).wait(lag)
            s.patch(
                KUBELET, "Pod/cart-1-a", status={"conditions": [condition("Ready", False, s.now)]}
            ).wait(90)
            causes = self.answer()["causes"]
            self.assertEqual(list(map(title, causes)), subjects)
            self.assertEqual(
                "probably a victim" in " ".join(causes[0]["remarks"]), len(subjects) == 1
            )

    def test_a_selector_that_just_misses(self):
        self.story.patch("alice", "Service/api", spec={"selector": {"app": "api-v2"}}).endpoints(
            "api", 0
        ).wait(9)
        cause = self.expect("Service/api", "NoEndpoints", "Service/api by alice")
        self.assertIn("The Pods of Deployment/api have app=api.", cause["message"])

    def test_a_target_port_that_was_moved_off_the_pods_port(self):
        self.story.patch(
            "alice", "Service/api", spec={"ports": [{"port": 80, "targetPort": 8081}]}
        ).wait(9)
        self.expect("Service/api", "WrongTargetPort", "Service/api by alice")

    def test_a_target_port_whose_name_no_pod_declares(self):
        self.story.patch(
            "alice", "Service/api", spec={"ports": [{"port": 80, "targetPort": "https"}]}
        ).wait(9)
        self.expect("Service/api", "WrongTargetPort", None, answer=self.dump_answer())

    def test_a_service_that_never_had_endpoints_is_only_noted(self):
        s = self.story.create(
            "ci", "Service/spare", spec={"selector": {"app": "api", "role": "replica"}}
        )
        s.create(
            SYSTEM,
            "EndpointSlice/spare",
            metadata={"labels": {"kubernetes.io/service-name": "spare"}},
        ).wait(900)
        self.expect_no_cause()
        self.assertEqual(self.answer()["notes"], ["Service/shop/spare selects no Pod."])

    def test_a_workload_at_zero_is_a_cause_only_if_something_needs_it(self):
        self.story.scale_to_zero("bob", "api").wait(900)
        self.expect_no_cause()
        self.story.create("alice", "Ingress/web", spec=to_service("api")).wait(9)
        self.expect("Service/api", "NoEndpoints", "Ingress/web by alice")

    def test_an_ingress_with_the_wrong_port(self):
        self.story.create("alice", "Ingress/web", spec=to_service("api", 8080)).wait(9)
        self.expect("Ingress/web", "UnknownPort", "Ingress/web by alice")

    def test_a_deleted_service_is_missing_in_a_log_and_unknown_in_a_dump(self):
        self.story.create("ci", "Ingress/web", spec=to_service("api")).wait(60).delete(
            "bob", "Service/api"
        ).wait(9)
        self.expect("Service/api", "NotFound", "Service/api by bob")
        answer = self.dump_answer()
        self.assertEqual((answer["causes"], answer["unknown"]), ([], 1))


class Scheduling(StoryCase):
    def setUp(self):
        super().setUp()
        self.story.create(
            KUBELET,
            "Node/n1",
            metadata={"labels": {"pool": "big"}},
            spec={},
            status={"conditions": [condition("Ready", True, 0)]},
        )
        self.story.app("api", {"nodeSelector": {"pool": "big"}})

    def test_a_label_taken_from_the_nodes(self):
        s = self.story.patch("bob", "Node/n1", metadata={"labels": {"pool": None}}).wait(30)
        s.release(
            "api", unschedulable(s.now, "1 node(s) didn't match Pod's node affinity/selector.")
        )
        self.expect("Pod/api-2-a", "Unschedulable", "Node/n1 by bob", "Deployment/api by ci")
        self.expect(
            "Pod/api-2-a", "Unschedulable", None, "Deployment/api by None", self.dump_answer()
        )

    def test_a_taint(self):
        s = self.story.patch(
            "bob", "Node/n1", spec={"taints": [{"key": "gpu", "effect": "NoSchedule"}]}
        ).wait(30)
        s.release("api", unschedulable(s.now, "1 node(s) had untolerated taint(s)."))
        cause = self.expect(
            "Pod/api-2-a", "Unschedulable", "Node/n1 by bob", "Deployment/api by ci"
        )
        self.assertEqual(
            cause["remarks"],
            ["With the taint gpu:NoSchedule, which it does not tolerate: Node/n1."],
        )

    def test_a_budget_is_sound_so_the_drain_is_blamed_once_it_is_late(self):
        s = self.story.create(
            "alice",
            "PodDisruptionBudget/api",
            spec={"selector": {"matchLabels": {"app": "api"}}},
            status={"disruptionsAllowed": 0, "desiredHealthy": 1, "expectedPods": 1},
        )
        s.wait(9).patch("bob", "Node/n1", spec={"unschedulable": True}).wait(60)
        self.assertEqual(self.answer()["causes"], [])
        s.wait(300)
        self.expect("PodDisruptionBudget/api", "BlocksEviction", "Node/n1 by bob")
        s.create("ci", "Pod/free", spec={"nodeName": "n1"}, status=running(0))
        s.patch("ci", "Pod/free", metadata={"creationTimestamp": at(0)})
        self.expect_no_cause()

    def test_a_pod_may_wait_for_the_node_that_an_autoscaler_is_adding(self):
        s = self.story
        s.release("api", unschedulable(s.now, "1 Insufficient cpu.")).event(
            "Pod/api-2-a", "TriggeredScaleUp", "", "Normal"
        )
        self.expect_no_cause()
        s.wait(601)
        self.expect("Pod/api-2-a", "Unschedulable", "Deployment/api by ci")

    def test_a_problem_of_a_node_that_is_still_ready(self):
        conditions = [
            condition("Ready", True, 0),
            condition("KernelDeadlock", True, 120, "DockerHung"),
        ]
        self.story.patch(KUBELET, "Node/n1", status={"conditions": conditions})
        self.expect("Node/n1", "DockerHung", None)

    def test_an_older_failure_is_no_victim_of_a_node_that_died_later(self):
        s = self.story
        s.release("api", crashing(s.now)).wait(3600)
        s.patch(
            SYSTEM, "Node/n1", status={"conditions": [condition("Ready", "Unknown", s.now)]}
        ).wait(60)
        self.assertCountEqual(map(title, self.answer()["causes"]), ["Pod/api-2-a", "Node/n1"])


class Progress(StoryCase):
    def test_a_pod_may_start_as_slowly_as_its_sibling_did(self):
        s = self.story.app("api").wait(240)
        s.patch(
            KUBELET, "Pod/api-1-a", status={"conditions": [condition("Ready", True, s.now)]}
        ).wait(60)
        s.release("api", running(s.now, ready=False)).wait(400)
        s.event("Pod/api-2-a", "Unhealthy", "Readiness probe failed")
        self.expect_no_cause()
        s.wait(160)
        self.expect("Pod/api-2-a", "NotReady", "Deployment/api by ci")

    def test_a_deployment_is_late_even_if_the_capture_lacks_its_pods(self):
        s = self.story.app("api")
        del s.objects["Pod/api-1-a"]
        s.patch(
            SYSTEM, "Deployment/api", status={"conditions": [condition("Available", False, s.now)]}
        )
        self.assertEqual(self.dump_answer()["causes"], [])
        s.wait(601)
        self.assertEqual(list(map(title, self.dump_answer()["causes"])), ["Deployment/api"])

    def test_a_crash_loop_that_is_caught_while_ready(self):
        s = self.story.app("api")
        status = running(s.now)
        ended = {
            "exitCode": 1,
            "reason": "Error",
            "startedAt": at(s.now - 60),
            "finishedAt": at(s.now - 40),
        }
        status["containerStatuses"][0] |= {"restartCount": 4, "lastState": {"terminated": ended}}
        s.patch(KUBELET, "Pod/api-1-a", status=status).wait(5)
        self.assertEqual(
            [cause["reason"] for cause in self.answer()["causes"]], ["CrashLoopBackOff"]
        )
        s.wait(60)
        self.expect_no_cause()

    def test_a_job_may_run_for_long_and_a_later_success_ends_a_failure(self):
        s = self.story.create("ci", "CronJob/backup", spec={})
        for name, outcome in ("old", "Failed"), ("new", "Complete"):
            s.wait(60).create(
                SYSTEM,
                f"Job/{name}",
                "CronJob/backup",
                status={"conditions": [condition(outcome, True, s.now)]},
            )
        s.create("ci", "Job/long", spec={}, status={"startTime": at(s.now), "active": 1}).wait(7200)
        self.expect_no_cause()

    def test_a_cron_job_whose_last_run_failed_or_that_no_longer_runs(self):
        s = self.story.create("ci", "CronJob/backup", spec={"schedule": "0 3 * * *"}).wait(3600)
        failed = {"conditions": [condition("Failed", True, s.now, "BackoffLimitExceeded")]}
        s.create(SYSTEM, "Job/night", "CronJob/backup", status=failed).wait(20 * 3600)
        self.assertEqual(list(map(title, self.answer()["causes"])), ["Job/night"])
        s.delete(SYSTEM, "Job/night").wait(6 * 3600)
        self.expect("CronJob/backup", "NotScheduled", None)

    def test_a_dump_shows_two_writers_by_the_revisions_or_by_an_autoscalers_events(self):
        s = self.story.app("api").release("api", running(120)).wait(200)
        for name, revisions in (
            ("Deployment/api", [12]),
            ("ReplicaSet/api-1", range(1, 12, 2)),
            ("ReplicaSet/api-2", range(2, 13, 2)),
        ):
            s.patch(
                SYSTEM,
                name,
                metadata={
                    "annotations": {
                        "deployment.kubernetes.io/revision": str(revisions[-1]),
                        "deployment.kubernetes.io/revision-history": ",".join(
                            map(str, revisions[:-1])
                        ),
                    }
                },
            )
        s.patch(SYSTEM, "Pod/api-2-a", metadata={"creationTimestamp": at(s.now)}).app("cart")
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "cart"}
        s.create("alice", "HorizontalPodAutoscaler/cart", spec={"scaleTargetRef": target})
        s.event(
            "HorizontalPodAutoscaler/cart", "SuccessfulRescale", "New size: 3", "Normal", count=5
        )
        self.assertEqual(
            [(title(cause), cause["reason"]) for cause in self.dump_answer()["causes"]],
            [
                ("Deployment/api", "WriteConflict"),
                ("HorizontalPodAutoscaler/cart", "WriteConflict"),
            ],
        )

    def test_generations_that_no_controller_observes_are_one_cause(self):
        s = self.story.app("api").app("cart")
        for name in "api", "cart":
            s.patch("ci", f"Deployment/{name}", spec={"replicas": 2})
        self.assertEqual(self.answer()["causes"], [])
        s.wait(180)
        cause = self.expect("Deployment/api", "ControllerNotResponding", None)
        self.assertEqual(list(map(title, cause["alike"])), ["Deployment/cart"])

    def test_two_writers_that_undo_each_other_until_they_stop(self):
        s = self.story.create("ci", "ConfigMap/settings", data={"size": "1"}).wait(60)
        for user, size in 3 * [("alice", "2"), ("argocd", "1")]:
            s.patch(user, "ConfigMap/settings", data={"size": size}).wait(20)
        cause = self.expect("ConfigMap/settings", "WriteConflict", "ConfigMap/settings by alice")
        self.assertIn('argocd sets it back to "1"', cause["message"])
        s.wait(600)
        self.expect_no_cause()


class Deletions(StoryCase):
    def delete_namespace(self, *conditions):
        s = self.story.create("bob", "Namespace/shop", spec={"finalizers": ["kubernetes"]}).wait(60)
        s.objects["Namespace/shop"]["metadata"]["deletionTimestamp"] = at(s.now)
        s.log.store(s.now, "delete", s.objects["Namespace/shop"], user="alice")
        return s.patch(
            SYSTEM,
            "Namespace/shop",
            status={"phase": "Terminating", "conditions": list(conditions)},
        )

    def test_a_finalizer_is_sound_so_the_deletion_of_the_namespace_is_blamed(self):
        self.story.create("ci", "ConfigMap/held", metadata={"finalizers": ["example.com/hold"]})
        s = self.delete_namespace(condition("NamespaceFinalizersRemaining", True, 60))
        s.patch(SYSTEM, "ConfigMap/held", metadata={"deletionTimestamp": at(s.now)}).wait(150)
        self.expect("ConfigMap/held", "Terminating", "Namespace/shop by alice")

    def test_an_api_that_is_down_holds_a_namespace(self):
        self.story.create(
            "bob",
            "APIService/v1.metrics.example.com",
            spec={"group": "metrics.example.com", "version": "v1"},
            status={"conditions": [condition("Available", False, 0, "MissingEndpoints")]},
        )
        self.delete_namespace(
            condition(
                "NamespaceDeletionDiscoveryFailure",
                True,
                60,
                "DiscoveryFailed",
                "unable to retrieve metrics.example.com/v1: stale",
            )
        ).wait(9)
        self.expect(
            "APIService/v1.metrics.example.com",
            "MissingEndpoints",
            "APIService/v1.metrics.example.com by bob",
            "Namespace/shop by alice",
        )

    def test_a_lost_volume(self):
        s = self.story.create("bob", "PersistentVolume/disk", status={"phase": "Bound"})
        s.create(
            "ci",
            "PersistentVolumeClaim/data",
            spec={"volumeName": "disk"},
            status={"phase": "Bound"},
        ).wait(900)
        s.delete("bob", "PersistentVolume/disk").patch(
            SYSTEM, "PersistentVolumeClaim/data", status={"phase": "Lost"}
        )
        self.expect("PersistentVolume/disk", "NotFound", "PersistentVolume/disk by bob")
        self.expect("PersistentVolume/disk", "NotFound", None, None, self.dump_answer())


class ControlPlanes(StoryCase):
    def test_a_missing_machine_template_is_a_cause_at_once(self):
        blocked = "Scaling up is blocked because:\n* DockerMachineTemplate does not exist"
        self.story.create(
            "ci",
            "KubeadmControlPlane/cp",
            spec={"replicas": 3},
            status={
                "observedGeneration": 1,
                "replicas": 0,
                "conditions": [condition("ScalingUp", True, 0, "ScalingUp", blocked)],
            },
        )
        self.expect("KubeadmControlPlane/cp", "ScalingUp", "KubeadmControlPlane/cp by ci")


class Answer(StoryCase):
    def test_an_outage_comes_before_an_older_stalled_rollout(self):
        s = self.story.app("api").app("cart")
        s.release("api", crashing(s.now)).wait(600).patch(
            KUBELET, "Pod/cart-1-a", status=crashing(s.now)
        )
        self.assertEqual(
            [(title(cause), cause["impact"]) for cause in self.answer()["causes"]],
            [("Pod/cart-1-a", "outage"), ("Pod/api-2-a", "stalled")],
        )

    def test_one_event_is_kept_for_each_reason_and_the_telling_one_is_the_message(self):
        s = self.story.app("api")
        s.release("api", waiting(s.now, "ContainerCreating")).event(
            "Pod/api-2-a", "Scheduled", "Assigned", "Normal"
        )
        for message in (
            "the path is no file",
            "the path is no folder",
            "Unable to mount: timed out waiting for the condition",
        ):
            s.wait(40).event("Pod/api-2-a", "FailedMount", message)
        (cause,) = self.answer()["causes"]
        self.assertTrue(cause["message"].endswith("the path is no folder"))
        self.assertEqual(
            [event.split(": ")[1] for event in cause["events"]],
            ["Assigned", "the path is no folder", "Unable to mount"],
        )

    def test_many_causes_start_with_a_count_that_shows_the_rare_one(self):
        for number in range(30):
            self.story.create(
                "ci", f"Pod/p{number}", metadata={"namespace": f"team-{number}"}, status=crashing(0)
            )
        self.story.wait(9).create("ci", "Pod/odd", status=waiting(9, "InvalidImageName"))
        lines = run("why", sources=[self.write("dump.json", self.story.dump())]).stdout.splitlines()
        self.assertEqual(
            [line.strip() for line in lines[2:5]],
            [
                "31 causes, by reason:",
                "30  CrashLoopBackOff: 1 in team-0, 1 in team-1, 1 in team-10, "
                "the rest in 27 namespaces",
                "1  InvalidImageName: Pod/shop/odd",
            ],
        )

    def test_next_quotes_the_names_from_the_capture(self):
        self.story.create(
            "ci",
            "Pod/a;reboot",
            metadata={"namespace": "$(id)"},
            status=waiting(0, "InvalidImageName"),
        )
        self.assertEqual(
            self.dump_answer()["causes"][0]["next"], "kubectl -n '$(id)' describe 'pod/a;reboot'"
        )

    def test_the_exit_code_is_1_only_for_a_cause_and_only_if_asked_for(self):
        well = self.write("well.log", self.story.app("api").audit_log())
        broken = self.write("broken.log", self.story.release("api", crashing(120)).audit_log())
        self.assertEqual(
            [
                run("why", *flags, sources=[source]).returncode
                for source in (well, broken)
                for flags in ([], ["--exit-code"])
            ],
            [0, 0, 0, 1],
        )

    def test_an_all_clear_says_that_input_was_skipped(self):
        records = self.story.app("api").audit_log().splitlines(keepends=True)
        records.insert(2, json.dumps(json.loads(records[0]))[:80] + "\n")
        first = run("why", sources=[self.write("audit.log", "".join(records))]).stdout.splitlines()[
            0
        ]
        self.assertTrue(
            first.endswith("nothing is wrong in 4 resources; some of the input was skipped."), first
        )

    def test_a_prune_keeps_the_deletion_that_is_blamed(self):
        s = (
            self.story.create("ci", "ConfigMap/settings")
            .app("api", MOUNT)
            .delete("bob", "ConfigMap/settings")
            .wait(30)
        )
        s.release("api", waiting(s.now, "ContainerCreating")).wait(400)
        journal = self.scratch / "journal"
        run("import", "--into", journal, sources=[self.write("audit.log", s.audit_log())])
        self.assertEqual(run("prune", "--before", at(s.now - 9), sources=[journal]).returncode, 0)
        self.expect(
            "ConfigMap/settings",
            "NotFound",
            "ConfigMap/settings by bob",
            "Deployment/api by ci",
            ask("why", sources=[journal]),
        )


main(needs_corpus=False)
