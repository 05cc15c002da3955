"""Made-up Kubernetes objects."""


def metadata(name, owner=None, **rest):
    made = {"name": name, "namespace": "shop", "uid": f"uid-{name}", "generation": 1,
            "creationTimestamp": "2026-01-01T10:00:00Z", "labels": {"app": "web"}, **rest}
    if owner:
        made["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner,
                                    "uid": f"uid-{owner}", "controller": True}]
    return made


def pod(name, owner=None, waiting=None):
    status = {"phase": "Pending" if waiting else "Running", "conditions": [
        {"type": "Ready", "status": str(not waiting), "lastTransitionTime": "2026-01-01T10:00:05Z"}]}
    if waiting:
        status["containerStatuses"] = [{"name": "app", "state": {"waiting": waiting}}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata(name, owner),
            "spec": {"nodeName": "node", "containers": [{"name": "app", "image": "web:v1"}]},
            "status": status}


def replica_set(name, replicas, reported=None):
    counts = ("replicas", "fullyLabeledReplicas", "readyReplicas", "availableReplicas")
    return {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata(name),
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}},
                     "template": {"metadata": {"labels": {"app": "web"}}}},
            "status": {"observedGeneration": 1,
                       **dict.fromkeys(counts, replicas if reported is None else reported)}}
