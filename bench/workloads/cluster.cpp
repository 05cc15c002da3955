#include "bench/workloads/cluster.hpp"

#include <algorithm>
#include <fstream>
#include <functional>
#include <vector>

#include <fmt/chrono.h>

#include "bench/workloads/cluster_objects.hpp"

namespace recount::bench {
namespace {

using nlohmann::json;

// Appends a scalar, or an empty collection. It quotes text that YAML could read as something else.
void append_yaml_scalar(const json& value, std::string& out) {
  const auto* text = value.get_ptr<const std::string*>();
  const bool is_plain = text != nullptr && *text != "True" && *text != "False" &&
                        text->find_first_not_of("0123456789e-:TZ") != std::string::npos &&
                        text->find(": ") == std::string::npos;
  out += is_plain ? *text : value.dump();
  out += '\n';
}

// Appends a value in block style. The caller has written the indentation of the first line.
void append_yaml(const json& value, std::size_t indent, std::string& out) {  // NOLINT(*-recursion)
  if (!value.is_structured() || value.empty()) return append_yaml_scalar(value, out);
  for (auto member = value.begin(); member != value.end(); ++member) {
    if (member != value.begin()) out.append(indent, ' ');
    if (value.is_array()) {
      append_yaml(*member, indent + 2, out += "- ");
      continue;
    }
    const std::size_t inner = member->is_object() ? indent + 2 : indent;
    (out += member.key()) += ':';
    if (member->is_structured() && !member->empty()) {
      (out += '\n').append(inner, ' ');
    } else {
      out += ' ';
    }
    append_yaml(*member, inner, out);
  }
}

class MadeUpCluster {
 public:
  // Receives the type of a watch event, and its object.
  using Sink = std::function<void(std::string_view, const json&)>;

  MadeUpCluster(std::size_t nodes, Sink sink) : nodes_(nodes), sink_(std::move(sink)) {
    constexpr std::size_t apps_per_namespace = 20;
    for (std::size_t app = 0; app < nodes; ++app) {
      apps_.push_back({.name = fmt::format("app-{}", app),
                       .space = fmt::format("team-{}", app / apps_per_namespace),
                       .replicas = pods_per_node - 2});
    }
    apps_.at(1).fault = App::Fault::missing_image;
    apps_.at(2).fault = App::Fault::crash;
    apps_.at(3).fault = App::Fault::wrong_selector;
    for (const char* name : {"log-agent", "proxy"})
      apps_.push_back({.name = name, .space = "kube-system", .replicas = nodes, .is_daemon = true});
    for (App& app : apps_) {
      for (std::size_t replica = 0; replica < app.replicas; ++replica) {
        slots_.push_back({.app = &app, .node = slots_.size() % nodes});
        app.ready += can_start(app) && slots_.back().node != lost_node ? 1U : 0U;
      }
    }
  }

  void add_all() {
    report_nodes("ADDED");
    for (const App& app : apps_) send("ADDED", made_up_workload(app));
    for (const App& app : apps_) {
      if (app.is_daemon) continue;
      for (const bool is_current : {false, true})
        send("ADDED", made_up_replica_set(app, is_current));
    }
    for (const App& app : apps_) {
      if (!app.is_daemon) send("ADDED", made_up_service(app));
    }
    for (Slot& slot : slots_) {
      slot.serial = next_serial_++;
      slot.created = now();
      send("ADDED", started_pod(slot));
    }
    for (const Slot& slot : slots_) send_start_event("ADDED", slot);
  }

  void replace_pods() {
    clock_ += std::chrono::minutes(10);
    report_nodes("MODIFIED");
    for (Slot& slot : slots_) {
      if (slot.app->is_daemon || !can_start(*slot.app) || slot.node == lost_node) continue;
      send("DELETED", started_pod(slot));
      send_start_event("DELETED", slot);
      slot.serial = next_serial_++;
      slot.created = now();
      send("ADDED", made_up_pod(*slot.app, slot.serial, slot.node, slot.created));
      send("MODIFIED", started_pod(slot));
      send_start_event("ADDED", slot);
    }
  }

  // Adds the Warning Events of the Pods that cannot start. A larger cluster has more for each.
  void add_warnings() {
    clock_ += std::chrono::minutes(20);
    for (const Slot& slot : slots_) {
      if (can_start(*slot.app)) continue;
      const json pod = started_pod(slot);
      const bool crashes = slot.app->fault == App::Fault::crash;
      const std::string message = crashes ? "Back-off restarting failed container app"
                                          : "Failed to pull image " +
                                                pod["spec"]["containers"][0]["image"].dump() +
                                                ": manifest unknown";
      for (std::size_t index = 1; index <= 1 + (nodes_ / 14); ++index) {
        send("ADDED",
             made_up_event(pod, index, "Warning", crashes ? "BackOff" : "Failed", message, now()));
      }
    }
  }

 private:
  static constexpr std::size_t lost_node = 4;

  // The place of one replica, and the Pod that is in it.
  struct Slot {
    const App* app = nullptr;
    std::size_t node = 0;
    std::size_t serial = 0;
    std::string created;
  };

  static bool can_start(const App& app) {
    return app.fault != App::Fault::missing_image && app.fault != App::Fault::crash;
  }

  static json started_pod(const Slot& slot) {
    json pod = made_up_pod(*slot.app, slot.serial, slot.node, slot.created);
    start_pod(pod, slot.app->fault, slot.node != lost_node, slot.created);
    return pod;
  }

  [[nodiscard]] std::string now() const {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(clock_)));
  }

  void send(std::string_view type, json object) {
    object["metadata"]["resourceVersion"] = std::to_string(++version_);
    sink_(type, object);
  }

  // One Node in a hundred is cordoned.
  void report_nodes(std::string_view type) {
    for (std::size_t index = 0; index < nodes_; ++index) {
      if (index == lost_node && type != "ADDED") continue;
      json node = made_up_node(index, index != lost_node, now());
      if (index % 100 == 5) node["spec"]["unschedulable"] = true;
      send(type, std::move(node));
    }
  }

  // Of the Pods that the cluster starts with, most are so old that their Events have expired.
  void send_start_event(std::string_view type, const Slot& slot) {
    if (!can_start(*slot.app) || (slot.serial < slots_.size() && slot.serial % 10 != 0)) return;
    send(type, made_up_event(made_up_pod(*slot.app, slot.serial, slot.node, slot.created), 0,
                             "Normal", "Started", "Started container app", slot.created));
  }

  std::size_t nodes_;
  Sink sink_;
  std::vector<App> apps_;
  std::vector<Slot> slots_;
  std::size_t next_serial_ = 0;
  std::size_t version_ = 1000;
  std::chrono::sys_seconds clock_ = std::chrono::sys_days(std::chrono::year(2026) / 1 / 2);
};

}  // namespace

void write_cluster_dump(const std::filesystem::path& path, std::size_t nodes) {
  std::ofstream out(path);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out << "apiVersion: v1\nitems:\n";
  MadeUpCluster cluster(nodes, [&](std::string_view /*type*/, const json& object) {
    std::string item = "- ";
    append_yaml(object, 2, item);
    out << item;
  });
  cluster.add_all();
  cluster.add_warnings();
  out << "kind: List\nmetadata:\n  resourceVersion: \"\"\n" << std::flush;
}

void write_cluster_watch(const std::filesystem::path& path, std::size_t nodes, std::size_t rounds) {
  std::ofstream out(path);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  MadeUpCluster cluster(nodes, [&](std::string_view type, const json& object) {
    out << R"({"type":")" << type << R"(","object":)" << object.dump() << "}\n";
  });
  cluster.add_all();
  for (std::size_t round = 0; round < rounds; ++round) cluster.replace_pods();
  cluster.add_warnings();
  out.flush();
}

}  // namespace recount::bench
