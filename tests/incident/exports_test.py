"""Audit logs as log services export them. Every capture here is made up."""

import gzip
import json

from log_exports import (
    AUDIT,
    FORMS,
    LABELLED,
    OTHERS,
    TIME,
    aks_rows,
    audit,
    aws_text,
    compact,
    elastic_search,
    filter_log_events,
    firehose,
    get_log_events,
    lines,
    pretty,
    query_results,
    record,
    table,
)
from objects import pod
from tool import Case, ask, main, run

OTHER_LINE = "a line of another log"


class Exports(Case):
    def names(self, *sources):
        answer = ask("status", sources=sources)
        return "".join(one["name"] for one in answer["resources"]), answer["warnings"]

    def read(self, content):
        return self.names(self.write("export", content))


class Forms(Exports):
    def test_each_form_gives_the_answer_of_the_plain_log_and_cites_the_record(self):
        def causes(text):
            answer = ask("why", sources=[self.write("export", text)])
            self.assertEqual((answer["warnings"], answer["examined"]), ([], 2))
            (cause,) = answer["causes"]
            cited = [one["line"] for one in cause.pop("evidence")]
            return (answer["at"], cause), cited

        plain, _ = causes(lines(text for _, text in audit("a", "b")))
        log = [*OTHERS[:2], *audit("a", "b"), OTHERS[2]]
        # In these forms, a record is an indented object that starts this far before its id.
        ahead = {"insights.json": 4, "tail-json": 4, "AKSAudit": 2}
        for name, form in FORMS.items():
            with self.subTest(name):
                text = form(log)
                found, cited = causes(text)
                self.assertEqual(found, plain)
                line = text[: text.index("id-a")].count("\n") + 1
                self.assertEqual(cited[0], line - ahead.get(name, 0))

    def test_lines_of_other_streams_are_counted(self):
        trace = (
            "kube-apiserver-01234567",
            "I0101 10:00:00.000000 1 a.go:1] Trace:\nstep: 1\n\tend",
        )
        for name in ("filter-log-events", "aws.txt", "tail-json", "insights.csv", "aks-storage"):
            with self.subTest(name):
                summary = self.imported(
                    self.write(name, FORMS[name]([*OTHERS, trace, *audit("a")]))
                )
                self.assertEqual((summary["kept"], summary["skipped"]), (1, {OTHER_LINE: 4}))

    def test_a_record_may_follow_many_lines_of_other_streams(self):
        self.assertEqual(self.read(FORMS["tail-short"]([OTHERS[1]] * 1000 + audit("a"))), ("a", []))

    def test_an_export_to_s3(self):
        self.write("s3/aws-logs-write-test", "Permission Check Successful")
        for stream, text in [*OTHERS, *audit("a")]:
            self.write(f"s3/task/{stream}/000000.gz", gzip.compress(f"{TIME} {text}\n".encode()))
        self.assertEqual(self.names(self.scratch / "s3"), ("a", []))

    def test_firehose_with_a_control_message_and_compressed_twice(self):
        text = "CWL CONTROL MESSAGE: Checking health of destination Firehose."
        control = {"messageType": "CONTROL_MESSAGE", "logGroup": "", "logStream": ""}
        control["logEvents"] = [{"id": "", "timestamp": 1, "message": text}]
        packed = gzip.compress(compact(control).encode())
        self.write("s3/1", packed)
        self.write(
            "s3/2", gzip.compress(packed + gzip.compress(firehose(audit("a", "b")).encode()))
        )
        self.assertEqual(self.names(self.scratch / "s3"), ("ab", []))

    def test_node_logs_report_a_node_that_did_not_answer(self):
        first, second = (f"master-0.example {text}" for _, text in audit("a", "b"))
        names, (warning,) = self.read(lines([first, "error: master-1 did not answer", second]))
        self.assertEqual(names, "ab")
        self.assertIn("export:2: skipped", warning)

    def test_a_dump_may_be_appended(self):
        for name in ("tail", "tail-json", "filter-log-events"):
            text = FORMS[name](audit("a") + OTHERS[:1]) + pretty(pod("b")) + FORMS[name](audit("c"))
            self.assertEqual(self.read(text), ("abc", []))

    def test_an_export_without_audit_records(self):
        empty = self.write("empty.json", filter_log_events(OTHERS))
        done = run("status", sources=[empty])
        self.assertEqual(done.returncode, 2)
        self.assertIn(
            "empty.json: not a capture: it is a log that has no audit record", done.stderr
        )
        self.assertEqual(
            self.names(empty, self.write("full", filter_log_events(audit("a"))))[0], "a"
        )

    def test_a_record_in_an_unknown_field_is_a_loss(self):
        names, (warning,) = self.read(lines([record("a"), {"timestamp": 1, "body": record("b")}]))
        self.assertEqual(names, "a")
        self.assertIn("export:2: skipped: its audit record", warning)

    def test_a_record_may_follow_other_json_in_its_line(self):
        self.assertEqual(self.read(f'{TIME} {{"pod":"p"}} {audit("a")[0][1]}\n'), ("a", []))
        self.assertEqual(self.read(compact([text for _, text in OTHERS + audit("a")])), ("a", []))

    def test_csv_with_unknown_columns_is_refused_with_the_cause(self):
        done = run("status", sources=[self.write("export", table([{"text": audit("a")[0][1]}]))])
        self.assertIn("it is CSV, but has no header with one of the columns", done.stderr)

    def test_the_times_in_the_csv_of_the_azure_portal(self):
        def export(time):
            (row,) = aks_rows(audit("a"))
            del row["StageReceivedTime"]
            return self.write("export", table([row | {"StageReceivedTime [UTC]": time}]))

        for time, expected in (
            ("2:05:09.782 PM", "14:05:09.782"),
            ("12:00:01\u202fAM", "00:00:01"),
        ):
            answer = ask("status", sources=[export(f"1/2/2026, {time}")])
            self.assertEqual(answer["at"], f"2026-01-02T{expected}Z")
        done = run("status", sources=[export("01/02/2026, 14:05:09")])
        self.assertEqual(done.returncode, 2)
        self.assertIn("neither in RFC 3339 nor in US English", done.stderr)

    def test_generations_that_an_exporter_wrote_as_text(self):
        for observed, health in (("2", "Current"), ("1", "InProgress"), ("5768965847", "Current")):
            widget = {"kind": "Widget", "metadata": {"name": "w", "generation": "2"}}
            status = {"observedGeneration": observed, "phase": "Running"}
            source = self.write("export", widget | {"status": status})
            self.assertEqual(ask("status", sources=[source])["resources"][0]["health"], health)

    def test_an_object_with_results_is_no_export(self):
        report = {"kind": "PolicyReport", "metadata": {"name": "r"}, "results": [{"message": "ok"}]}
        self.assertEqual(self.read(report), ("r", []))


class Clusters(Exports):
    def test_two_clusters_in_one_export_are_told_apart(self):
        for name, form in LABELLED.items():
            with self.subTest(name):
                source = self.write("export", form(audit("a"), "blue") + form(audit("b"), "green"))
                chosen = ask("status", "--cluster", "green", sources=[source])["resources"]
                self.assertEqual([one["name"] for one in chosen], ["b"])

    def test_two_accounts_may_have_clusters_of_one_name(self):
        text = firehose(audit("a"), owner="1") + firehose(audit("b"), owner="2")
        refusal = run("status", sources=[self.write("export", text)]).stderr
        self.assertIn("EKS cluster is 1/blue", refusal)
        self.assertIn("EKS cluster is 2/blue", refusal)

    def test_two_exports_of_one_cluster_are_one_history(self):
        for first, second in (("aks-storage", "AKSAudit"), ("firehose", "insights.csv")):
            sources = (
                self.write("1", FORMS[first](audit("a"))),
                self.write("2", FORMS[second](audit("b"))),
            )
            self.assertEqual(self.names(*sources), ("ab", []))


class Losses(Exports):
    def test_a_truncated_write_is_a_loss_and_a_truncated_read_is_none(self):
        cut = [
            (AUDIT, compact(record(name, verb))[:400] + "[Truncated...]")
            for name, verb in (("b", "update"), ("c", "list"))
        ]
        for name in ("filter-log-events", "aws.txt", "aks-storage", "insights.csv", "logcli"):
            with self.subTest(name):
                text = FORMS[name](cut + audit("a"))
                names, (warning,) = self.read(text)
                line = text[: text.index("id-b")].count("\n") + 1
                self.assertEqual(names, "a")
                self.assertIn(f"export:{line}: skipped: the audit record is truncated", warning)

    def test_a_journal_remembers_the_rest_of_a_split_record(self):
        source = self.write("export", filter_log_events([*audit("a"), (AUDIT, 'ing"}}')]))
        ask("import", "--into", self.scratch / "journal", sources=[source])
        (warning,) = self.names(self.scratch / "journal")[1]
        self.assertIn("a record that its exporter had truncated", warning)

    def test_an_incomplete_export_says_so(self):
        log = audit("a")
        for text in (
            filter_log_events(log, NextToken="next"),
            filter_log_events(log, nextToken="next") + pretty({"kind": "List", "items": []}),
            aws_text(log) + "NEXTTOKEN\tnext\n",
            "next\n" + aws_text(log),
            get_log_events([*log, ("", "x" * 900_000)]),
            query_results(log, status="Running"),
            query_results(log, statistics={"recordsMatched": 2.0}),
            elastic_search(log, total=2),
        ):
            with self.subTest(text[-60:]):
                names, (warning,) = self.read(text)
                self.assertEqual(names, "a")
                self.assertRegex(warning, "the export (is|may be) incomplete")

    def test_all_the_pages_in_one_file_are_complete(self):
        for text in (
            filter_log_events(audit("a"), NextToken="next") + filter_log_events(audit("b")),
            aws_text(audit("a")) + "NEXTTOKEN\tnext\n" + aws_text(audit("b")),
            elastic_search(audit("a"), total=2) + elastic_search(audit("b"), total=2),
        ):
            self.assertEqual(self.read(text), ("ab", []))

    def test_a_cut_export_keeps_the_records_before_the_cut(self):
        for form in (filter_log_events, query_results, elastic_search, FORMS["event-hub"]):
            text = form(audit("a", "b", "c"))
            names, (warning, *_) = self.read(text[: text.index("id-c")])
            self.assertEqual(names, "ab")
            self.assertIn("cut short", warning)

    def test_rows_of_the_aks_table(self):
        rows = aks_rows(audit("a", "b", "c"))
        self.assertEqual(self.read(table(rows)), ("abc", []))
        rows[0]["ResponseObject"] = json.loads(rows[0]["ResponseObject"])
        rows[1]["ResponseObject"] = rows[1]["ResponseObject"][:100]
        del rows[2]["Stage"]
        source = self.write("export", lines(rows))
        self.assertEqual(ask("get", "pod/a", sources=[source])["spec"]["nodeName"], "node")
        warnings = "\n".join(self.names(source)[1])
        self.assertIn("export:2: the column ResponseObject is truncated", warnings)
        self.assertIn("export:3: skipped: the row lacks the column Stage", warnings)


main(needs_corpus=False)
