#pragma once

// Finds the names of operators in the messages that the cluster-version operator writes.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>

namespace recount::release {

// Returns the operators that the message blames or waits for.
[[nodiscard]] std::set<std::string> operators_named(std::string_view message);
// Returns the operators that a ClusterVersion names in its Progressing condition, and in its
// Failing condition unless that is False.
[[nodiscard]] std::set<std::string> operators_named(const std::vector<Condition>& conditions);

}  // namespace recount::release
