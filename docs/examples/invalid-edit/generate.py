#!/usr/bin/env python3
"""Writes the made-up capture of docs/incidents/invalid-edit.md into a folder."""

import sys
from datetime import datetime
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))
from audit_log import AuditLog, Object, new_object

CONTROLLER = "system:serviceaccount:oran-o2ims:oran-o2ims-controller-manager"
HARDWARE = "system:serviceaccount:hardware:hardware-manager"
SITECONFIG = "system:serviceaccount:siteconfig-system:siteconfig-controller-manager"
PROPAGATOR = "system:serviceaccount:open-cluster-management:governance-policy-propagator"
LABELS = {"clusterrequest.oran.openshift.io/name": "sno1", "clusterrequest.oran.openshift.io/namespace": "ran"}
PREPARATION = ("ClusterRequestValidated", "ClusterInstanceRendered", "ClusterResourcesCreated", "HardwareTemplateRendered")
PROCESSING = ("ClusterInstanceValidated", "RenderedTemplates", "RenderedTemplatesValidated", "RenderedTemplatesApplied")

log = AuditLog(datetime(2024, 9, 10, 9, 0))


def at(clock: str) -> None:
    log.now = datetime.fromisoformat(f"{log.now:%Y-%m-%d} {clock}")


def mark(target: Object, kind: str, is_done: bool, message: str = "") -> None:
    log.set_condition(target, kind, is_done, "Completed" if is_done else "InProgress", message)


def get_hardware(request: Object) -> None:
    pool = new_object("hardwaremanagement.oran.openshift.io/v1alpha1", "NodePool", "sno1", "hardware")
    pool["metadata"]["labels"] = LABELS
    at("09:00:01")
    for kind in PREPARATION:
        mark(request, kind, True)
    log.write(request, CONTROLLER)
    log.write(pool, CONTROLLER)
    request["status"]["nodePoolRef"] = {"name": "sno1", "namespace": "hardware"}
    for clock, is_done, message in (("09:00:05", False, "Allocating nodes"), ("09:10:00", True, "Created")):
        at(clock)
        mark(pool, "Provisioned", is_done, message)
        log.write(pool, HARDWARE)
        mark(request, "HardwareProvisioned", is_done, message)
        log.write(request, CONTROLLER)


def start_installing(request: Object, policies: list[Object]) -> Object:
    instance = new_object("siteconfig.open-cluster-management.io/v1alpha1", "ClusterInstance", "sno1", "sno1")
    instance["metadata"]["labels"] = LABELS
    at("09:10:01")
    log.write(instance, CONTROLLER)
    at("09:10:10")
    for policy in policies:
        log.write(policy, PROPAGATOR)
    for kind in PROCESSING:
        mark(instance, kind, True)
    mark(instance, "Provisioned", False, "Provisioning cluster")
    log.write(instance, SITECONFIG)

    mark(request, "ClusterInstanceProcessed", True)
    mark(request, "ClusterProvisioned", False, "Provisioning cluster")
    mark(request, "ConfigurationApplied", False, "The configuration is still being applied")
    request["status"]["clusterInstanceRef"] = {"name": "sno1"}
    request["status"]["policies"] = [
        {"policyNamespace": space, "policyName": name, "compliant": "NonCompliant", "remediationAction": "enforce"}
        for space, name in (policy["metadata"]["name"].split(".") for policy in policies)
    ]
    log.write(request, CONTROLLER)
    return instance


def new_policy(root: str) -> Object:
    policy = new_object("policy.open-cluster-management.io/v1", "Policy", root, "sno1", remediationAction="enforce")
    policy["metadata"]["labels"] = {"policy.open-cluster-management.io/root-policy": root}
    policy["status"]["compliant"] = "NonCompliant"
    return policy


def main() -> None:
    cluster = {"clusterName": "sno1", "baseDomain": "example.com"}
    request = new_object(
        "oran.openshift.io/v1alpha1",
        "ClusterRequest",
        "sno1",
        "ran",
        clusterTemplateRef="du-v1",
        clusterTemplateInput={"clusterInstanceInput": cluster},
    )
    log.write(request, "admin")
    get_hardware(request)
    policies = [new_policy("ztp-ran.operators"), new_policy("ztp-ran.tuning")]
    instance = start_installing(request, policies)

    at("09:30:00")
    del cluster["baseDomain"]
    request["metadata"]["generation"] += 1
    log.write(request, "admin")
    at("09:30:01")
    log.set_condition(request, "ClusterRequestValidated", False, "Failed", "invalid input: baseDomain is required")
    log.write(request, CONTROLLER)

    # From here on, each pass of the controller ends at the validation.
    at("09:55:00")
    mark(instance, "Provisioned", True, "Provisioning completed")
    log.write(instance, SITECONFIG)
    for clock, policy in zip(("10:05:00", "10:15:00"), policies):
        at(clock)
        policy["status"]["compliant"] = "Compliant"
        log.write(policy, PROPAGATOR)

    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    folder.mkdir(exist_ok=True)
    (folder / "audit.jsonl").write_text(log.text())


if __name__ == "__main__":
    main()
