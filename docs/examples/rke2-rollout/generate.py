#!/usr/bin/env python3
"""Writes the made-up capture of docs/incidents/rke2-rollout.md into a folder."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))
from audit_log import AuditLog, Object, new_object, rfc3339

OLD, NEW = "v1.29.8+rke2r1", "v1.30.4+rke2r1"
CONTROLLER = "system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager"
CLUSTER_API = "system:serviceaccount:capi-system:capi-manager"
LABELS = {"cluster.x-k8s.io/cluster-name": "edge"}


class Rollout:
    def __init__(self) -> None:
        self.log = AuditLog(datetime(2025, 2, 3, 9, 0))
        self.plane = new_object(
            "controlplane.cluster.x-k8s.io/v1beta1", "RKE2ControlPlane", "edge", "default", replicas=3, version=OLD
        )
        self.plane["metadata"]["labels"] = LABELS
        self.machines: list[Object] = []
        self.made = 0

    def wait(self, seconds: int) -> None:
        self.log.now += timedelta(seconds=seconds)

    def report(self) -> None:
        """As the provider did before the fix: all Machines, less those that need a rollout."""
        self.wait(1)
        total, wanted = len(self.machines), self.plane["spec"]["replicas"]
        ready = sum(one["status"].get("phase") in ("Running", "Deleting") for one in self.machines)
        outdated = sum(
            one["spec"]["version"] != self.plane["spec"]["version"] and "deletionTimestamp" not in one["metadata"]
            for one in self.machines
        )
        counts = {
            "replicas": total,
            "updatedReplicas": total - outdated,
            "readyReplicas": ready,
            "unavailableReplicas": total - ready,
        }
        status = {key: value for key, value in self.plane["status"].items() if key not in counts}
        status |= {key: count for key, count in counts.items() if count}
        status |= {"observedGeneration": self.plane["metadata"]["generation"]}
        self.plane["status"] = status | ({"initialized": True, "ready": True} if ready else {})
        if total != wanted:
            self.log.set_condition(self.plane, "Resized", False, "ScalingUp" if total < wanted else "ScalingDown")
        elif ready == total:
            self.log.set_condition(self.plane, "Resized", True)
        self.log.write(self.plane, CONTROLLER)

    def add_machine(self) -> None:
        self.wait(4)
        self.made += 1
        machine = new_object(
            "cluster.x-k8s.io/v1beta1", "Machine", f"edge-{self.made}", "default", version=self.plane["spec"]["version"]
        )
        owner = {key: self.plane[key] for key in ("apiVersion", "kind")}
        owner |= {"name": "edge", "uid": self.plane["metadata"]["uid"], "controller": True}
        machine["metadata"] |= {"labels": LABELS, "ownerReferences": [owner]}
        machine["status"]["phase"] = "Provisioning"
        self.log.set_condition(machine, "Ready", False, "WaitingForInfrastructure")
        self.machines.append(machine)
        self.log.write(machine, CONTROLLER)
        self.report()

        self.wait(234)
        machine["status"]["phase"] = "Running"
        for kind in ("Ready", "AgentHealthy", "EtcdMemberHealthy"):
            self.log.set_condition(machine, kind, True)
        self.log.write(machine, CLUSTER_API)
        self.report()

    def delete_oldest(self) -> None:
        self.wait(4)
        machine = self.machines[0]
        machine["metadata"]["deletionTimestamp"] = rfc3339(self.log.now)
        machine["status"]["phase"] = "Deleting"
        self.log.write(machine, CONTROLLER)
        self.report()

        self.wait(174)
        self.log.remove(self.machines.pop(0), CLUSTER_API)
        self.report()


def main() -> None:
    rollout = Rollout()
    rollout.log.write(rollout.plane, "admin")
    for _ in range(3):
        rollout.add_machine()

    rollout.log.now = datetime(2025, 2, 3, 10, 0)
    rollout.plane["spec"]["version"] = NEW
    rollout.plane["metadata"]["generation"] += 1
    rollout.log.write(rollout.plane, "admin")
    rollout.report()
    for _ in range(3):
        rollout.add_machine()
        rollout.delete_oldest()

    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    folder.mkdir(exist_ok=True)
    (folder / "audit.jsonl").write_text(rollout.log.text())


if __name__ == "__main__":
    main()
