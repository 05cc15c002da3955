#pragma once

// The fleet workload: Deployments that start, and then roll twice, all at the same time.

#include <cstddef>
#include <filesystem>

#include <recount/kinds/workload.hpp>
#include <recount/rules.hpp>

namespace recount::bench {

[[nodiscard]] Rules fleet_rules();

// Throws Error unless every Deployment ends complete.
void write_fleet(const std::filesystem::path& folder, std::size_t deployments,
                 workload::Replicas pods_each);

}  // namespace recount::bench
