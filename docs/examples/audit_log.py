"""Writes made-up Kubernetes audit logs, for the scripts in the folders beside this file."""

import json
from datetime import datetime
from typing import Any

Object = dict[str, Any]


def rfc3339(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def new_object(api: str, kind: str, name: str, space: str = "", **spec: Any) -> Object:
    metadata = {"name": name, "uid": f"made-up-{kind.lower()}-{name}", "generation": 1}
    if space:
        metadata["namespace"] = space
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec, "status": {}}


class AuditLog:
    """Each write is at `now`, which a script moves on."""

    def __init__(self, start: datetime) -> None:
        self.now = start
        self.lines: list[str] = []

    def set_condition(self, target: Object, kind: str, holds: bool, reason: str = "", message: str = "") -> None:
        conditions = target["status"].setdefault("conditions", [])
        old = next((one for one in conditions if one["type"] == kind), None)
        new = {"type": kind, "status": str(holds), "lastTransitionTime": rfc3339(self.now)}
        new |= {key: text for key, text in (("reason", reason), ("message", message)) if text}
        if old is None:
            conditions.append(new)
            return
        if old["status"] == new["status"]:
            new["lastTransitionTime"] = old["lastTransitionTime"]
        conditions[conditions.index(old)] = new

    def write(self, target: Object, user: str) -> None:
        is_new = "resourceVersion" not in target["metadata"]
        target["metadata"].setdefault("creationTimestamp", rfc3339(self.now))
        target["metadata"]["resourceVersion"] = str(len(self.lines) + 1)
        self.record("create" if is_new else "update", target, target, user)

    def remove(self, target: Object, user: str) -> None:
        status = {"kind": "Status", "status": "Success", "details": {"uid": target["metadata"]["uid"]}}
        self.record("delete", target, status, user)

    def record(self, verb: str, target: Object, response: Object, user: str) -> None:
        kind = target["kind"].lower()
        reference = {
            "apiGroup": target["apiVersion"].split("/")[0],
            "resource": kind[:-1] + "ies" if kind.endswith("y") else kind + "s",
        }
        reference |= {key: target["metadata"][key] for key in ("namespace", "name") if key in target["metadata"]}
        record = {
            "kind": "Event",
            "apiVersion": "audit.k8s.io/v1",
            "auditID": f"made-up-{len(self.lines) + 1}",
            "stage": "ResponseComplete",
            "verb": verb,
            "user": {"username": user},
            "objectRef": reference,
            "responseStatus": {"code": 201 if verb == "create" else 200},
            "responseObject": response,
            "stageTimestamp": rfc3339(self.now),
        }
        self.lines.append(json.dumps(record, separators=(",", ":")) + "\n")

    def text(self) -> str:
        return "".join(self.lines)
