#include "bench/workloads/cluster_objects.hpp"

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>

namespace recount::bench {
namespace {

using nlohmann::json;

constexpr std::string_view cluster_creation = "2026-01-01T00:00:00Z";

// Hexadecimal digits that look random, and depend only on `seed`.
std::string hex_digits(std::string_view seed, std::size_t count) {
  std::string digits;
  while (digits.size() < count)
    digits += fmt::format("{:016x}", journal::hash(std::string(seed) + digits));
  return digits.substr(0, count);
}

std::string uid_for(std::string_view kind, std::string_view name) {
  std::string uid = hex_digits(fmt::format("{}/{}", kind, name), 36);
  for (const std::size_t dash : {8U, 13U, 18U, 23U}) uid[dash] = '-';
  return uid;
}

json new_object(std::string_view version, std::string_view kind, const std::string& space,
                const std::string& name, std::string_view created = cluster_creation) {
  json object;
  object["apiVersion"] = version;
  object["kind"] = kind;
  object["metadata"] = {
      {"creationTimestamp", created}, {"name", name}, {"uid", uid_for(kind, name)}};
  if (!space.empty()) object["metadata"]["namespace"] = space;
  return object;
}

json owned_by(std::string_view kind, const std::string& name) {
  return json::array({{{"apiVersion", "apps/v1"},
                       {"blockOwnerDeletion", true},
                       {"controller", true},
                       {"kind", kind},
                       {"name", name},
                       {"uid", uid_for(kind, name)}}});
}

std::string address_of(std::size_t network, std::size_t host) {
  return fmt::format("10.{}.{}.{}", network + (host / 65536 % 64), host / 256 % 256, host % 256);
}

std::string template_hash(const App& app, bool is_current) {
  return hex_digits(app.name + (is_current ? "/2" : "/1"), 10);
}

std::string image_of(const App& app, bool is_current) {
  return fmt::format("registry.example/{}:1.{}", app.name, is_current ? 1 : 0);
}

json pod_labels(const App& app, bool is_current) {
  return {{"app", app.name},
          {app.is_daemon ? "controller-revision-hash" : "pod-template-hash",
           template_hash(app, is_current)}};
}

json template_spec(const App& app, bool is_current) {
  static const json defaults = json::parse(R"({
    "containers": [{"imagePullPolicy": "IfNotPresent", "name": "app",
      "ports": [{"containerPort": 8080, "protocol": "TCP"}],
      "readinessProbe": {"failureThreshold": 3, "periodSeconds": 5, "successThreshold": 1,
        "httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "timeoutSeconds": 1},
      "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "50m", "memory": "64Mi"}},
      "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}],
    "dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
    "securityContext": {}, "terminationGracePeriodSeconds": 30})");
  json spec = defaults;
  spec["containers"][0]["image"] = image_of(app, is_current);
  return spec;
}

json condition_of(std::string_view type, std::string_view status, std::string_view time,
                  std::string_view reason = "", std::string_view message = "") {
  json condition;
  condition["lastTransitionTime"] = time;
  condition["status"] = status;
  condition["type"] = type;
  if (!reason.empty()) condition["reason"] = reason;
  if (!message.empty()) condition["message"] = message;
  return condition;
}

json replica_counts(std::size_t replicas, std::size_t ready) {
  json status{{"observedGeneration", 2}, {"replicas", replicas}};
  if (ready > 0) status["availableReplicas"] = status["readyReplicas"] = ready;
  return status;
}

json deployment_status(const App& app) {
  json status = replica_counts(app.replicas, app.ready);
  status["updatedReplicas"] = app.replicas;
  if (app.ready < app.replicas) status["unavailableReplicas"] = app.replicas - app.ready;
  status["conditions"] = {
      app.ready > 0
          ? condition_of("Available", "True", cluster_creation, "MinimumReplicasAvailable",
                         "Deployment has minimum availability.")
          : condition_of("Available", "False", cluster_creation, "MinimumReplicasUnavailable",
                         "Deployment does not have minimum availability."),
      condition_of("Progressing", "True", cluster_creation, "NewReplicaSetAvailable",
                   fmt::format("ReplicaSet \"{}-{}\" has successfully progressed.", app.name,
                               template_hash(app, true)))};
  return status;
}

}  // namespace

json made_up_node(std::size_t index, bool is_ready, const std::string& time) {
  const std::string name = fmt::format("node-{}", index);
  json node = new_object("v1", "Node", "", name);
  node["metadata"]["annotations"]["node.alpha.kubernetes.io/ttl"] = "0";
  node["metadata"]["labels"] = {{"kubernetes.io/arch", "amd64"},
                                {"kubernetes.io/hostname", name},
                                {"kubernetes.io/os", "linux"},
                                {"topology.kubernetes.io/zone", fmt::format("zone-{}", index % 3)}};
  node["spec"]["podCIDR"] = address_of(128, 32 * index) + "/27";
  json& status = node["status"] = json::parse(R"({
    "allocatable": {"cpu": "15890m", "ephemeral-storage": "100Gi", "memory": "60Gi", "pods": "110"},
    "capacity": {"cpu": "16", "ephemeral-storage": "100Gi", "memory": "64Gi", "pods": "110"},
    "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
    "nodeInfo": {"architecture": "amd64", "containerRuntimeVersion": "containerd://2.1.4",
      "kernelVersion": "6.12.0", "kubeletVersion": "v1.34.3", "operatingSystem": "linux"}})");
  status["addresses"] = {{{"address", address_of(0, index)}, {"type", "InternalIP"}},
                         {{"address", name}, {"type", "Hostname"}}};
  status["nodeInfo"]["bootID"] = uid_for("boot", name);
  for (const auto& [type, reason, message] :
       {std::array{"MemoryPressure", "KubeletHasSufficientMemory",
                   "kubelet has sufficient memory available"},
        std::array{"DiskPressure", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"},
        std::array{"PIDPressure", "KubeletHasSufficientPID",
                   "kubelet has sufficient PID available"},
        std::array{"Ready", "KubeletReady", "kubelet is posting ready status"}}) {
    json condition = is_ready ? condition_of(type, type == std::string("Ready") ? "True" : "False",
                                             cluster_creation, reason, message)
                              : condition_of(type, "Unknown", time, "NodeStatusUnknown",
                                             "Kubelet stopped posting node status.");
    condition["lastHeartbeatTime"] = time;
    status["conditions"].push_back(std::move(condition));
  }
  return node;
}

json made_up_workload(const App& app) {
  json workload =
      new_object("apps/v1", app.is_daemon ? "DaemonSet" : "Deployment", app.space, app.name);
  workload["metadata"]["generation"] = 2;
  json& spec = workload["spec"];
  spec["revisionHistoryLimit"] = 10;
  spec["selector"]["matchLabels"]["app"] = app.name;
  spec["template"]["metadata"]["labels"]["app"] = app.name;
  spec["template"]["spec"] = template_spec(app, true);
  if (app.is_daemon) {
    spec["updateStrategy"] = {{"rollingUpdate", {{"maxSurge", 0}, {"maxUnavailable", 1}}},
                              {"type", "RollingUpdate"}};
    workload["status"] = {{"currentNumberScheduled", app.replicas},
                          {"desiredNumberScheduled", app.replicas},
                          {"numberAvailable", app.ready},
                          {"numberMisscheduled", 0},
                          {"numberReady", app.ready},
                          {"numberUnavailable", app.replicas - app.ready},
                          {"observedGeneration", 2},
                          {"updatedNumberScheduled", app.replicas}};
    return workload;
  }
  workload["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "2";
  spec["progressDeadlineSeconds"] = 600;
  spec["replicas"] = app.replicas;
  spec["strategy"] = {{"rollingUpdate", {{"maxSurge", "25%"}, {"maxUnavailable", "25%"}}},
                      {"type", "RollingUpdate"}};
  workload["status"] = deployment_status(app);
  return workload;
}

json made_up_replica_set(const App& app, bool is_current) {
  json set = new_object("apps/v1", "ReplicaSet", app.space,
                        app.name + '-' + template_hash(app, is_current),
                        is_current ? cluster_creation : "2025-12-01T00:00:00Z");
  const json labels = pod_labels(app, is_current);
  const std::size_t replicas = is_current ? app.replicas : 0;
  json& metadata = set["metadata"];
  metadata["annotations"] = {
      {"deployment.kubernetes.io/desired-replicas", std::to_string(app.replicas)},
      {"deployment.kubernetes.io/max-replicas", std::to_string(app.replicas * 5 / 4)},
      {"deployment.kubernetes.io/revision", is_current ? "2" : "1"}};
  metadata["generation"] = 2;
  metadata["labels"] = labels;
  metadata["ownerReferences"] = owned_by("Deployment", app.name);
  set["spec"]["replicas"] = replicas;
  set["spec"]["selector"]["matchLabels"] = labels;
  set["spec"]["template"]["metadata"]["labels"] = labels;
  set["spec"]["template"]["spec"] = template_spec(app, is_current);
  set["status"] = replica_counts(replicas, is_current ? app.ready : 0);
  if (is_current) set["status"]["fullyLabeledReplicas"] = replicas;
  return set;
}

json made_up_service(const App& app) {
  json service = new_object("v1", "Service", app.space, app.name);
  json& spec = service["spec"] = json::parse(R"({
    "internalTrafficPolicy": "Cluster", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack",
    "ports": [{"port": 80, "protocol": "TCP", "targetPort": 8080}], "sessionAffinity": "None",
    "type": "ClusterIP"})");
  spec["clusterIPs"][0] = spec["clusterIP"] = address_of(64, journal::hash(app.name));
  spec["selector"]["app"] = app.name + (app.fault == App::Fault::wrong_selector ? "x" : "");
  service["status"]["loadBalancer"] = json::object();
  return service;
}

json made_up_pod(const App& app, std::size_t serial, std::size_t node, const std::string& time) {
  static const json admitted = json::parse(R"({
    "enableServiceLinks": true, "preemptionPolicy": "PreemptLowerPriority", "priority": 0,
    "serviceAccount": "default", "serviceAccountName": "default",
    "tolerations": [{"effect": "NoExecute", "key": "node.kubernetes.io/not-ready",
                     "operator": "Exists", "tolerationSeconds": 300},
                    {"effect": "NoExecute", "key": "node.kubernetes.io/unreachable",
                     "operator": "Exists", "tolerationSeconds": 300}],
    "volumes": [{"projected": {"defaultMode": 420, "sources": [
      {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
      {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}},
      {"downwardAPI": {"items": [{"path": "namespace",
        "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}}]})");
  const std::string owner = app.is_daemon ? app.name : app.name + '-' + template_hash(app, true);
  // An odd factor gives different suffixes to different serial numbers.
  const std::string suffix = fmt::format("{:06x}", serial * 0x9e3779 % 0x1000000);
  json pod = new_object("v1", "Pod", app.space, owner + '-' + suffix, time);
  pod["metadata"]["generateName"] = owner + '-';
  pod["metadata"]["labels"] = pod_labels(app, true);
  pod["metadata"]["ownerReferences"] = owned_by(app.is_daemon ? "DaemonSet" : "ReplicaSet", owner);
  json& spec = pod["spec"] = template_spec(app, true);
  spec.update(admitted);
  spec["nodeName"] = fmt::format("node-{}", node);
  json& mount = spec["containers"][0]["volumeMounts"][0];
  mount["mountPath"] = "/var/run/secrets/kubernetes.io/serviceaccount";
  mount["name"] = spec["volumes"][0]["name"] = "kube-api-access-" + suffix.substr(1);
  mount["readOnly"] = true;
  json& status = pod["status"];
  status["hostIPs"][0]["ip"] = status["hostIP"] = address_of(0, node);
  status["phase"] = "Pending";
  status["podIPs"][0]["ip"] = status["podIP"] = address_of(128, serial);
  status["qosClass"] = "Burstable";
  return pod;
}

void start_pod(json& pod, App::Fault fault, bool is_node_ready, const std::string& time) {
  const bool runs = fault != App::Fault::missing_image && fault != App::Fault::crash;
  json& status = pod["status"];
  status["conditions"] = {condition_of("Initialized", "True", time),
                          condition_of("Ready", runs && is_node_ready ? "True" : "False", time),
                          condition_of("ContainersReady", runs ? "True" : "False", time),
                          condition_of("PodScheduled", "True", time)};
  for (json& condition : status["conditions"]) condition["lastProbeTime"] = nullptr;
  status["phase"] = fault == App::Fault::missing_image ? "Pending" : "Running";
  status["startTime"] = time;
  const std::string image = pod["spec"]["containers"][0]["image"];
  json& container = status["containerStatuses"][0];
  container["image"] = image;
  container["lastState"] = json::object();
  container["name"] = "app";
  container["ready"] = container["started"] = runs;
  container["restartCount"] = fault == App::Fault::crash ? 40 : 0;
  if (fault == App::Fault::missing_image) {
    container["state"]["waiting"] = {{"message", "Back-off pulling image \"" + image + '"'},
                                     {"reason", "ImagePullBackOff"}};
    return;
  }
  container["containerID"] = "containerd://" + hex_digits(pod["metadata"]["uid"].dump(), 64);
  container["imageID"] = image.substr(0, image.find(':')) + "@sha256:" + hex_digits(image, 64);
  if (runs) {
    container["state"]["running"]["startedAt"] = time;
    return;
  }
  container["lastState"]["terminated"] = {
      {"exitCode", 1}, {"finishedAt", time}, {"reason", "Error"}, {"startedAt", time}};
  container["state"]["waiting"] = {{"message", "back-off 5m0s restarting failed container=app"},
                                   {"reason", "CrashLoopBackOff"}};
}

json made_up_event(const json& pod, std::size_t index, std::string_view type,
                   std::string_view reason, std::string_view message, const std::string& time) {
  const json& about = pod["metadata"];
  const std::string name = about["name"];
  json event = new_object("v1", "Event", about["namespace"],
                          name + '.' + hex_digits(name + std::to_string(index), 16), time);
  event["count"] = 1;
  event["firstTimestamp"] = event["lastTimestamp"] = time;
  event["involvedObject"] = {{"apiVersion", "v1"},  {"fieldPath", "spec.containers{app}"},
                             {"kind", "Pod"},       {"name", name},
                             {"uid", about["uid"]}, {"namespace", about["namespace"]}};
  event["message"] = message;
  event["reason"] = reason;
  event["reportingComponent"] = event["source"]["component"] = "kubelet";
  event["reportingInstance"] = event["source"]["host"] = pod["spec"]["nodeName"];
  event["type"] = type;
  return event;
}

}  // namespace recount::bench
