#pragma once

// The objects of the made-up cluster, with the fields and defaults that an API server returns.

#include <cstddef>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace recount::bench {

// A Deployment or a DaemonSet, and what is wrong with it.
struct App {
  enum class Fault : std::uint8_t { none, missing_image, crash, wrong_selector };

  std::string name;
  std::string space;
  std::size_t replicas = 0;
  std::size_t ready = 0;
  bool is_daemon = false;
  Fault fault = Fault::none;
};

// In all of these, `time` is the RFC 3339 time of the object's last change.
[[nodiscard]] nlohmann::json made_up_node(std::size_t index, bool is_ready,
                                          const std::string& time);
[[nodiscard]] nlohmann::json made_up_workload(const App& app);
[[nodiscard]] nlohmann::json made_up_replica_set(const App& app, bool is_current);
[[nodiscard]] nlohmann::json made_up_service(const App& app);
// A Pod that has not started. `serial` is different for each Pod of the cluster.
[[nodiscard]] nlohmann::json made_up_pod(const App& app, std::size_t serial, std::size_t node,
                                         const std::string& time);
// Gives the Pod the status that it has once its kubelet has tried to start it.
void start_pod(nlohmann::json& pod, App::Fault fault, bool is_node_ready, const std::string& time);
[[nodiscard]] nlohmann::json made_up_event(const nlohmann::json& pod, std::size_t index,
                                           std::string_view type, std::string_view reason,
                                           std::string_view message, const std::string& time);

}  // namespace recount::bench
