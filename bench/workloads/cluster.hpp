#pragma once

// A made-up cluster with a few faults. Each Node runs 30 Pods: two of DaemonSets, and 28 of
// Deployments. There is one Deployment for each Node, with two ReplicaSets and a Service.

#include <array>
#include <cstddef>
#include <filesystem>
#include <string_view>

namespace recount::bench {

inline constexpr std::size_t pods_per_node = 30;
// A smaller cluster would lack some of the faults.
inline constexpr std::size_t fewest_nodes = 8;
// The reasons of the causes that `why` must find, in alphabetical order.
inline constexpr auto cluster_faults = std::to_array<std::string_view>(
    {"CrashLoopBackOff", "ImagePullBackOff", "NoEndpoints", "NotReady"});

// Writes the cluster as `kubectl get ... -A -o yaml` does.
void write_cluster_dump(const std::filesystem::path& path, std::size_t nodes);

// Writes a watch of the cluster. In each of the `rounds`, every Node reports its status, and every
// Pod of a healthy Deployment is replaced. The Events of a Pod expire when the Pod is replaced.
void write_cluster_watch(const std::filesystem::path& path, std::size_t nodes, std::size_t rounds);

}  // namespace recount::bench
