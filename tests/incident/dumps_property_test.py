"""Dumps that are cut from a recording at random times must give the recording's own state, in
whatever order and by whatever route they arrive. Set SEEDS to try more cases."""

import gzip
import json
import os
import random
from pathlib import Path

from tool import CORPUS, Case, ask, main, run

RECORDINGS = sorted(path.parent for path in Path("tests/recordings").glob("*/watch-pods.jsonl.gz"))
if os.environ.get("RECOUNT_CORPUS"):
    RECORDINGS += sorted(path.parent for path in CORPUS.glob("cluster/*/watch-pods.jsonl.gz"))
SEEDS = range(int(os.environ.get("SEEDS", "1")))
KINDS = ("Deployment", "ReplicaSet", "StatefulSet", "Pod")

# Every cluster has objects like these. Without them, a namespace with one application looks like
# the result of a selector, and an empty one shows nothing.
OTHERS = [
    {
        "apiVersion": "v1" if kind == "Pod" else "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": name, "uid": kind + name, "resourceVersion": "1"},
    }
    for kind in KINDS
    for name in ("kube-system", "monitoring")
]


def read_changes(recording):
    changes = [
        json.loads(line)
        for path in sorted(recording.glob("watch-*"))
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    return sorted(changes, key=lambda change: int(change["object"]["metadata"]["resourceVersion"]))


def objects_after(changes):
    objects = {}
    for change in changes:
        one = change["object"]
        objects[one["kind"], one["metadata"]["name"]] = None if change["type"] == "DELETED" else one
    return [one for _, one in sorted(objects.items()) if one] + OTHERS


def as_list(objects):
    return json.dumps({"apiVersion": "v1", "items": objects, "kind": "List"}, indent=1) + "\n"


def state(sources, *flags):
    """Available Pods are left out, because they depend on the exact time."""

    def summary(one):
        counts = (one["derived"] or {"counts": {}})["counts"]
        return {
            "uid": one["uid"],
            "desired": one["desired"],
            "generation": one["generation"],
            "reported": one["reported"],
            **{name: counts.get(name, 0) for name in ("replicas", "readyReplicas")},
        }

    return {
        (one["kind"], one["name"]): summary(one)
        for one in ask("status", *flags, sources=sources)["resources"]
    }


def hour(index):
    return f"2026-12-30T{10 + index}:00:00Z"


class Dumps(Case):
    def recorded_state(self, changes):
        added = [{"type": "ADDED", "object": one} for one in OTHERS]
        return state([self.write("watch.jsonl", "\n".join(map(json.dumps, added + changes)))])

    def routes(self, dumps, chance):
        """Yields a name, the sources and the flags for each way of giving the dumps."""
        order = chance.sample(range(len(dumps)), len(dumps))
        files = [
            self.write(f"files/{index}.json", as_list(dump)) for index, dump in enumerate(dumps)
        ]
        yield "several files", [files[index] for index in order], []
        yield "--captured-at", [files[index] for index in order], ["--captured-at", hour(9)]
        yield "appended", [self.write("all.json", "".join(map(as_list, dumps)))], []
        yield (
            "a file for each kind",
            [
                self.write(
                    f"kinds/{index}/{kind}.json",
                    as_list([one for one in dump if one["kind"] == kind]),
                )
                for index, dump in enumerate(dumps)
                for kind in KINDS
            ],
            [],
        )

        journal = self.scratch / "one-by-one"
        for dump in dumps:
            ask("import", "--into", journal, sources=[self.write("latest.json", as_list(dump))])
        yield "imported one by one", [journal], []

        cut = chance.randrange(1, len(dumps))
        ask(
            "import",
            "--into",
            self.scratch / "some",
            sources=[files[index] for index in order[:cut]],
        )
        yield (
            "a journal and files",
            [self.scratch / "some", *(files[index] for index in order[cut:])],
            [],
        )

    def cases(self):
        self.assertGreaterEqual(len(RECORDINGS), 5)
        root = self.scratch
        for recording in RECORDINGS:
            changes = read_changes(recording)
            for seed in SEEDS:
                chance = random.Random(f"{recording.name} {seed}")
                cuts = sorted(chance.sample(range(1, len(changes) + 1), chance.randint(2, 4)))
                self.scratch = root / str(recording).replace("/", "-") / str(seed)
                yield f"{recording}, cut after {cuts}", [changes[:cut] for cut in cuts], chance

    def test_every_route_gives_the_state_at_the_last_dump(self):
        for case, histories, chance in self.cases():
            expected = self.recorded_state(histories[-1])
            for route, sources, flags in self.routes(list(map(objects_after, histories)), chance):
                with self.subTest(case=case, route=route):
                    self.assertEqual(state(sources, *flags), expected)

    def test_dated_dumps_give_the_state_at_each_dump(self):
        for case, histories, chance in self.cases():
            journals = [self.scratch / f"journal-{index}" for index in range(len(histories))]
            for index, history in enumerate(histories):
                dump = self.write(f"{chance.random()}.json", as_list(objects_after(history)))
                ask(
                    "import",
                    "--into",
                    journals[index],
                    "--captured-at",
                    hour(index),
                    sources=[dump],
                )
            for index, history in enumerate(histories):
                with self.subTest(case=case, dump=index):
                    self.assertEqual(
                        state(chance.sample(journals, len(journals)), "--at", hour(index)),
                        self.recorded_state(history),
                    )

    def test_dumps_in_the_wrong_order_give_the_last_state_or_say_why_not(self):
        """Two dumps in which no object has changed cannot always be ordered. An import refuses an
        older dump, and otherwise the objects that may be gone have a note."""
        for case, histories, chance in self.cases():
            expected = self.recorded_state(histories[-1])
            dumps = [as_list(objects_after(history)) for history in histories]
            chance.shuffle(dumps)
            files = [self.write(f"{index}.json", dump) for index, dump in enumerate(dumps)]
            journal = self.scratch / "journal"
            refused = [
                file
                for file in files
                if run("import", "--into", journal, sources=[file]).returncode
            ]
            for route, sources in (
                ("misleading names", files),
                ("appended", [self.write("all.json", "".join(dumps))]),
                ("imported", [journal, *refused]),
            ):
                with self.subTest(case=case, route=route):
                    if state(sources) != expected:
                        notes = [
                            note
                            for one in ask("status", sources=sources)["resources"]
                            for note in one["notes"]
                            if "may be out of date" in note
                        ]
                        self.assertTrue(notes or self.assertEqual(state(sources), expected))


if __name__ == "__main__":
    main(needs_corpus=False)
