#pragma once

// The refusal to read the captures of several clusters as one history.

#include <string>
#include <utility>
#include <vector>

#include <recount/error.hpp>

namespace recount::capture {

class ClusterError : public UsageError {
 public:
  ClusterError(const std::string& message, std::vector<std::string> cluster_lines)
      : UsageError(message), lines(std::move(cluster_lines)) {}

  // The list of the clusters, to be printed below the message.
  std::vector<std::string> lines;
};

}  // namespace recount::capture
