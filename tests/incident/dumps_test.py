"""What several dumps say about order and absence. All the captures here are made up."""

import json

from tool import Case, ask, main, pick, run


def at(clock):
    return f"2026-03-01T{clock}:00Z"


def pod(name, version, created="10:00", *, changed=None, crashing=False, owner=None, **metadata):
    made = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": "shop",
            "uid": name,
            "resourceVersion": str(version),
            "creationTimestamp": at(created),
            **metadata,
        },
        "spec": {"nodeName": "n1", "containers": [{"name": "app", "image": "web:v1"}]},
        "status": {
            "phase": "Running",
            "conditions": [
                {
                    "type": "Ready",
                    "status": str(not crashing),
                    "lastTransitionTime": at(changed or created),
                }
            ],
        },
    }
    if crashing:
        made["status"]["containerStatuses"] = [
            {"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
        ]
    if owner:
        made["metadata"]["ownerReferences"] = [
            {
                "apiVersion": "apps/v1",
                "kind": "ReplicaSet",
                "name": owner,
                "uid": owner,
                "controller": True,
            }
        ]
    return made


def replica_set(version, replicas):
    return {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "spec": {"replicas": replicas},
        "metadata": {
            "name": "web",
            "namespace": "shop",
            "uid": "web",
            "resourceVersion": str(version),
        },
        "status": {"replicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas},
    }


def listed(*items, **metadata):
    return (
        json.dumps(
            {"apiVersion": "v1", "items": items, "kind": "List", "metadata": metadata}, indent=1
        )
        + "\n"
    )


def logged(clock, one, verb="update"):
    return (
        json.dumps(
            {
                "auditID": clock,
                "stage": "ResponseComplete",
                "verb": verb,
                "stageTimestamp": at(clock),
                "objectRef": {
                    "resource": "pods",
                    "namespace": "shop",
                    "name": one["metadata"]["name"],
                },
                "responseStatus": {"code": 200},
                "responseObject": one,
            }
        )
        + "\n"
    )


def pods(sources, *flags):
    """The names of the Pods. A Pod that may be out of date has a question mark."""
    return [
        one["name"] + "?" * any("out of date" in note for note in one["notes"])
        for one in ask("status", *flags, sources=sources)["resources"]
        if one["kind"] == "Pod"
    ]


def blamed(sources, *flags):
    causes = ask("why", *flags, sources=sources)["causes"]
    return sorted(one["name"] for cause in causes for one in [cause, *cause["alike"]])


STEADY = pod("steady", 10, "09:00", changed="10:30")
OLD = pod("old", 11, crashing=True, changed="11:00")


class DumpCase(Case):
    def files(self, *contents):
        return [self.write(f"{index}.json", content) for index, content in enumerate(contents)]

    def journal_of(self, *contents, name="journal"):
        for file in self.files(*contents):
            ask("import", "--into", self.scratch / name, sources=[file])
        return [self.scratch / name]

    def routes(self, *contents):
        yield "files", self.files(*contents)
        yield "appended", [self.write("all.json", "".join(contents))]
        yield "imported", self.journal_of(*contents, name=f"journal-{hash(contents)}")

    def expect(self, contents, expected):
        for route, sources in self.routes(*contents):
            with self.subTest(route):
                self.assertEqual(pods(sources), expected)


class Absence(DumpCase):
    def test_status_why_diff_and_get_agree_on_what_is_gone(self):
        for route, sources in self.routes(listed(STEADY, OLD), listed(STEADY)):
            with self.subTest(route):
                self.assertEqual(pods(sources), ["steady"])
                self.assertEqual(blamed(sources), [])
                self.assertEqual(blamed(sources, "--at", at("11:00")), ["old"])
                self.assertEqual(
                    pick(ask("diff", sources=sources)["differences"], "name", "change"),
                    [("old", "missing")],
                )
                self.assertEqual(run("get", "pod/old", sources=sources).returncode, 2)

    def test_unchanged_objects_stay(self):
        crashing = [pod(f"web-{index}", 20 + index, crashing=True) for index in range(50)]
        dumps = listed(*crashing, pod("a", 1)), listed(*crashing, pod("a", 99, changed="12:00"))
        for route, sources in self.routes(*dumps):
            with self.subTest(route):
                self.assertEqual(len(blamed(sources)), 50)
                self.assertNotIn("?", "".join(pods(sources)))

    def test_captured_at_dates_the_last_dump(self):
        files = self.files(listed(STEADY, OLD), listed(STEADY))
        flags = "--captured-at", at("15:00")
        answer = ask("status", *flags, sources=files)
        self.assertEqual((answer["at"], answer["estimated"]), (at("15:00"), False))
        self.assertEqual(pods(files, *flags), ["steady"])
        self.assertEqual(pods(files, *flags, "--at", at("14:00")), ["old", "steady"])

    def test_an_unchanged_dump_moves_the_end_to_its_time(self):
        journal = self.journal_of(listed(STEADY, OLD))
        for _ in range(2):
            answer = ask(
                "import",
                "--into",
                *journal,
                "--captured-at",
                at("15:00"),
                sources=[self.scratch / "0.json"],
            )
            self.assertEqual(answer["kept"], 0)
            self.assertEqual(ask("status", sources=journal)["at"], at("15:00"))

    def test_importing_the_dumps_again_changes_nothing(self):
        journal = self.journal_of(listed(STEADY, OLD), listed(STEADY))
        head = ask("status", sources=journal)["sequence"]
        for names in ["0.json"], ["1.json"], ["0.json", "1.json"]:
            answer = ask(
                "import", "--into", *journal, sources=[self.scratch / name for name in names]
            )
            self.assertEqual(answer["sequence"], head)

    def test_a_pod_that_comes_and_goes_between_equal_dumps(self):
        brief = pod("brief", 30, "12:00")
        for route, sources in list(
            self.routes(listed(STEADY), listed(STEADY, brief), listed(STEADY))
        )[1:]:
            with self.subTest(route):
                self.assertEqual(pods(sources), ["steady"])

    def test_a_single_object_proves_nothing(self):
        later = json.dumps(pod("steady", 20, "09:00", changed="12:00")) + "\n"
        self.expect([listed(STEADY, OLD), later], ["old", "steady"])

    def test_a_list_whose_items_share_a_label_may_be_a_selection(self):
        web, database = pod("web", 10, labels={"app": "web"}), pod("db", 11, labels={"app": "db"})
        later = pod("web", 20, changed="12:00", labels={"app": "web"})
        self.expect([listed(web, database), listed(later)], ["db?", "web"])
        answer = ask("diff", sources=self.files(listed(web, database), listed(later)))
        self.assertEqual(pick(answer["differences"], "name", "change"), [("web", "changed")])
        self.assertIn("Pod/shop/db may be gone", answer["warnings"][0])

    def test_a_later_full_list_ends_the_doubt(self):
        web, database = pod("web", 10, labels={"app": "web"}), pod("db", 11, labels={"app": "db"})
        second, third = (
            pod("web", version, changed="12:00", labels={"app": "web"}) for version in (20, 21)
        )
        self.expect([listed(web, database), listed(second), listed(third, database)], ["db", "web"])
        self.expect(
            [listed(web, database), listed(second), listed(third, STEADY)], ["steady", "web"]
        )

    def test_an_object_that_comes_back_was_never_gone(self):
        second, third = (pod("steady", version, "09:00", changed="12:00") for version in (20, 21))
        self.expect([listed(STEADY, OLD), listed(second), listed(third, OLD)], ["old", "steady"])

    def test_a_rollout_replaces_all_the_pods_of_a_deployment(self):
        def of_revision(revision, *rest):
            return pod(
                f"web-{revision}-x",
                *rest,
                owner=f"web-{revision}",
                labels={"app": "web", "pod-template-hash": revision},
            )

        self.expect(
            [listed(of_revision("aa", 10)), listed(of_revision("bb", 20, "12:00"))], ["web-bb-x"]
        )

    def test_a_list_that_shares_nothing_proves_nothing(self):
        for route, sources in self.routes(listed(OLD), listed(pod("other", 20, "12:00"))):
            with self.subTest(route):
                self.assertEqual(blamed(sources), ["old"])

    def test_lists_for_each_node_are_parts_of_one_dump(self):
        first, second = (
            pod(name, version, changed="11:00", owner="web")
            for name, version in (("a", 1), ("b", 2))
        )
        self.expect([listed(first), listed(second)], ["a", "b"])

    def test_a_cut_list_or_a_page_of_a_list_proves_nothing(self):
        later = pod("steady", 20, "09:00", changed="12:00")
        whole = listed(later, OLD)
        for partial in whole[: whole.index('"name": "old"')], listed(later, **{"continue": "next"}):
            self.assertEqual(pods(self.files(listed(STEADY, OLD), partial)), ["old?", "steady"])
        pages = listed(later, **{"continue": "next"}) + listed(pod("third", 12))
        self.assertEqual(
            pods(self.files(listed(STEADY, OLD, pod("third", 12)), pages)), ["steady", "third"]
        )

    def test_only_a_list_of_all_namespaces_shows_that_one_is_empty(self):
        elsewhere, third = pod("x", 5, namespace="other"), pod("y", 6, namespace="third")
        later = pod("steady", 20, "09:00", changed="12:00")
        self.expect([listed(STEADY, elsewhere, third), listed(later, third)], ["steady", "y"])
        self.expect([listed(STEADY, elsewhere, third), listed(later)], ["x", "steady", "y"])

    def test_a_list_with_no_pods_needs_the_word_of_their_owner(self):
        before = listed(replica_set(10, 1), pod("a", 11, owner="web"))
        self.expect([before, listed(replica_set(20, 0))], [])
        self.expect([before, listed(replica_set(20, 1))], ["a?"])
        self.expect([before, listed(replica_set(10, 1))], ["a"])

    def test_a_name_is_free_between_its_two_objects(self):
        second, third = (
            pod("steady", version, "09:00", changed=clock)
            for version, clock in ((20, "12:00"), (21, "13:00"))
        )
        again = pod("old", 30, "13:00", uid="again")
        for route, sources in self.routes(
            listed(STEADY, OLD), listed(second), listed(third, again)
        ):
            with self.subTest(route):
                self.assertEqual(pods(sources, "--at", at("12:30")), ["steady"])
                self.assertEqual(pods(sources), ["old", "steady"])

    def test_a_dump_after_a_log_shows_what_is_gone_and_a_dump_before_it_does_not(self):
        log = logged("10:30", STEADY) + logged("11:00", OLD)
        self.assertEqual(
            pods(self.files(log, listed(STEADY, pod("new", 20, "12:00")))), ["new", "steady"]
        )
        self.assertEqual(pods(self.files(log, listed(STEADY))), ["old", "steady"])

    def test_names_that_contradict_the_content_leave_a_doubt(self):
        self.assertEqual(pods(self.files(listed(STEADY), listed(STEADY, OLD))), ["old?", "steady"])

    def test_numbered_names_order_dumps_in_which_the_newest_pod_was_deleted(self):
        newest = pod("newest", 30, "12:00", crashing=True)
        files = [
            self.write("d9.json", listed(STEADY, newest)),
            self.write("d10.json", listed(STEADY)),
        ]
        self.assertEqual(pods(files, "--captured-at", at("14:00")), ["steady"])

    def test_other_names_do_not_matter(self):
        files = [
            self.write("before.json", listed(STEADY, OLD)),
            self.write("after.json", listed(STEADY)),
        ]
        self.assertEqual(pods(files), ["steady"])

    def test_objects_that_were_fetched_one_by_one_prove_nothing(self):
        def lines(*items):
            return "".join(json.dumps(item) + "\n" for item in items)

        later = lines(pod("steady", 20, "09:00", changed="12:00"), pod("third", 12))
        self.assertEqual(blamed(self.files(listed(STEADY, OLD), later)), ["old"])
        self.assertEqual(blamed(self.files(lines(STEADY, OLD), later)), [])

    def test_a_later_bundle_shows_which_nodes_are_gone(self):
        for bundle, clock, names in ("first", "10:00", "abc"), ("second", "12:00", "ab"):
            for name in names:
                self.write(
                    f"{bundle}/cluster-scoped-resources/core/nodes/{name}.yaml",
                    {
                        "apiVersion": "v1",
                        "kind": "Node",
                        "metadata": {"name": name, "uid": name, "resourceVersion": clock[:2]},
                        "status": {
                            "conditions": [
                                {"type": "Ready", "status": "True", "lastHeartbeatTime": at(clock)}
                            ]
                        },
                    },
                )
        self.assertEqual(
            pick(ask("status", sources=[self.scratch])["resources"], "name"), [("a",), ("b",)]
        )


class Manifests(DumpCase):
    def test_a_manifest_neither_replaces_nor_adds_an_object(self):
        for metadata in (
            {"name": "web", "namespace": "shop"},
            {"name": "web"},
            {"name": "web", "namespace": "shop", "creationTimestamp": at("13:00")},
        ):
            manifest = json.dumps(
                {
                    "apiVersion": "apps/v1",
                    "kind": "ReplicaSet",
                    "metadata": metadata,
                    "spec": {"replicas": 5},
                    "status": {"replicas": 0},
                }
            )
            for route, sources in self.routes(listed(replica_set(10, 2)), manifest):
                with self.subTest(route=route, metadata=metadata):
                    self.assertEqual(
                        pick(ask("status", sources=sources)["resources"], "desired"), [(2,)]
                    )

    def test_a_manifest_with_only_a_uid_or_a_version_does_not_replace_the_object(self):
        for kept in {"uid": "web"}, {"resourceVersion": "99"}:
            manifest = json.dumps(
                {
                    "apiVersion": "apps/v1",
                    "kind": "ReplicaSet",
                    "spec": {"replicas": 5},
                    "metadata": {"name": "web", "namespace": "shop", **kept},
                }
            )
            files = self.files(listed(replica_set(10, 2)), manifest)
            self.assertEqual(pick(ask("status", sources=files)["resources"], "desired"), [(2,)])

    def test_an_edited_copy_does_not_replace_the_listed_object(self):
        for replicas in range(3, 9):
            files = self.files(
                json.dumps({**replica_set(10, 2), "spec": {"replicas": replicas}}),
                listed(replica_set(10, 2)),
            )
            self.assertEqual(pick(ask("status", sources=files)["resources"], "desired"), [(2,)])


class Times(DumpCase):
    def test_the_files_of_each_dump_share_its_time(self):
        node = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": "n1",
                "uid": "n1",
                "resourceVersion": "1",
                "creationTimestamp": at("08:00"),
            },
        }
        first = listed(node), listed(replica_set(10, 1)), listed(pod("a", 11, owner="web"))
        second = (
            listed(node),
            listed(replica_set(20, 1)),
            listed(pod("b", 21, "12:00", owner="web")),
        )
        answer = ask("diff", sources=self.files(*first, *second))
        self.assertEqual((answer["since"], answer["until"]), (at("10:00"), at("12:00")))
        self.assertEqual(
            pick(answer["differences"], "name", "change"), [("a", "missing"), ("b", "first seen")]
        )

    def test_a_time_in_the_future_does_not_date_a_dump(self):
        for field in "condition", "creation", "both":
            skewed = pod("skewed", 12)
            if field != "creation":
                skewed["status"]["conditions"][0]["lastTransitionTime"] = "2150-01-01T00:00:00Z"
            if field != "condition":
                skewed["metadata"]["creationTimestamp"] = "2150-01-01T00:00:00Z"
            files = self.files(listed(STEADY, OLD, skewed), listed(STEADY, pod("new", 20, "12:00")))
            answer = ask("status", sources=files[:1])
            self.assertEqual(answer["at"], at("11:00"))
            self.assertIn("Pod/shop/skewed holds the time 2150", answer["warnings"][0])
            self.assertEqual(pods(files), ["new", "steady"])

    def test_a_time_far_ahead_of_later_writes_does_not_date_a_dump(self):
        others = [pod(f"web-{index}", 100 + index) for index in range(5)]
        for version, expected in (12, at("10:00")), (200, "2026-09-01T00:00:00Z"):
            ahead = pod("ahead", version)
            ahead["status"]["conditions"][0]["lastTransitionTime"] = "2026-09-01T00:00:00Z"
            self.assertEqual(
                ask("status", sources=self.files(listed(ahead, *others)))["at"], expected
            )

    def test_a_logged_time_in_the_future_is_not_a_restore(self):
        log = (
            logged("10:00", pod("web", 900))
            + logged("10:01", pod("web", 910)).replace(at("10:01"), "2150-01-01T00:00:00Z")
            + logged("10:05", pod("web", 950, crashing=True))
        )
        self.assertEqual(blamed(self.files(log)), ["web"])
        self.assertEqual(ask("status", sources=self.files(log))["at"], at("10:05"))

    def test_a_capture_that_is_wholly_in_the_future_is_believed(self):
        files = self.files(listed(STEADY, OLD).replace("2026-", "2150-"))
        self.assertEqual(ask("status", sources=files)["at"], "2150-03-01T11:00:00Z")

    def test_a_log_follows_its_times_when_versions_go_back(self):
        before = logged("10:00", pod("web", 900)) + logged("10:05", pod("web", 950))
        for version in 920, 900:
            after = logged("12:00", pod("web", version, crashing=True))
            for route, sources in self.routes(before, after):
                with self.subTest(route=route, version=version):
                    self.assertEqual(blamed(sources), ["web"])
                    self.assertEqual(blamed(sources, "--at", at("11:00")), [])

    def test_a_restore_brings_back_a_deleted_object(self):
        log = logged("10:00", pod("web", 900)) + logged("10:05", pod("web", 950), "delete")
        files = self.files(log + logged("12:00", pod("web", 920)))
        self.assertEqual((pods(files, "--at", at("11:00")), pods(files)), ([], ["web"]))

    def test_dated_dumps_follow_their_times_when_versions_go_back(self):
        dumps = [
            listed(pod("web", 900, crashing=True), STEADY),
            listed(pod("web", 950), STEADY, OLD),
            listed(pod("web", 900, crashing=True), STEADY),
        ]
        journal = self.scratch / "journal"
        for clock, file in zip(("12:00", "13:00", "14:00"), self.files(*dumps)):
            ask("import", "--into", journal, "--captured-at", at(clock), sources=[file])
        for sources in [journal], [journal, self.write("empty.json", listed())]:
            self.assertEqual(blamed(sources, "--at", at("13:30")), ["old"])
            self.assertEqual(blamed(sources), ["web"])

    def test_timestamps_show_a_restore_between_dumps(self):
        dumps = (
            listed(pod("web", 950, changed="10:05")),
            listed(pod("web", 920, changed="12:00", crashing=True)),
        )
        for route, sources in self.routes(*dumps):
            with self.subTest(route):
                self.assertEqual(blamed(sources), ["web"])

        self.assertEqual(
            blamed([self.write("before.json", dumps[0]), self.write("after.json", dumps[1])]),
            ["web"],
        )
        self.assertEqual(
            blamed(self.files(logged("10:05", pod("web", 950, changed="10:05")), dumps[1])), ["web"]
        )

    def test_a_removed_condition_is_not_a_restore(self):
        failing = replica_set(10, 3)
        failing["status"]["conditions"] = [
            {"type": "ReplicaFailure", "status": "True", "lastTransitionTime": at("12:00")}
        ]
        mended = replica_set(20, 1)
        for one in failing, mended:
            one["metadata"]["creationTimestamp"] = at("10:00")
        files = [
            self.write("before.json", listed(failing)),
            self.write("after.json", listed(mended)),
        ]
        self.assertEqual(pick(ask("status", sources=files)["resources"], "desired"), [(1,)])

    def test_an_older_dump_is_refused(self):
        journal = self.journal_of(listed(pod("steady", 20, "09:00", changed="10:30")))
        refused = run(
            "import", "--into", *journal, sources=[self.write("older.json", listed(STEADY, OLD))]
        )
        self.assertEqual(refused.returncode, 2)
        self.assertIn("is older than the end", refused.stderr)


if __name__ == "__main__":
    main(needs_corpus=False)
