"""Includes point one way, and public headers keep to what a host has."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The other parts that each part may include.
BENEATH = {"journal": set(), "core": {"journal"}}
BENEATH["runtime"] = BENEATH["capture"] = BENEATH["core"] | {"core"}
BENEATH["incident"] = BENEATH["capture"] | {"capture"}
BENEATH["kinds"] = BENEATH["incident"] | {"incident", "runtime"}
BENEATH["cli"] = BENEATH["kinds"] | {"kinds"}
BENEATH["bench"] = BENEATH["cli"] | {"cli"}

# The folders of each part. A folder may include only those before it. "." is the part's own folder,
# and "include" is all of its public headers.
FOLDERS = {
    "journal": ["include", "base", "rocksdb", ".", "shared", "postgres"],
    "core": [
        *("include", "model", "state", "storage", "partition", "replay", "deploy", "admin", "write", "api"),
        "replica",
    ],
    "runtime": ["include", ".", "testing"],
    "capture": [
        *("io", "syntax", "redaction", "kube", "patch", "adapter", "sorting", "clusters", "dumps"),
        *("order", "formats", ".", "recorder"),
    ],
    "incident": ["text", "specs", "health", "query", "diff", "why", "audit", "timeline", "report"],
    "kinds": ["include", "machine", "generic/adapter", ".", "adapter"],
    "cli": ["include", "render", "page", "commands", ".", "main"],
    "bench": ["harness", "link", "baselines", "workloads", "."],
}

# The private headers of the core that other parts may include, besides the value types in model/.
HISTORY_READER = "replay/history_reader.hpp"
CORE_INTERFACE = {
    "runtime": {HISTORY_READER, "write/engine_impl.hpp", "write/writer.hpp"},
    "capture": {HISTORY_READER, "write/writer.hpp"},
    "incident": {HISTORY_READER},
    "kinds": set(),
    "cli": {HISTORY_READER, "admin/prune.hpp", "replica/shared_forget.hpp", "replica/shared_reader.hpp"},
    "bench": {HISTORY_READER},
}

FILES = [
    path.relative_to(ROOT)
    for top in ("journal", "engine", "bench")
    for path in (ROOT / top).rglob("*.?pp")
]
PUBLIC = {path.as_posix().split("/include/")[1]: path for path in FILES if "include" in path.parts}


def part_of(path):
    return path.parts[1] if path.parts[0] == "engine" else path.parts[0]


def family_of(path):
    return path.parts[2] if part_of(path) == "kinds" and len(path.parts) > 3 else None


def folder_of(path):
    folders = path.parts[path.parts.index(part_of(path)) + 1 : -1]
    if "include" in folders:
        return "include"
    if family_of(path) and folders != ("generic", "adapter"):
        folders = folders[1:]
    return "/".join(folders) or "."


def includes_of(path):
    return re.findall(r'^#include [<"](.*)[>"]', (ROOT / path).read_text(), re.MULTILINE)


def own_includes_of(path):
    paths = (PUBLIC.get(name, Path(name)) for name in includes_of(path))
    return [found for found in paths if (ROOT / found).is_file()]


def reach_of(path):
    reached, ahead = {path}, [path]
    while ahead:
        news = set(own_includes_of(ahead.pop())) - reached
        reached |= news
        ahead += news
    return reached


def libraries_of(path):
    names = {name for reached in reach_of(path) for name in includes_of(reached) if name not in PUBLIC}
    return {name.split("/")[0] for name in names if "." in name and not (ROOT / name).is_file()}


class Layers(unittest.TestCase):
    def check_includes(self, is_allowed):
        includes = [(path, included) for path in FILES for included in own_includes_of(path)]
        self.assertTrue(includes)
        wrong = [f"{path} includes {other}" for path, other in includes if not is_allowed(path, other)]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_every_folder_has_its_place_in_the_order(self):
        self.assertEqual({(part_of(path), folder_of(path)) for path in FILES},
                         {(part, folder) for part in FOLDERS for folder in FOLDERS[part]})

    def test_a_part_includes_only_those_beneath_it(self):
        self.check_includes(lambda path, other: part_of(other) in BENEATH[part_of(path)] | {part_of(path)})

    def test_a_folder_includes_only_those_before_it(self):
        def is_allowed(path, other):
            order = FOLDERS[part_of(path)]
            return (part_of(other) != part_of(path)
                    or order.index(folder_of(other)) <= order.index(folder_of(path)))

        self.check_includes(is_allowed)

    def test_other_parts_reach_the_core_only_through_its_interface(self):
        self.check_includes(lambda path, other: (
            part_of(other) != "core" or part_of(path) == "core" or folder_of(other) in ("include", "model")
            or other.relative_to("engine/core").as_posix() in CORE_INTERFACE[part_of(path)]))

    def test_the_private_headers_of_a_family_are_its_own(self):
        self.check_includes(lambda path, other: (
            family_of(other) in (None, family_of(path)) or folder_of(other) == "include"
            or (part_of(path), family_of(other)) == ("kinds", "generic")))

    def test_the_command_knows_no_family(self):
        self.check_includes(lambda path, other: part_of(path) != "cli" or not family_of(other))

    def test_the_fold_does_no_io(self):
        for path in FILES:
            if part_of(path) == "core" and folder_of(path) in ("model", "state"):
                self.assertEqual({folder_of(other) for other in reach_of(path) if part_of(other) == "journal"}
                                 - {"include"}, set(), path)

    def test_machines_need_only_the_core_and_the_runtime(self):
        machines = [path for path in FILES if folder_of(path) == "machine"]
        self.assertTrue(machines)
        for path in machines:
            self.assertLessEqual({part_of(reached) for reached in reach_of(path)},
                                 {"kinds", "runtime", "core", "journal"}, path)

    def test_only_the_journal_and_the_baselines_use_a_database(self):
        self.assertEqual({(part_of(path), folder_of(path)) for path in FILES
                          if any(name.startswith(("rocksdb/", "sqlite3", "libpq")) for name in includes_of(path))},
                         {("journal", "rocksdb"), ("journal", "postgres"), ("bench", "baselines")})

    def test_a_public_header_includes_no_private_one(self):
        for path in PUBLIC.values():
            self.assertLessEqual(reach_of(path), set(PUBLIC.values()), path)
            self.assertLessEqual(libraries_of(path), {"boost", "cereal", "gmock"}, path)

    def test_only_a_machine_compiles_boost_or_cereal(self):
        heavy = {name for name, path in PUBLIC.items() if libraries_of(path) & {"boost", "cereal"}}
        self.assertEqual({name for name in heavy if "/detail/" not in name},
                         {"recount/machine.hpp", "recount/table.hpp"})


unittest.main()
