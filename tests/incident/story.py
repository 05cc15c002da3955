"""Plays a made-up incident, and saves it as an audit log or as a dump."""

import copy

from audit_log import CONTROLLER, KUBELET, Log, at, thing

APIS = {
    "Deployment": "apps/v1",
    "ReplicaSet": "apps/v1",
    "Job": "batch/v1",
    "CronJob": "batch/v1",
    "EndpointSlice": "discovery.k8s.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "ValidatingWebhookConfiguration": "admissionregistration.k8s.io/v1",
    "APIService": "apiregistration.k8s.io/v1",
    "KubeadmControlPlane": "controlplane.cluster.x-k8s.io/v1beta2",
}
CLUSTER_WIDE = (
    "Node",
    "Namespace",
    "PersistentVolume",
    "ValidatingWebhookConfiguration",
    "APIService",
)
SYSTEM = CONTROLLER.format("some")


def merged(old, patch):
    if not isinstance(patch, dict) or not isinstance(old, dict):
        return copy.deepcopy(patch)
    new = old | {key: merged(old.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in new.items() if value is not None}


def condition(kind, status, seconds, reason="", message=""):
    return {
        "type": kind,
        "status": str(status),
        "lastTransitionTime": at(seconds),
        "reason": reason,
        "message": message,
    }


def running(seconds, ready=True):
    container = {"name": "app", "ready": ready, "state": {"running": {"startedAt": at(seconds)}}}
    return {
        "phase": "Running",
        "conditions": [condition("Ready", ready, seconds)],
        "containerStatuses": [container],
    }


def waiting(seconds, reason, message="", **more):
    container = {
        "name": "app",
        "state": {"waiting": {"reason": reason, "message": message}},
        **more,
    }
    return {
        "phase": "Pending",
        "conditions": [condition("Ready", False, seconds)],
        "containerStatuses": [container],
    }


def crashing(seconds, reason="Error"):
    last = {"terminated": {"exitCode": 1, "reason": reason}}
    return waiting(seconds, "CrashLoopBackOff", restartCount=5, lastState=last) | {
        "phase": "Running"
    }


def unschedulable(seconds, message):
    return {
        "phase": "Pending",
        "conditions": [condition("PodScheduled", False, seconds, "Unschedulable", message)],
    }


class Story:
    def __init__(self):
        self.log, self.objects, self.now, self.revisions = Log(), {}, 0, {}

    def wait(self, seconds):
        self.now += seconds
        return self

    def create(self, user, target, owner=None, **fields):
        kind, name = target.split("/")
        made = thing(kind, name, APIS.get(kind, "v1"), **fields)
        made["metadata"] |= {"creationTimestamp": at(self.now), "uid": f"uid-{kind}-{name}"}
        if kind in CLUSTER_WIDE:
            del made["metadata"]["namespace"]
        if owner:
            parent = self.objects[owner]
            made["metadata"]["ownerReferences"] = [
                {
                    "apiVersion": parent["apiVersion"],
                    "kind": parent["kind"],
                    "controller": True,
                    "name": parent["metadata"]["name"],
                    "uid": parent["metadata"]["uid"],
                }
            ]
        self.objects[target] = copy.deepcopy(made)
        self.log.store(self.now, "create", self.objects[target], user=user)
        return self

    def patch(self, user, target, **fields):
        self.objects[target] = changed = merged(self.objects[target], fields)
        changed["metadata"]["generation"] += "spec" in fields
        self.log.store(
            self.now,
            "patch",
            changed,
            user=user,
            sub="status" if set(fields) == {"status"} else None,
        )
        return self

    def delete(self, user, target):
        self.log.store(self.now, "delete", self.objects.pop(target), user=user)
        return self

    def event(self, target, reason, message, kind="Warning", **more):
        about = self.objects[target]
        involved = {
            "kind": about["kind"],
            "uid": about["metadata"]["uid"],
            "name": about["metadata"]["name"],
        }
        fields = {"firstTimestamp": at(self.now), "lastTimestamp": at(self.now), **more}
        return self.create(
            KUBELET,
            f"Event/e{len(self.objects)}",
            type=kind,
            reason=reason,
            message=message,
            involvedObject=involved,
            **fields,
        )

    def app(self, name, pod=None, container=None):
        """Deploys an app with one Pod that works, and lets two minutes pass."""
        spec = {
            "containers": [{"name": "app", "image": f"{name}:v1", **(container or {})}],
            **(pod or {}),
        }
        self.create(
            "ci",
            f"Deployment/{name}",
            spec={
                "replicas": 1,
                "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}}, "spec": spec},
            },
        )
        return self.roll_out(name, running(self.now)).wait(120)

    def release(self, name, status=None, refusal=None, user="ci", pod=None, **container):
        """Changes the template, by default its image. The new Pod gets `status`, or is refused."""
        old = self.objects[f"Deployment/{name}"]["spec"]["template"]["spec"]["containers"][0]
        container = container or ({} if pod else {"image": f"{name}:v{self.revisions[name] + 1}"})
        self.patch(
            user,
            f"Deployment/{name}",
            spec={"template": {"spec": {"containers": [old | container], **(pod or {})}}},
        )
        return self.roll_out(name, status, refusal)

    def roll_out(self, name, status, refusal=None):
        revision = self.revisions[name] = self.revisions.get(name, 0) + 1
        deployment, replica_set = (
            self.objects[f"Deployment/{name}"],
            f"ReplicaSet/{name}-{revision}",
        )
        template, labels = deployment["spec"]["template"], {"app": name}
        self.create(
            SYSTEM,
            replica_set,
            f"Deployment/{name}",
            spec=deployment["spec"],
            metadata={
                "labels": labels,
                "annotations": {"deployment.kubernetes.io/revision": str(revision)},
            },
        )
        report = {"observedGeneration": 1, "replicas": 0 if refusal else 1}
        if refusal:
            report["conditions"] = [
                condition("ReplicaFailure", True, self.now, "FailedCreate", refusal)
            ]
        else:
            node = {"nodeName": "n1"} if "containerStatuses" in status else {}
            self.create(
                SYSTEM,
                f"Pod/{name}-{revision}-a",
                replica_set,
                metadata={"labels": labels},
                spec=template["spec"] | node,
                status=status,
            )
        self.patch(SYSTEM, replica_set, status=report)
        return self.patch(
            SYSTEM,
            f"Deployment/{name}",
            status={"observedGeneration": deployment["metadata"]["generation"]},
        )

    def scale_to_zero(self, user, name):
        self.patch(user, f"Deployment/{name}", spec={"replicas": 0})
        self.patch(SYSTEM, f"ReplicaSet/{name}-1", spec={"replicas": 0})
        self.log.store(
            self.now,
            "delete",
            merged(self.objects.pop(f"Pod/{name}-1-a"), {"spec": {"nodeName": None}}),
            user=KUBELET,
        )
        self.patch(SYSTEM, f"ReplicaSet/{name}-1", status={"observedGeneration": 2, "replicas": 0})
        self.patch(SYSTEM, f"Deployment/{name}", status={"observedGeneration": 2})
        return self.endpoints(name, 0)

    def service(self, name, target_port=8080):
        self.create(
            "ci",
            f"Service/{name}",
            spec={"selector": {"app": name}, "ports": [{"port": 80, "targetPort": target_port}]},
        )
        self.create(
            SYSTEM,
            f"EndpointSlice/{name}",
            f"Service/{name}",
            metadata={"labels": {"kubernetes.io/service-name": name}},
        )
        return self.endpoints(name, 1).wait(60)

    def endpoints(self, name, count):
        return self.patch(
            SYSTEM, f"EndpointSlice/{name}", endpoints=count * [{"conditions": {"ready": True}}]
        )

    def audit_log(self):
        return copy.deepcopy(self.log).end(self.now).text()

    def dump(self):
        return {"apiVersion": "v1", "kind": "List", "items": list(self.objects.values())}
