"""Other projects' captures, and what is known to be true of each."""

import json
import re

from tool import CORPUS, Case, ask, main, pick, run

ROOT = CORPUS / "public"


def upgrade(case):
    return [ROOT / f"oc-upgrade-status/{case}-{part}.yaml" for part in ("cv", "co", "mcp", "node")]


def resources(*sources, words=()):
    return ask("status", *words, sources=[ROOT / source for source in sources])["resources"]


def causes(*sources):
    return ask("why", sources=[ROOT / source for source in sources])["causes"]


def findings(*sources, words=()):
    return ask("audit", *words, sources=[ROOT / source for source in sources])["findings"]


def first_screen(*sources):
    return "\n".join(run("why", sources=sources).stdout.splitlines()[:12])


def changes(source, field, view="derived"):
    every = ask("timeline", sources=[ROOT / source])["transitions"]
    return [one for one in every if one["field"] == field and one["view"] == view]


class Upgrades(Case):
    def test_pools_and_nodes_of_another_cluster_are_left_out(self):
        foreign = {"not-upgrading", "4.15.0-ec2-early", "4.14.1-degraded"}
        cases = [path.name[: -len("-cv.yaml")] for path in ROOT.glob("oc-upgrade-status/*-cv.yaml")]
        self.assertEqual(len(cases), 9)
        for case in cases:
            with self.subTest(case):
                done = run("audit", sources=upgrade(case))
                self.assertEqual(done.stderr.count("different cluster"), 2 * (case in foreign))
                self.assertIn("0 contradictions, 0 unconfirmed, 0 notes", done.stdout)

    def test_an_update_that_is_moving_is_not_stuck(self):
        for case, waiting in {
            "not-upgrading": None,
            "4.15.0-ec2-early": "waiting on etcd, kube-apiserver",
            "4.14.1-workers-started-updating-multiple-pools": "kube-storage-version-migrator",
            "4.16.0-compact": "waiting on openshift-apiserver",
            "to-multi-arch": "waiting on machine-config",
        }.items():
            with self.subTest(case):
                answer = ask("why", sources=upgrade(case))
                self.assertEqual(answer["causes"], [])
                self.assertIn(waiting or "[]", json.dumps(answer["underWay"]))

    def test_a_paused_pool(self):
        found = causes(*upgrade("4.14.1-paused-worker-pool"))
        self.assertEqual(pick(found, "name", "reason"), [("worker", "Paused")])
        self.assertIn("3 Nodes will not update", found[0]["message"])

    def test_two_snapshots_are_one_history(self):
        both = upgrade("4.14.1-paused-worker-pool")
        both += upgrade("4.14.1-workers-started-updating-multiple-pools")
        self.assertEqual(sum("same uid" in warning for warning in self.imported(*both)["warnings"]), 2)
        for time, done in (("2024-02-07T16:35:00Z", 4), ("2024-02-07T16:45:07Z", 32)):
            version = ask("status", "cv", "--at", time, sources=both)["resources"][0]
            self.assertEqual(version["derived"]["counts"]["updatedOperators"], done)
        pools = ask("diff", "mcp/worker", "--since", "2024-02-07T16:35:00Z", sources=both)
        self.assertIn(("spec.paused", True, False),
                      pick(pools["differences"][0]["fields"], "field", "from", "to"))

    def test_a_master_that_only_messages_name(self):
        first = causes(*upgrade("4.14.1-degraded"))[0]
        self.assertEqual((first["name"], first["reason"], first["since"]),
                         ("ip-10-0-12-74.ec2.internal", "NotReady", "2023-11-03T16:28:43Z"))
        self.assertEqual([one["name"] for one in first["victims"]],
                         ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "version"])
        self.assertIn("No CNI configuration file", first_screen(*upgrade("4.14.1-degraded")))

    def test_a_dns_timeout_at_the_end_of_an_annotation(self):
        found = causes(*upgrade("ocpbugs-60768"))
        self.assertEqual(pick(found, "name", "mayBeVictim"),
                         [("ci-op-pw3ghqzh-bb5c4-pdhfc-master-1", False), ("authentication", True),
                          ("openshift-apiserver", True)])
        self.assertEqual([one["name"] for one in found[0]["path"][:3]],
                         ["version", "machine-config", "master"])
        self.assertRegex(first_screen(*upgrade("ocpbugs-60768")),
                         r"lookup quay.io on 168.63.129.16:53.*i/o timeout")

    def test_failed_drains_are_one_cause_and_no_budget_is_claimed(self):
        first = causes(*upgrade("4.16.0-ec2-control-plane-updated-pdb-prohibits-draining"))[0]
        self.assertEqual((len(first["alike"]), first["since"]), (6, "2024-02-27T15:43:35Z"))
        self.assertIn("failed to drain", first["message"])
        self.assertNotRegex(json.dumps([first["message"], first["remarks"]]), "(?i)pdb|budget")

    def test_an_insights_report_is_only_stale(self):
        (finding,) = findings("insights-archive")
        self.assertEqual(pick([finding, *finding["alsoWrong"]], "verdict", "field"),
                         4 * [("unconfirmed", "Failing")])
        answer = ask("why", sources=[ROOT / "insights-archive"])
        self.assertEqual(answer["causes"], [])
        self.assertEqual(pick(answer["underWay"], "name"), [("kube-apiserver",)])
        self.assertEqual(resources("insights-archive", words=["cv"])[0]["detail"]["target"], "4.17.0-rc.0")


class SupportBundle(Case):
    bundle = "sbctl/support-bundle"

    def test_an_edited_argument(self):
        (cause,) = causes(self.bundle)
        self.assertEqual((cause["reason"], cause["edit"]["by"], cause["edit"]["time"]),
                         ("CrashLoopBackOff", "kubectl-edit", "2022-04-11T23:10:53Z"))
        self.assertIn('"server" -> "server-junk"', first_screen(ROOT / self.bundle))
        self.assertEqual(findings(self.bundle, words=["--complete"]), [])

    def test_earlier_pods_survive_in_events(self):
        clues = ask("timeline", "rs/velero-6996dd565b", sources=[ROOT / self.bundle])["clues"]
        self.assertEqual([clue["time"][11:19] for clue in clues if "Created pod" in clue["what"]][-3:],
                         ["00:30:26", "00:36:06", "00:58:08"])
        self.assertIn("BackOff", run("timeline", "pod/velero-6996dd565b-mn9ns",
                                     sources=[ROOT / self.bundle]).stdout)

    def test_two_kinds_of_node_and_a_table(self):
        groups = [one["group"] for one in resources(self.bundle) if one["kind"] == "Node"]
        self.assertEqual(sorted(groups), 3 * [""] + 3 * ["longhorn.io"])
        self.assertEqual(resources("sbctl", words=["pods"]), resources(self.bundle, words=["pods"]))


class Pods(Case):
    def test_recorded_states(self):
        for file, health, reason in (
            ("pod/createSuccess", "Current", ""),
            ("pod/imagePullError", "Failed", "ImagePullBackOff"),
            ("pod/imagePullErrorResolved", "Current", ""),
            ("pod/containerTerminatedSuccess", "Failed", "CrashLoopBackOff"),
            ("pod/crashLoopBackoff", "Failed", "CrashLoopBackOff"),
            ("pod/unavailable", "InProgress", ""),
            ("job/succeeded", "Current", ""),
            ("job/backoffLimitExceeded", "Failed", "BackoffLimitExceeded"),
            ("job/backoffLimitResolved", "Current", ""),
        ):
            self.assertEqual(pick(resources(f"pulumi-recordings/{file}.json"), "health", "reason"),
                             [(health, reason)], file)

    def test_a_name_that_is_used_again(self):
        (ready,) = [one for one in changes("pulumi-recordings/pod/imagePullErrorResolved.json", "Ready")
                    if one["to"] == "True"]
        self.assertEqual((ready["uid"][:8], ready["time"][11:19]), ("bf876747", "19:59:34"))
        jobs = [f"pulumi-recordings/job/backoffLimit{end}.json" for end in ("Exceeded", "Resolved")]
        self.assertEqual(pick(resources(*jobs), "health"), [("Current",)])

    def test_a_conflict(self):
        pods = [ROOT / f"pulumi-recordings/pod/{name}.json" for name in ("createSuccess", "unavailable")]
        self.assertIn("conflict", self.imported(*pods)["warnings"][0])

    def test_each_failure_with_its_events(self):
        found = {one["reason"]: one for one in causes("troubleshoot-pods")}
        for reason, words in (("ErrImagePull", "noimage.com/no-such-image"),
                              ("Unschedulable", "nvidia.com/gpu"), ("OOMKilled", "137"),
                              ("CrashLoopBackOff", "Container nginx")):
            self.assertIn(words, found[reason]["message"])
        for reason in ("ErrImagePull", "Unschedulable"):
            self.assertIn("/events/", found[reason]["evidence"][1]["file"])
        self.assertEqual(self.imported(ROOT / "troubleshoot-pods/events")["kept"], 17)

    def test_six_dumps_of_a_deployment(self):
        dumps = sorted(ROOT.glob("kubectl-status/*.yaml"))
        self.assertEqual(len(dumps), 6)
        for dump in dumps:
            verdict = dump.with_suffix(".out").read_text().splitlines()[2].split()[0].rstrip(":")
            self.assertEqual(resources(dump)[0]["health"], verdict, dump)
        health = changes("kubectl-status", "health")
        self.assertEqual([(one["to"], one["time"][11:19]) for one in health[1:2]], [("Current", "01:24:49")])
        self.assertEqual(health[-1]["to"], "InProgress")


class AuditRecordsAndWatches(Case):
    def test_the_patches_of_a_real_kubelet(self):
        files = [f"khi-audit/container_recorder_test_1_{n}.yaml" for n in (1, 2, 3)]
        (pod,) = resources(*files[:2])
        self.assertEqual((pod["state"], pod["reason"]), (["Pending", "NotReady"], "ContainerCreating"))
        (pod,) = resources(*files)
        self.assertEqual((pod["state"], pod["notes"]), (["Running", "NotReady"], []))
        (ready,) = pod["derived"]["conditions"]
        self.assertEqual((ready["status"], ready["message"]),
                         ("False", "containers with unready status: [late-startup]"))

    def test_a_record_as_yaml(self):
        (record,) = ask("timeline", "lease", "--events",
                        sources=[ROOT / "khi-audit/test-log.yaml"])["records"]
        self.assertEqual((record["time"], record["by"]),
                         ("2025-04-01T13:33:59.457732Z", "system:kube-scheduler"))

    def test_a_delete_of_another_uid(self):
        self.assertEqual([one["uid"][:8] for one in resources("antrea-audit")], ["63cc6292"])

    def test_writes_that_change_nothing_or_show_nothing(self):
        for case, kept, skipped in (
            ("configmap/conflict-update", 0, "a write that failed"),
            ("configmap/dry-run-create", 0, "a dry run"),
            ("configmap/watch-bookmark", 0, "a bookmark"),
            ("configmap/watch-resync", 0, "a watch's error"),
            ("configmap/generate-name-create", 1, "a duplicate"),
            ("flunder/aggregated-api-write", 1, "a change whose content was not logged"),
        ):
            tally = self.imported(ROOT / "gitops-reverser" / case)
            self.assertEqual((tally["kept"], tally["skipped"]), (kept, {skipped: 1}), case)

    def test_a_scale_of_an_object_that_nothing_shows(self):
        source = ROOT / "gitops-reverser/audit-events/deployment-scale-subresource.json"
        tally = self.imported(source)
        self.assertEqual((tally["kept"], ask("status", sources=[source])["resources"]), (1, []))

    def test_a_write_that_keeps_the_version_is_a_duplicate(self):
        for file in ("configmap/no-op-apply/audit.patch.yaml",
                     "audit-events/k3s-addon-unchanged-rv-update-eventlist.yaml"):
            text = (ROOT / "gitops-reverser" / file).read_text()
            again = self.write("again.yaml", re.sub(r"auditID: \S+", "auditID: other", text))
            self.assertEqual(self.imported(ROOT / "gitops-reverser" / file, again)["kept"], 1)

    def test_deletions(self):
        folder = "gitops-reverser/configmap/"
        self.assertEqual(pick(resources(folder + "finalizer-delete/audit.delete.yaml"), "health"),
                         [("Terminating",)])
        self.assertEqual(resources(folder + "finalizer-delete"), [])
        before = "".join(path.read_text().replace("DELETED", "ADDED") + "---\n"
                         for path in sorted(ROOT.glob(folder + "deletecollection/watch.*")))
        self.assertEqual(len(resources(self.write("before.yaml", before))), 3)
        self.assertEqual(resources(self.scratch, folder + "deletecollection/audit.deletecollection.yaml"), [])

    def test_a_relist_and_a_scale(self):
        self.assertEqual(pick(resources("gitops-reverser/configmap/watch-replay-collapse"), "name"),
                         [("cm-collapse",)])
        source = "gitops-reverser/deployment/scale-patch"
        self.assertEqual([one["to"] for one in changes(source, "observedGeneration", "reported")], [1, 2])
        self.assertEqual(pick(resources(source), "generation", "desired"), [(2, 2)])

    def test_old_streams_and_lists(self):
        self.assertEqual([one["to"] for one in changes("kubeclient/watch_stream.json", "state")][-1], None)
        self.assertEqual(self.imported(ROOT / "kubeclient/watch_stream.json")["kept"], 3)
        self.assertEqual(pick(resources("kubeclient/node_notice.json", "kubeclient/pod_list.json"), "kind"),
                         [("Node",), ("Pod",)])


class Crossplane(Case):
    def test_a_report_that_is_older_than_the_fact(self):
        (finding,) = findings("crossplane-giantswarm")
        self.assertEqual((finding["verdict"], finding["since"]), ("note", "2023-09-30T10:20:09Z"))
        self.assertIn("lacks 6", ask("why", sources=[ROOT / "crossplane-giantswarm"])["limits"][0])

    def test_a_trace(self):
        found = causes("crossplane-trace")
        self.assertEqual([step["kind"] for step in found[0]["path"]],
                         ["ObjectStorage", "XObjectStorage", "Bucket", "User"])
        self.assertEqual({one["reason"] for one in found}, {"CantSync", "SomethingWrongHappened"})
        self.assertIn("two different objects", self.imported(ROOT / "crossplane-trace")["warnings"][0])


class ClusterApi(Case):
    def test_dumps_with_no_children(self):
        for file, count in (("clusters_one", 1), ("machines_with_node_ref", 2), ("kubeadmcps", 2),
                            ("machine_deployments", 2), ("no_machines", 0)):
            source = f"capi-eks-anywhere/kubectl_{file}.json"
            self.assertEqual(pick(resources(source), "health"), count * [("Current",)], file)
            self.assertEqual(findings(source) + causes(source), [], file)

    def test_a_surplus_is_legal_and_more_available_than_ready_is_not(self):
        source = "capi-eks-anywhere/kubectl_machine_deployments_unavailable.json"
        counts = {one["name"]: one["reported"]["counts"] for one in resources(source)}
        self.assertEqual((counts["test0-md-0"]["replicas"], counts["test1-md-0"]["readyReplicas"],
                          counts["test1-md-0"]["availableReplicas"]), (2, 0, 1))
        self.assertEqual(pick(findings(source), "name", "field", "verdict"),
                         [("test1-md-0", "availableReplicas", "contradiction")])


class ArgoCd(Case):
    def test_its_verdicts(self):
        ours = {"Healthy": {"Current"}, "Progressing": {"InProgress", "Terminating"}, "Degraded": {"Failed"}}
        cases = [(ROOT / f"argocd-health/core/{name}.yaml", verdict) for verdict, names in {
            "Degraded": ("deployment-degraded", "pod-crashloop", "pod-imagepullbackoff"),
            "Progressing": ("deployment-progressing", "pod-pending", "pod-deletion"),
            "Suspended": ("deployment-suspended",),
            "Healthy": ("pod-running-restart-always", "pod-succeeded"),
        }.items() for name in names]
        for test in ROOT.glob("argocd-health/**/health_test.yaml"):
            for verdict, path in re.findall(r"status: (\w+).*?inputPath: (\S+)", test.read_text(), re.S):
                if (test.parent / path).exists():
                    cases.append((test.parent / path, verdict))
        self.assertGreaterEqual(len(cases), 35)
        for path, verdict in cases:
            with self.subTest(path):
                if verdict == "Suspended":
                    self.assertRegex(run("status", sources=[path]).stdout, "[Pp]aused")
                    continue
                self.assertIn(resources(path)[0]["health"], ours[verdict])
                if verdict != "Progressing":
                    self.assertEqual(len(causes(path)), verdict == "Degraded")

    def test_more_ready_than_there_are(self):
        found = findings("argocd-health/cluster.x-k8s.io/MachineDeployment/testdata/progressing_ScalingDown.yaml")
        self.assertIn(("contradiction", "readyReplicas", 6, 5),
                      pick(found, "verdict", "field", "reported", "derived"))


main(needs_corpus=True)
