#!/usr/bin/env python3
"""Writes the made-up payloads and captures of docs/incidents/stalled-install.md into a folder."""

import json
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

VERSION = "4.0.0-0.example"
START = datetime(2018, 12, 3, 8, 0)
APISERVER_UP = START + timedelta(minutes=14)
STUCK = 'operatorgroup "openshift-operators/global-operators"'
FORBIDDEN = "the server has forbidden updates to this resource"


@dataclass(frozen=True)
class Component:
    level: str
    name: str
    size: int  # in manifests
    has_gate: bool = False


BEFORE = [
    Component("00", "cluster-version-operator", 14),
    Component("07", "network", 12),
    Component("08", "dns", 12),
    Component("10", "kube-apiserver", 14),
    Component("11", "kube-controller-manager", 13),
    Component("12", "kube-scheduler", 12),
    Component("20", "openshift-apiserver", 14),
    Component("30", "olm", 15),
]
BEHIND = [
    Component("50", "machine-api", 16, True),
    Component("50", "machine-config", 16, True),
    Component("70", "console", 15, True),
    Component("70", "image-registry", 15, True),
    Component("70", "ingress", 15, True),
    Component("70", "monitoring", 15, True),
    Component("70", "openshift-samples", 14, True),
]


def manifest(api: str, kind: str, name: str, space: str = "") -> str:
    place = f", namespace: {space}" if space else ""
    return f"apiVersion: {api}\nkind: {kind}\nmetadata: {{name: {name}{place}}}\n"


def namespace(name: str, labelled: bool) -> str:
    label = '  labels: {openshift.io/run-level: "1"}\n' if labelled else ""
    return f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {name}\n{label}"


def gate(name: str) -> str:
    versions = f"status:\n  versions: [{{name: operator, version: {VERSION}}}]\n"
    return manifest("config.openshift.io/v1", "ClusterOperator", name) + versions


def manifests_of(component: Component) -> list[str]:
    space = "openshift-" + component.name.removeprefix("openshift-")
    last = [manifest("apps/v1", "Deployment", "operator", space)]
    last += [gate(component.name)] if component.has_gate else []
    fillers = range(1, component.size - len(last))
    return [namespace(space, True), *(manifest("v1", "ConfigMap", f"part-{n}", space) for n in fillers), *last]


def write_payload(folder: Path, labelled: bool) -> None:
    files = {f"0000_{one.level}_{one.name}_00.yaml": manifests_of(one) for one in BEFORE + BEHIND}
    files["0000_30_olm_01.yaml"] = [
        namespace("openshift-operators", labelled),
        manifest("operators.coreos.com/v1alpha2", "OperatorGroup", "global-operators", "openshift-operators"),
        manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "aggregate-olm-edit"),
        manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "aggregate-olm-view"),
        manifest("operators.coreos.com/v1alpha1", "Subscription", "packageserver", "openshift-olm"),
    ]
    files["0000_90_openshift-apiserver_00.yaml"] = [gate("openshift-apiserver")]
    folder.mkdir(parents=True, exist_ok=True)
    for name, documents in files.items():
        (folder / name).write_text("# Made up.\n" + "---\n".join(documents))


class AuditLog:
    def __init__(self) -> None:
        self.writes: list[tuple[datetime, str, str, dict[str, Any]]] = []
        self.since: dict[tuple[str, str], tuple[bool, datetime]] = {}

    def condition(self, time: datetime, name: str, kind: str, holds: bool, **more: str) -> dict[str, str]:
        if self.since.get((name, kind), (None,))[0] != holds:
            self.since[name, kind] = (holds, time)
        since = rfc3339(self.since[name, kind][1])
        return {"type": kind, "status": str(holds), "lastTransitionTime": since, **more}

    def operator(self, time: datetime, name: str, is_up: bool) -> None:
        states = {"Available": is_up, "Degraded": False, "Progressing": not is_up}
        status = {
            "conditions": [self.condition(time, name, kind, holds) for kind, holds in states.items()],
            "versions": [{"name": "operator", "version": VERSION}] if is_up else [],
        }
        self.writes.append((time, "ClusterOperator", name, status))

    def version(self, time: datetime, error: str = "", is_done: bool = False) -> None:
        failure = {"reason": "UpdatePayloadResourceForbidden", "message": error} if error else {}
        entry = {"version": VERSION, "state": "Completed" if is_done else "Partial", "startedTime": rfc3339(START)}
        status = {
            "desired": {"version": VERSION},
            "history": [entry | ({"completionTime": rfc3339(time)} if is_done else {})],
            "conditions": [
                self.condition(time, "version", "Available", is_done),
                self.condition(time, "version", "Failing", bool(error), **failure),
                self.condition(time, "version", "Progressing", not is_done),
            ],
        }
        self.writes.append((time, "ClusterVersion", "version", status))

    def text(self) -> str:
        lines = []
        created = set()
        for number, (time, kind, name, status) in enumerate(sorted(self.writes, key=lambda write: write[0]), 1):
            metadata = {"name": name, "uid": f"made-up-{name}", "resourceVersion": str(number)}
            record = {
                "kind": "Event",
                "apiVersion": "audit.k8s.io/v1",
                "auditID": f"made-up-{number}",
                "stage": "ResponseComplete",
                "verb": "update" if name in created else "create",
                "objectRef": {"apiGroup": "config.openshift.io", "resource": kind.lower() + "s", "name": name},
                "responseStatus": {"code": 200 if name in created else 201},
                "responseObject": {"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": metadata, "status": status},
                "stageTimestamp": rfc3339(time),
            }
            created.add(name)
            lines.append(json.dumps(record, separators=(",", ":")) + "\n")
        return "".join(lines)


def rfc3339(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def write_capture(folder: Path, labelled: bool) -> None:
    minute = timedelta(minutes=1)
    folder.mkdir(parents=True, exist_ok=True)
    audit = AuditLog()
    audit.version(START)
    audit.operator(START + minute, "openshift-apiserver", False)
    audit.operator(APISERVER_UP, "openshift-apiserver", True)
    reached = START + minute
    if not labelled:
        error = f"Could not update {STUCK} (operators.coreos.com/v1alpha2, 108 of 218): {FORBIDDEN}"
        lines = (
            f"I{reached + tries * minute:%m%d %H:%M:%S.%f}       1 cvo.go:269] "
            f"Error syncing operator openshift-cluster-version/version: {error}\n"
            for tries in range(0, 13, 2)
        )
        (folder / "cvo.log").write_text("".join(lines))
        audit.version(reached, error)
        reached = APISERVER_UP + minute / 2
        audit.version(reached)
    # One manifest at a time: an operator starts only once the one before it is up.
    for component in BEHIND:
        audit.operator(reached, component.name, False)
        reached += 1.5 * minute
        audit.operator(reached, component.name, True)
    audit.version(max(reached, APISERVER_UP) + timedelta(seconds=5), is_done=True)
    (folder / "audit.jsonl").write_text(audit.text())


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for suffix, labelled in (("", False), ("-labelled", True)):
        write_payload(root / f"payload{suffix}", labelled)
        write_capture(root / f"capture{suffix}", labelled)


if __name__ == "__main__":
    main()
