"""Includes point one way, and public headers keep to what a host has."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BENEATH = {"journal": set(), "core": {"journal"}}
BENEATH["runtime"] = BENEATH["capture"] = BENEATH["core"] | {"core"}
BENEATH["incident"] = BENEATH["capture"] | {"capture"}
BENEATH["kinds"] = BENEATH["incident"] | {"incident", "runtime"}
BENEATH["cli"] = BENEATH["kinds"] | {"kinds", "bench"}
FILES = [path.relative_to(ROOT) for top in ("journal", "engine") for path in (ROOT / top).rglob("*.?pp")]
PUBLIC = {path.as_posix().split("/include/")[1]: path for path in FILES if "include" in path.parts}


def part_of(path):
    return path.parts[1] if path.parts[0] == "engine" else path.parts[0]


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
    def test_a_part_includes_only_those_beneath_it(self):
        self.assertEqual({part_of(path) for path in FILES}, set(BENEATH))
        for path in FILES:
            for included in own_includes_of(path):
                self.assertIn(part_of(included), BENEATH[part_of(path)] | {part_of(path)},
                              f"{path} includes {included}")

    def test_machines_need_only_the_core_and_the_runtime(self):
        lists = list(ROOT.glob("engine/kinds/*/CMakeLists.txt"))
        self.assertTrue(lists)
        for listing in lists:
            for name in re.findall(r"\w+\.cpp", listing.read_text().split("recount_tool_sources")[0]):
                path = listing.with_name(name).relative_to(ROOT)
                self.assertLessEqual({part_of(reached) for reached in reach_of(path)},
                                     {"kinds", "runtime", "core", "journal"}, path)

    def test_a_public_header_includes_no_private_one(self):
        for path in PUBLIC.values():
            self.assertLessEqual(reach_of(path), set(PUBLIC.values()), path)
            self.assertLessEqual(libraries_of(path), {"boost", "cereal", "gmock"}, path)

    def test_only_a_machine_compiles_boost_or_cereal(self):
        heavy = {name for name, path in PUBLIC.items() if libraries_of(path) & {"boost", "cereal"}}
        self.assertEqual({name for name in heavy if "/detail/" not in name},
                         {"recount/machine.hpp", "recount/table.hpp"})


unittest.main()
