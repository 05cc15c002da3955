"""Hiding values changes no answer about the corpus, apart from the hidden text itself."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from tool import CORPUS, Case, ask, main, run


def captures():
    """The sources of each recording, each dump and each public capture."""
    for pattern in ("*/*/audit.jsonl.gz", "*/*/dump.yaml.gz", "*/*/final.yaml.gz"):
        yield from ([path] for path in sorted(CORPUS.glob(pattern)))
    upgrades = CORPUS / "public/oc-upgrade-status"
    for version in sorted(upgrades.glob("*-cv.yaml")):
        parts = (
            version.with_name(version.name.replace("-cv.", f"-{part}."))
            for part in ("cv", "co", "mcp", "node")
        )
        yield [part for part in parts if part.exists()]
    yield from (
        [folder]
        for folder in sorted(CORPUS.glob("public/*"))
        if folder.is_dir() and folder != upgrades
    )


def differences(hidden, kept, path=""):
    """The places where two answers differ in more than what `<hidden>` stands for."""
    if isinstance(hidden, dict) and isinstance(kept, dict) and hidden.keys() == kept.keys():
        # The fields of an edit are values, and a hidden one is shown differently.
        return [
            one
            for key in hidden.keys() - {"fields"}
            for one in differences(hidden[key], kept[key], f"{path}.{key}")
        ]
    if isinstance(hidden, list) and isinstance(kept, list) and len(hidden) == len(kept):
        return [one for pair in zip(hidden, kept) for one in differences(*pair, path)]
    if (
        isinstance(hidden, str)
        and isinstance(kept, str)
        and not path.endswith(("health", "reason", "name", "kind"))
    ):
        is_same = re.fullmatch(".+".join(map(re.escape, hidden.split("<hidden>"))), kept, re.DOTALL)
    else:
        is_same = hidden == kept
    return [] if is_same else [(path, hidden, kept)]


def compare(sources):
    """Returns None if the source is refused both ways."""
    found = []
    for question in ("status", "why", "audit"):
        hidden, kept = (
            run(question, *flag, "-o", "json", sources=sources) for flag in ((), ("--keep-values",))
        )
        if not hidden.stdout and not kept.stdout:
            return None
        found += differences(
            json.loads(hidden.stdout), json.loads(kept.stdout), f"{sources[0]}: {question}"
        )
    return found


class Hiding(Case):
    def test_no_health_count_cause_or_finding_changes(self):
        with ThreadPoolExecutor(2) as pool:
            compared = [found for found in pool.map(compare, captures()) if found is not None]
        self.assertGreater(len(compared), 80)
        self.assertEqual([one for found in compared for one in found], [])

    def test_the_edits_that_caused_incidents_stay_visible(self):
        edits = {
            "oom-after-lower-limit": "resources.limits.memory",
            "readiness-port-changed": "readinessProbe.httpGet.port",
            "node-selector-typo": "spec.nodeSelector",
            "missing-priority-class": "spec.priorityClassName",
            "service-selector-mismatch": "spec.selector",
            "quota-lowered": "spec.hard",
        }
        for incident, field in edits.items():
            with self.subTest(incident):
                folder = CORPUS / "incidents" / incident
                trigger = json.loads((folder / "truth.json").read_text())["triggered_at"]
                answer = ask("diff", "--since", trigger, sources=[folder / "audit.jsonl.gz"])
                shown = [
                    one
                    for changed in answer["differences"]
                    for one in changed["fields"]
                    if field in one["field"]
                ]
                self.assertTrue(shown)
                self.assertNotIn("hidden", json.dumps(shown))


main(needs_corpus=True)
