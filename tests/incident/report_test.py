"""The report's page, in a headless Chromium."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path
from urllib.parse import parse_qs

import browser
import tool
from objects import pod, replica_set

ROLLOUT = "docs/examples/rollout/audit.jsonl.gz"
RKE2 = "docs/examples/rke2-rollout/audit.jsonl"
INSTALL = "docs/examples/stalled-install"
PANEL = """(() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const counts = (side) => Object.fromEntries(
    all("#counts figure", (one) => [one.dataset.count, Number(one.querySelector(`.${side} b`)?.textContent)])
      .filter(([, count]) => !Number.isNaN(count)));
  const conditions = (side) => Object.fromEntries(
    all(`#conditions [data-view=${side}]`, (one) => [one.dataset.type, one.querySelector(".key").textContent]));
  return {health: document.querySelector("#health .key")?.textContent.slice(2),
          state: all("#machine [aria-current=true]", (one) => one.textContent),
          derived: [counts("derived"), conditions("derived")],
          reported: [counts("reported"), conditions("reported")]};
})()"""


def as_in_panel(status):
    def side(name):
        given = status[name] or {"counts": {}, "conditions": []}
        return [given["counts"], dict(tool.pick(given["conditions"], "type", "status"))]
    return {"health": status["health"], "state": status["state"],
            "derived": side("derived"), "reported": side("reported")}


class Page(tool.Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = browser.Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *words, sources):
        self.page = self.scratch / "report.html"
        written = tool.ask("report", "--out", self.page, *words, sources=sources)
        self.browser.open(self.page)
        self.addCleanup(self.check_is_quiet)
        return written

    def check_is_quiet(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual([url for url in self.browser.requests() if not url.startswith("data:")],
                         [self.page.as_uri()])

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def count(self, selector):
        return len(self.browser.texts(selector))

    def go(self, address):
        self.browser.run(f"""new Promise((done) => {{
          addEventListener("hashchange", done, {{once: true}});
          location.hash = {json.dumps(address + "&fresh=" + os.urandom(4).hex())};
        }})""")

    def address(self):
        return self.browser.run("new Promise((done) => setTimeout(() => done(location.hash), 200))")

    def check_equals_status(self, source, times, *words):
        compared = 0
        for time in times:
            for status in tool.ask("status", "--at", time, *words, sources=[source])["resources"]:
                key = "/".join(filter(None, (status["kind"], status["namespace"], status["name"])))
                self.go(f"resource={key}&at={time}")
                self.assertEqual(self.browser.run(PANEL), as_in_panel(status), f"{key} at {time}")
                compared += 1
        self.assertGreaterEqual(compared, len(times))

    def times_in(self, source, *words, step=1):
        changes = tool.ask("timeline", *words, sources=[source])["transitions"]
        return sorted({change["time"] for change in changes})[::step]

    def test_the_cursor_shows_what_status_does(self):
        self.open(sources=[ROLLOUT])
        self.check_equals_status(ROLLOUT, [*self.times_in(ROLLOUT, step=4), "2026-12-25T14:23:30Z"])

    def test_it_does_under_other_rules_and_from_a_later_start(self):
        self.open("--rules", "legacy", "--since", "10:02:00", sources=[RKE2])
        times = ["2025-02-03T10:02:00Z", *self.times_in(RKE2, "--since", "10:02:00", step=5)]
        self.check_equals_status(RKE2, times, "--rules", "legacy")

    def test_it_opens_on_a_failure_that_is_over(self):
        self.open(sources=[ROLLOUT])
        self.assertEqual(self.text("h1"), "Pod/web-6fc54bd8c4-xjlck: ImagePullBackOff")
        self.assertIn('image: "web:v1" → "web:v2-missing"', self.text("#causes"))
        self.assertIn("audit.jsonl.gz:70", self.text("#edits"))
        self.assertIn("timer ProgressDeadline", self.text("#steps"))
        self.assertEqual(self.count("#machine .states > *"), 5)
        if os.environ.get("RECOUNT_REWRITE"):
            self.browser.screenshot("docs/report.png")
        self.browser.click(".episodes button:last-child")
        self.assertEqual(self.text("h1"), "Nothing is wrong in 7 resources")
        self.assertEqual((self.count(".deleted"), self.browser.texts(".deleted .name")[0]), (4, "web-6fc54bd8c4-xjlck"))
        levels = self.browser.run("[...document.querySelectorAll('[role=treeitem]')].map(row => row.ariaLevel)")
        self.assertEqual("".join(levels), "12323332333")

    def test_a_failure_that_ends_in_a_deletion_is_found(self):
        def event(change, version, time):
            made = pod("a", waiting={"reason": "CrashLoopBackOff"})
            made["metadata"]["resourceVersion"] = str(version)
            made["status"]["conditions"][0]["lastTransitionTime"] = f"2026-01-01T{time}Z"
            return json.dumps({"type": change, "object": made}) + "\n"
        source = self.write("watch.jsonl", event("ADDED", 1, "10:00:05") + event("DELETED", 2, "10:09:00"))
        self.open("--at", "2026-01-02", sources=[source])
        self.assertIn("the source ends at 2026-01-01T10:09:00Z", self.text(".notice"))
        self.open(sources=[source])
        self.assertEqual(self.text("h1"), "Pod/a: CrashLoopBackOff")

    def test_each_contradiction_is_shaded(self):
        self.open(sources=[RKE2])
        self.assertEqual(self.text("h1"), "RKE2ControlPlane/edge reported updatedReplicas as 2, and the facts give 1")
        self.assertEqual(self.browser.texts("figure:first-child b"), ["1", "2"])
        self.browser.click("#zoom-all")
        findings = tool.ask("audit", sources=[RKE2])["findings"]
        self.assertEqual(self.count("[data-count=updatedReplicas] .finding"), len(findings))
        self.assertEqual(self.count("[data-count=replicas] .finding"), 0)

    def test_operators_go_under_their_run_levels(self):
        self.open("--payload", f"{INSTALL}/payload", sources=[f"{INSTALL}/capture"])
        self.assertEqual(self.browser.texts(".tier"), ["run level 50", "run level 70", "run level 90"])

    def test_gaps_are_hatched(self):
        def event(name, version, second):
            made = pod(name)
            made["metadata"].update(resourceVersion=str(version), creationTimestamp=f"2026-01-01T10:00:{second}Z")
            return {"type": "ADDED", "object": made}
        events = [event("a", 1, 10), {"type": "ERROR", "object": {"code": 410}}, event("b", 2, 40)]
        self.open(sources=[self.write("watch.jsonl", "\n".join(map(json.dumps, events)))])
        self.assertEqual((self.count("#axis .gap"), self.count("#lines .gap")), (1, 2))
        self.assertIn("has a gap", self.text("#answer"))

    def test_markup_stays_text(self):
        markup = '</script><img src=x onerror="alert(1)"><!--<script>&amp;'
        broken = pod(markup, waiting={"reason": "CreateContainerConfigError", "message": markup})
        broken["status"]["conditions"][0].update(reason=markup, message=markup)
        other = {"apiVersion": "a.example/v1", "kind": "<u>", "metadata": {"name": "__proto__"},
                 "status": {"conditions": [{"type": "<u>", "status": "False"}]}}
        self.open(sources=[self.write("<u>.json", [broken, other])])
        for place in ("h1", "#causes .message", "#lines .name", "#panel h3", "#conditions"):
            self.assertIn(markup, self.text(place), place)
        self.browser.click("[role=treeitem]:last-child .name")
        self.assertEqual(self.text("#panel h3"), "<u>/__proto__")
        self.assertEqual((self.count("img, u"), self.count("script")), (0, 2))

    def test_the_keyboard_does_it_all_and_the_address_keeps_it(self):
        self.open(sources=[ROLLOUT])
        self.browser.focus("#timeline")
        self.browser.press("ArrowDown", "ArrowLeft")
        self.assertEqual(self.text("#panel h3"), "ReplicaSet/web-6fc54bd8c4")
        self.assertEqual(self.count("[role=treeitem]"), 10)
        self.browser.press("ArrowRight", "ArrowDown")
        self.browser.type("#time", "14:23:20")
        self.browser.focus("#timeline")
        self.browser.press("[", "+")
        changes = tool.ask("timeline", "pod/web-6fc54bd8c4-xjlck", "--until", "14:23:20", sources=[ROLLOUT])
        address = self.address()
        kept = parse_qs(address[1:])
        self.assertEqual((kept["resource"], kept["at"]),
                         (["Pod/shop/web-6fc54bd8c4-xjlck"], [changes["transitions"][-1]["time"]]))
        shown = self.text("#panel, #axis")
        self.browser.open(self.page, address)
        self.assertEqual(self.text("#panel, #axis"), shown)
        self.browser.focus("#slider")
        self.browser.press("ArrowRight")
        self.assertGreater(parse_qs(self.address()[1:])["at"], kept["at"])
        self.browser.press("/", *"5mf9")
        self.assertEqual(self.browser.texts("#lines .name"), ["web", "web-78dd8f54db", "web-78dd8f54db-5mf9h"])

    def test_a_click_on_a_row_moves_the_cursor(self):
        self.open(sources=[ROLLOUT])
        self.browser.click("#row-3 .track", across=0.5)
        self.assertEqual(self.text("#panel h3"), "ReplicaSet/web-78dd8f54db")
        self.assertRegex(self.browser.run("document.querySelector('#time').value"), "T14:23:25")

    def test_the_pointer_drags_the_cursor_and_the_wheel_zooms_and_pans(self):
        def after(action, across, **details):
            self.browser.point(action, self.browser.place_on("#row-3 .track", across), **details)
            return {key: value for key, (value,) in parse_qs(self.address()[1:]).items()}
        control, shift = 2, 8
        self.open(sources=[ROLLOUT])
        self.browser.click("#zoom-all")
        pressed = after("mousePressed", 0.3, button="left", clickCount=1)
        dragged = after("mouseMoved", 0.6, button="left")
        self.assertGreater(dragged["at"], pressed["at"])
        after("mouseReleased", 0.6, button="left", clickCount=1)
        self.assertEqual(after("mouseMoved", 0.8), dragged)
        after("mouseWheel", 0.6, deltaX=0, deltaY=-400, modifiers=control)
        zoomed = after("mouseMoved", 0.6)
        self.assertTrue(pressed["at"] < zoomed["from"] < dragged["at"] < zoomed["to"], zoomed)
        after("mouseWheel", 0.6, deltaX=0, deltaY=100, modifiers=shift)
        panned = after("mouseMoved", 0.6)
        self.assertTrue(panned["from"] > zoomed["from"] and panned["to"] > zoomed["to"], panned)

    def test_text_has_contrast_in_light_and_dark(self):
        self.open(sources=[ROLLOUT])
        least_contrast = r"""(() => {
          const brightness = (colour) => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part, at) =>
            sum + [0.2126, 0.7152, 0.0722][at] * ((part / 255 + 0.055) / 1.055) ** 2.4, 0.05);
          const behind = (node) => getComputedStyle(node).backgroundColor.startsWith("rgba")
            ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
          return [behind(document.body), Math.min(...[...document.querySelectorAll("body *")]
            .filter((node) => [...node.childNodes].some((child) => child.data?.trim()))
            .map((node) => brightness(getComputedStyle(node).color) / brightness(behind(node)))
            .map((ratio) => Math.max(ratio, 1 / ratio)))];
        })()"""
        papers = set()
        for scheme in ("light", "dark"):
            self.browser.open(self.page, scheme=scheme)
            paper, contrast = self.browser.run(least_contrast)
            self.assertGreaterEqual(contrast, 4.5, scheme)
            papers.add(paper)
        self.assertEqual(len(papers), 2)

    def test_a_host_kind_is_shown_without_its_code(self):
        journal = self.scratch / "door.journal"
        subprocess.run([Path(sys.argv[1]).with_name("first_machine"), journal], check=True, capture_output=True)
        self.open(sources=[journal])
        self.assertEqual(self.browser.texts("#machine .states > *"), ["Shut", "Open"])
        self.check_equals_status(journal, self.times_in(journal))
        self.open("--at", "2199-01-01", sources=[journal])
        self.assertIn("no timer was fired for house.example/Door", self.text(".notice"))

    def test_a_crowd_is_cut_short_but_not_its_cause(self):
        pods = [pod(f"web-{n}", "web") for n in range(6000)]
        pods.append(pod("web-z", "web", {"reason": "CrashLoopBackOff"}))
        source = self.write("crowd.json", [replica_set("web", 6001), *pods])
        written = self.open(sources=[source])
        self.assertEqual((written["resources"], written["shown"]), (6002, 5000))
        self.assertRegex(self.text(".notice"), "5,000 of 6,002 resources.*narrow it with -n")
        self.assertEqual(self.browser.texts("#lines .name"), ["web", "web-z"])
        self.browser.click("#only-unwell")
        self.assertIn("1002 left out", self.text("#row-0"))
        self.assertIn(self.count("[role=treeitem]"), range(10, 50))

    def test_a_name_takes_in_what_is_beneath_it(self):
        self.open("rs/web-6fc54bd8c4", sources=[ROLLOUT])
        self.assertNotIn("nodeName", self.text("#causes"))
        self.assertEqual(self.browser.texts("#lines .name"), ["web-6fc54bd8c4", "web-6fc54bd8c4-xjlck"])

    def test_a_source_with_no_time_or_no_object_has_a_page(self):
        self.open(sources=[self.write("empty.json", {"kind": "List", "items": []})])
        self.assertEqual(self.text("h1"), "There is nothing to examine")
        self.open(sources=[self.write("timeless.json", {"kind": "Thing", "metadata": {"name": "a"}})])
        self.assertIn("At an unknown time", self.text("#panel"))

    def test_what_cannot_be_written_is_refused(self):
        source = self.write("pod.json", pod("one"))
        for words, cause in ((["--out", source], "it is a source"),
                             (["--out", self.scratch / "no/page.html"], "no/page.html: it cannot be written: No such"),
                             (["--out", "-", "pod/two"], 'no pod named "two"')):
            done = tool.run("report", *words, sources=[source])
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(cause, done.stderr)
        self.assertEqual(json.loads(source.read_text()), pod("one"))

    @unittest.skipUnless(os.environ.get("RECOUNT_CORPUS"), "RECOUNT_CORPUS is not set")
    def test_corpus(self):
        churn = tool.CORPUS / "cluster/churn/audit.jsonl.gz"
        self.assertLess(self.open(sources=[churn])["bytes"], 5_000_000)
        self.open(sources=[tool.CORPUS / "cluster/bad-image-rollback/audit.jsonl.gz"])
        self.assertRegex(self.text(".episodes"), "ImagePullBackOff.*CrashLoopBackOff.*nothing is stuck")
        self.open(sources=sorted(tool.CORPUS.glob("public/oc-upgrade-status/ocpbugs-60768-*.yaml")))
        self.assertRegex(self.text("h1"), "Node/.*master-1: MachineConfigDegraded")
        self.assertNotIn("✓", self.text("#lines .line > span"))


if not browser.CHROMIUM:
    print("chromium is not on the PATH, and RECOUNT_CHROMIUM is not set")
    sys.exit(tool.SKIPPED)
tool.main(needs_corpus=False)
